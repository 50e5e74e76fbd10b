"""Makes an interrupted run's journal usable again, after a move of its home or damage to a file."""

import json
import logging
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from outsample.api.arrays import load_arrays
from outsample.migration import migrated_spec
from outsample.model import load_model
from outsample.registry import Registry
from outsample_flows.home import home, home_of_store, nothing_tracked, same_folder
from outsample_flows.home.moved_data import likely_home, moved_locations
from outsample_flows.journal import OUTCOME, Header, Journal
from outsample_flows.orchestration.server import server_is_private
from outsample_flows.runs.setting import changed_versions
from outsample_flows.tracking.recorded import SPEC, VERSIONS, recorded_spec
from outsample_flows.tracking.tags import FLOW_RUN, HOME, JOURNAL

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

logger = logging.getLogger("outsample")


def repair(journal: Journal) -> None:
    """Call it before any other use of a journal that was interrupted."""
    if journal.header.home != str(home()):
        _follow_move(journal)
    if (spec := migrated_spec(journal.header.spec, Registry())) != journal.header.spec:
        journal.note(spec=spec)  # `pin_setting` renews the digest
    _drop_damaged_trials(journal)
    if journal.has_outcome and (fault := _fault_of_outbox(journal)):
        (journal.folder / OUTCOME).unlink()
        message = 'The finished model of "%s" is damaged, and resuming makes it again. %s'
        logger.warning(message, journal.header.name, fault)


def _follow_move(journal: Journal) -> None:
    from outsample_flows.tracking.store import find_run, open_store

    header = journal.header
    run = find_run(open_store(), header.run_id) if header.run_id else None
    last_home = run.data.tags.get(HOME) if run else None
    former = Path(header.home or last_home or likely_home(header.directory))
    spec = header.spec | moved_locations(header.spec, header.directory, former)
    changes: dict[str, object] = {"spec": spec, "home": str(home())}
    original = Path(last_home or former)
    if Journal.exists(journal.folder.name, original) and not same_folder(original, home()):
        # This is a copy. The runs in the services that both homes use remain the original's.
        if not same_folder(home_of_store() or original, home()):
            changes["run_id"] = None
        if not server_is_private():
            changes["flow_run_id"] = None
    journal.note(**changes)


def _drop_damaged_trials(journal: Journal) -> None:
    if not (damaged := journal.trials.damaged()):
        return
    budget, seconds = journal.header.budget, sum(map(journal.trials.seconds, damaged))
    journal.note(searched=False, budget=budget and budget + seconds)
    for number in damaged:
        journal.trials.delete(number)
    which = ", ".join(map(str, damaged))
    message = 'The journal of "%s" has damaged files, so it goes on without trial %s.'
    logger.warning(message, journal.header.name, which)


def _fault_of_outbox(journal: Journal) -> str | None:
    from mlflow.models import Model

    from outsample_flows.runs.outbox import Outbox

    outbox = Outbox(journal)
    try:
        outbox.outcome()
        Model.load(str(outbox.artifacts / "model" / "MLmodel"))
        for path in outbox.artifacts.glob("*.json"):
            json.loads(path.read_bytes())
        for path in outbox.artifacts.glob("*.npy"):
            np.load(path)
        for path in outbox.artifacts.glob("*.npz"):
            load_arrays(path)
        # Under other libraries, a model that does not load may be whole.
        if not changed_versions(journal.header.libraries, Registry()):
            for model in outbox.models:
                load_model(model)
    except Exception as error:
        return str(error).partition("\n")[0]
    return None


def restore_headers() -> list[Path]:
    """Write damaged headers again from MLflow's record. Returns the folders that it cannot help."""
    if not (folders := Journal.unreadable()) or nothing_tracked():
        return folders
    from outsample_flows.tracking.store import open_store, our_experiments

    client = open_store()
    experiments = [each.experiment_id for each in our_experiments(client)]
    for folder in folders:
        runs = client.search_runs(experiments, f"tags.`{JOURNAL}` = '{folder.name}'")
        # Copies of a home can each have a run for the journal.
        if run := max(runs, key=lambda run: run.data.tags.get(HOME) == str(home()), default=None):
            with suppress(Exception):  # the run was killed before it had recorded all
                _header_of(client, run).write(folder)
    return Journal.unreadable()


def _header_of(client: "MlflowClient", run: "Run") -> Header:
    with tempfile.TemporaryDirectory() as scratch:
        written, versions = (
            json.loads(Path(client.download_artifacts(run.info.run_id, name, scratch)).read_bytes())
            for name in (SPEC, VERSIONS)
        )
    spec = recorded_spec(written)
    return Header(
        name=client.get_experiment(run.info.experiment_id).name,
        spec=spec.model_dump(mode="json", exclude_defaults=True),
        directory=".",
        budget=spec.seconds,
        fingerprint=run.data.params["fingerprint"],
        versions=versions,
        run_id=run.info.run_id,
        flow_run_id=run.data.tags.get(FLOW_RUN),
    )
