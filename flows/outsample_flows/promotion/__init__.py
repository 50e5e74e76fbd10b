"""Decides whether a new version takes the champion's place, and moves the alias."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from outsample.errors import DamagedModelError, InputError
from outsample.model import Model, load_model
from outsample.model.storage import MANIFEST
from outsample_flows.home import external_tracking_uri
from outsample_flows.promotion.comparison import Contest, Meeting, meet
from outsample_flows.promotion.record import FORMAT_1, RECORD, Record
from outsample_flows.promotion.standing import retire, state
from outsample_flows.promotion.verdict import judge
from outsample_flows.results.candidate import CANDIDATE, Candidate
from outsample_flows.results.result import Verdict
from outsample_flows.tracking.recorded import PACKAGED
from outsample_flows.tracking.store import open_store, tolerating
from outsample_flows.tracking.tags import CHAMPION, VERDICT
from outsample_flows.tracking.versions import CROWNED, all_versions, champion_of, verdict_of

SECONDS_UNTIL_STALE = 15


def challenge(client: MlflowClient, version: ModelVersion, contest: Contest | None) -> Verdict:
    """Judge a version against whichever is champion when the verdict takes effect."""
    name, number = version.name, int(version.version)
    challenger = Candidate.model_validate_json(version.tags[CANDIDATE])
    while True:
        champion = champion_of(client, name)
        reigning = _number(champion)
        verdict = recorded = verdict_of(version)  # from before a kill
        if verdict is None or (verdict.promoted and reigning != number):
            written = champion and champion.tags.get(CANDIDATE)
            known = Candidate.model_validate_json(written) if written else None
            meeting = _meeting(client, champion, contest) if champion else Meeting(later=number > 1)
            verdict = judge(challenger, known, reigning, meeting)
        with _alone(client, name):
            version = client.get_model_version(name, str(number))
            if _number(champion_of(client, name)) == reigning and verdict_of(version) == recorded:
                _enact(client, version, verdict, reigning)
                return verdict


def _enact(
    client: MlflowClient, version: ModelVersion, verdict: Verdict, reigning: int | None
) -> None:
    name, number = version.name, int(version.version)
    client.set_model_version_tag(name, str(number), VERDICT, verdict.model_dump_json())
    if verdict.promoted and reigning != number:
        _crown(client, name, number, reigning, "automatically")
    version = client.get_model_version(name, str(number))
    state(client, version, verdict)
    if verdict.promoted and verdict.champion not in (None, number):
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            retire(client, client.get_model_version(name, str(verdict.champion)), version)


def promote(client: MlflowClient, name: str, number: int) -> int | None:
    """Make a version the champion, whatever its loss. Returns the one before it."""
    with _alone(client, name):
        reigning = _number(champion_of(client, name))
        _crown(client, name, number, reigning, "by hand")
        champion = client.get_model_version(name, str(number))
        if CANDIDATE in champion.tags:
            reason = f"Promoted {champion.tags[CROWNED]}."
            state(client, champion, Verdict(promoted=True, reason=reason, champion=reigning))
        for version in all_versions(client, name):  # also those that earlier releases left
            if int(version.version) != number:
                retire(client, version, champion)
    return reigning


def _number(version: ModelVersion | None) -> int | None:
    return int(version.version) if version else None


def _crown(client: MlflowClient, name: str, number: int, reigning: int | None, how: str) -> None:
    # The tags come first, so that pruning never sees a champion without one.
    if reigning and CROWNED not in client.get_model_version(name, str(reigning)).tags:
        client.set_model_version_tag(name, str(reigning), CROWNED, "outside Outsample")
    when = time.strftime("%Y-%m-%d %H:%M:%S %z")
    client.set_model_version_tag(name, str(number), CROWNED, f"{how}, {when}")
    client.set_registered_model_alias(name, CHAMPION, str(number))


def _meeting(client: MlflowClient, champion: ModelVersion, contest: Contest | None) -> Meeting:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            model, record = _fetched(client, champion, scratch)
    except DamagedModelError as error:
        return Meeting(damage=_reason(error, scratch))
    except (InputError, MlflowException, OSError) as error:
        open_store()  # raises if the fault is an outage
        return Meeting(unfair=f"it cannot be loaded here. {_reason(error, scratch)}")
    if contest is None:
        return Meeting(unfair="this model was delivered late, without its test rows")
    if record is None:
        return Meeting(unfair="it has no record of the rows that it was trained on")
    return meet(contest, model, record)


def _reason(error: Exception, scratch: str) -> str:
    return str(error).replace(f" in {Path(scratch, 'model', PACKAGED)}", "")[:500].rstrip(".")


def _fetched(
    client: MlflowClient, champion: ModelVersion, scratch: str
) -> tuple[Model, Record | None]:
    if CANDIDATE not in champion.tags or not (run := champion.run_id):
        raise InputError("Outsample did not train it")
    files = {file.path for file in client.list_artifacts(run)}
    if "model" in files:
        client.download_artifacts(run, "model", scratch)
    if not ((folder := Path(scratch, "model", PACKAGED)) / MANIFEST).exists():
        # Where nothing at all is listed, another machine's disk may only be out of reach.
        kind = DamagedModelError if files or not external_tracking_uri() else InputError
        raise kind("Its files are missing")
    model = load_model(folder)
    for name in files & {RECORD, FORMAT_1}:
        client.download_artifacts(run, name, scratch)
    return model, Record.load(Path(scratch))


@contextmanager
def _alone(client: MlflowClient, name: str) -> Iterator[None]:
    """A lock among all who use the store, on any machine: names of models are unique in it."""
    latch, holder, since = f"{name} #promoting", None, time.monotonic()
    while True:
        # MLflow reads the model that is in the way, which may have gone by then.
        with tolerating("RESOURCE_ALREADY_EXISTS", "RESOURCE_DOES_NOT_EXIST"):
            client.create_registered_model(latch)
            break
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            if (made := client.get_registered_model(latch).creation_timestamp) != holder:
                holder, since = made, time.monotonic()
            elif time.monotonic() - since > SECONDS_UNTIL_STALE:  # its holder was killed
                client.delete_registered_model(latch)
        time.sleep(0.1)
    try:
        yield
    finally:
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            client.delete_registered_model(latch)
