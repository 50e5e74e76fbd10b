"""Keeps a journal's parent run in MLflow."""

import logging
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Run

from outsample.data.dataset import Dataset
from outsample.spec import Spec
from outsample_flows.home import home
from outsample_flows.journal import Journal
from outsample_flows.outages import without_credentials
from outsample_flows.tracking.children import Children
from outsample_flows.tracking.datasets import log_datasets
from outsample_flows.tracking.description import describe_unfinished
from outsample_flows.tracking.locations import keep_files_here
from outsample_flows.tracking.pages import absolute, run_page, save_runs_view, save_trials_view
from outsample_flows.tracking.parents import create_parent
from outsample_flows.tracking.recorded import SPEC, VERSIONS
from outsample_flows.tracking.store import (
    as_value,
    claim_experiment,
    experiment_named,
    find_run,
    log,
    open_store,
    runs_where,
)
from outsample_flows.tracking.tags import HOME, JOURNAL
from outsample_flows.tracking.versions import version_of_run


class Recorder:
    """Opens the run, or opens it again. An error in the `with` block ends it, with the reason."""

    def __init__(self, journal: Journal, source: str, title: str = "") -> None:
        """`source` and `title` are for a run that is new."""
        self.journal, header = journal, journal.header
        self.client: MlflowClient = open_store()
        experiment = experiment_named(self.client, header.name)
        self.experiment: str = experiment.experiment_id
        earlier = self._earlier_run() if journal.resumed else None
        run = earlier or create_parent(self.client, header.name, source, title, journal.folder.name)
        self.run_id: str = run.info.run_id
        self.link = absolute(run_page(run.info))
        if earlier:
            keep_files_here(self.client, run)
            save_runs_view(self.client, experiment)
            log(self.client, self.run_id, tags={HOME: home()})
        save_trials_view(self.client, run.info)
        if header.fingerprint:  # a finished model is delivered with no `record_setting`
            self._record_files(Spec.of(header.spec))
            log(self.client, self.run_id, parameters={"fingerprint": header.fingerprint})
        journal.note(run_id=self.run_id, closed=False)
        self.children = Children(self.client, self.experiment, self.run_id, earlier is None)
        for trial in journal.stored_trials():
            self.children.add(trial)

    def _earlier_run(self) -> Run | None:
        """None if it has been deleted, is in another store, or was finished by a copied home."""
        run = find_run(self.client, self.journal.header.run_id) or self._lost_run()
        taken = (
            run and not self.journal.has_outcome and version_of_run(self.client, run.info.run_id)
        )
        return None if taken else run

    def _lost_run(self) -> Run | None:
        """One that was made just before a kill, which the journal never heard of."""
        condition = f"tags.`{JOURNAL}` = '{self.journal.folder.name}'"
        runs = runs_where(self.client, self.experiment, condition)
        return next((run for run in runs if run.data.tags.get(HOME) == as_value(home())), None)

    def _record_files(self, spec: Spec) -> None:
        self.client.log_dict(self.run_id, spec.model_dump(mode="json"), SPEC)
        self.client.log_dict(self.run_id, self.journal.header.versions, VERSIONS)

    def record_setting(self, spec: Spec, dataset: Dataset) -> None:
        header, problem = self.journal.header, dataset.problem
        claim_experiment(self.client, header.name, problem)
        written: dict[str, Any] = spec.model_dump(mode="json")
        resolved = {
            "task": problem.task.name,
            "loss": problem.loss,
            "budget": spec.seconds,
            "fingerprint": dataset.fingerprint,
            "rows": dataset.size,
        }
        given = {
            key: value for key, value in (written | resolved).items() if value not in (None, [])
        }
        self._record_files(spec)
        if self.journal.resumed:
            self.client.update_run(self.run_id, status="RUNNING")
            logged = self.client.get_run(self.run_id).data.params
            given = {key: value for key, value in given.items() if key not in logged}
        log(self.client, self.run_id, parameters=given)
        log_datasets(self.client, self.run_id, spec, dataset, Path(header.directory))

    def send_trials(self) -> bool:
        """Whether MLflow now has every trial. If not, the user is told."""
        if lacking := self.children.flush():
            resume = f"outsample resume {shlex.quote(self.journal.header.name)}"
            logging.getLogger("outsample").warning(
                "%s They are kept, and `%s` sends them.", without_credentials(lacking), resume
            )
        return lacking is None

    def end(self, status: str, reason: str = "") -> bool:
        """Whether MLflow also has every trial."""
        whole = self.send_trials()
        if reason or self.journal.resumed:
            log(self.client, self.run_id, tags={"reason": without_credentials(reason)})
        if reason:
            ending = "It failed" if status == "FAILED" else "It was stopped"
            words = f"{ending}: {without_credentials(reason)}"
            describe_unfinished(self.client, self.run_id, words)
        self.client.set_terminated(self.run_id, status)
        return whole

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            with suppress(Exception):  # the first error is the one to report
                open_store()
                status = "FAILED" if isinstance(error, Exception) else "KILLED"
                self.end(status, str(error) or type(error).__name__)
        self.children.close()
