"""A run's model and records, written to its journal first and delivered to MLflow from there."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient
from pydantic import BaseModel

from outsample.atomic import atomic_file, flush_to_disk
from outsample.model import Model, load_model
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.home import home, tracking_uri
from outsample_flows.journal import OUTCOME, Journal
from outsample_flows.outages import Outage, reaching
from outsample_flows.promotion.comparison import Contest
from outsample_flows.results.candidate import Candidate
from outsample_flows.results.result import Result, Verdict
from outsample_flows.runs.publication import candidate_of, exactly, publish
from outsample_flows.tracking.packaging import package
from outsample_flows.tracking.recorded import PACKAGED
from outsample_flows.tracking.recorder import Recorder
from outsample_flows.tracking.store import open_store
from outsample_flows.tracking.tags import VERDICT
from outsample_flows.tracking.versions import (
    latest_version,
    recorded_result,
)


class Outcome(BaseModel):
    result: Result
    candidate: Candidate


class Outbox:
    """Delivering can be repeated after a kill or an outage, and does nothing twice."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._folder = journal, journal.folder / OUTCOME.parent
        self.artifacts = self._folder / "artifacts"
        """Each file here becomes an artifact of the run."""

    @contextmanager
    def filling(self) -> Iterator[Path]:
        """Gives the folder of artifacts. End the block with `seal`."""
        shutil.rmtree(self._folder, ignore_errors=True)
        try:
            self.artifacts.mkdir(parents=True)
            yield self.artifacts
        except BaseException:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise

    def put_model(self, shipped: Model, measured: Model, registry: Registry) -> None:
        package(shipped, registry, self._folder / "scratch").rename(self.artifacts / "model")
        shutil.rmtree(self._folder / "scratch")
        if measured is not shipped:
            measured.save(self._folder / "measured")

    def seal(self, spec: Spec, result: Result) -> None:
        outcome = Outcome(result=result, candidate=candidate_of(result, spec))
        flush_to_disk(self._folder)
        with atomic_file(self._journal.folder / OUTCOME) as file:
            file.write(exactly(outcome).encode())

    @property
    def models(self) -> list[Path]:
        """The shipped model's folder, and then the measured one's if it is another."""
        measured = self._folder / "measured"
        return [self.artifacts / "model" / PACKAGED, *[measured] * measured.exists()]

    def measured_model(self) -> Model:
        return load_model(self.models[-1])

    def outcome(self) -> Outcome:
        outcome = Outcome.model_validate_json((self._journal.folder / OUTCOME).read_bytes())
        return outcome.model_copy(update={"result": _in_this_home(outcome.result)})

    def deliver(self, recorder: Recorder, contest: Contest | None) -> Result:
        """If MLflow is away, the result says so, and names the folder that holds the model."""
        outcome = self.outcome()
        try:
            open_store()
            with reaching("MLflow", tracking_uri()):
                return self._send(outcome, recorder, contest)
        except Outage as outage:
            reason = (
                f"{outage} The model is kept; resume this name, or run it again, to deliver it."
            )
            update = {
                "model_uri": str(self.artifacts / "model"),
                "promotion": Verdict(promoted=False, reason=reason),
            }
            return outcome.result.model_copy(update=update)

    def _send(self, outcome: Outcome, recorder: Recorder, contest: Contest | None) -> Result:
        result = publish(
            recorder.client,
            recorder.run_id,
            outcome.result,
            self.artifacts,
            outcome.candidate,
            contest,
            self._journal.header.setting or "",
        )
        if recorder.end("FINISHED"):
            self._journal.discard()
        return result


def delivered_result(client: MlflowClient, name: str) -> Result | None:
    """That of the name's newest version."""
    version = latest_version(client, name)
    if version is None or not version.run_id or VERDICT not in version.tags:
        return None
    result = recorded_result(client, version.run_id)
    return _in_this_home(result) if result else None


def _in_this_home(result: Result) -> Result:
    """With the path of this home's copy of the report, if it has one."""
    if result.report is None:
        return result
    folder, file = re.split(r"[/\\]", result.report)[-2:]
    copy = home() / "reports" / folder / file
    return result.model_copy(update={"report": str(copy) if copy.exists() else None})
