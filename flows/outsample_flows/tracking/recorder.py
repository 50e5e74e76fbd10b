"""Keeps a journal's parent run in MLflow."""

import time
from contextlib import suppress
from typing import Any, Self

from mlflow import MlflowClient

from outsample.dataset import Dataset
from outsample.spec import Spec
from outsample_flows.journal import Journal
from outsample_flows.outages import without_credentials
from outsample_flows.tracking.children import Children
from outsample_flows.tracking.store import (
    claim_experiment,
    experiment_named,
    log,
    open_store,
    runs_where,
)

JOURNAL = "outsample.journal"
"""A tag of parent runs alone."""


class Recorder:
    """Opens the run, or opens it again. An error in the `with` block ends it, with the reason."""

    def __init__(self, journal: Journal) -> None:
        self.journal, header = journal, journal.header
        self.client: MlflowClient = open_store()
        self.experiment: str = experiment_named(self.client, header.name).experiment_id
        self.run_id = header.run_id or self._lost_run() or self._new_run()
        journal.note(run_id=self.run_id, closed=False)
        self.children = Children(self.client, self.experiment, self.run_id, not journal.resumed)
        for trial in journal.stored_trials():
            self.children.add(trial)
        journal.on_stored = self.children.add

    def _lost_run(self) -> str | None:
        """One that was made just before a kill, which the journal never heard of."""
        condition = f"tags.`{JOURNAL}` = '{self.journal.folder.name}'"
        runs = runs_where(self.client, self.experiment, condition) if self.journal.resumed else []
        return str(runs[0].info.run_id) if runs else None

    def _new_run(self) -> str:
        title = f"{self.journal.header.name} {time.strftime('%Y-%m-%d %H:%M:%S')}"
        tags = {JOURNAL: self.journal.folder.name}
        return str(self.client.create_run(self.experiment, None, tags, title).info.run_id)

    def record_setting(self, spec: Spec, dataset: Dataset) -> None:
        header, question = self.journal.header, dataset.question
        claim_experiment(self.client, header.name, question)
        written: dict[str, Any] = spec.model_dump(mode="json")
        resolved = {
            "task": question.task.name,
            "loss": question.loss,
            "budget": spec.seconds,
            "fingerprint": dataset.fingerprint,
            "rows": len(dataset.rows),
        }
        given = {
            key: value for key, value in (written | resolved).items() if value not in (None, [])
        }
        self.client.log_dict(self.run_id, written, "spec.json")
        self.client.log_dict(self.run_id, header.versions, "versions.json")
        if self.journal.resumed:
            self.client.update_run(self.run_id, status="RUNNING")
            logged = self.client.get_run(self.run_id).data.params
            given = {key: value for key, value in given.items() if key not in logged}
        log(self.client, self.run_id, parameters=given)

    def end(self, status: str, reason: str = "") -> bool:
        """Whether MLflow also has every trial."""
        self.journal.flush()
        whole = self.children.flush()
        if reason or self.journal.resumed:
            log(self.client, self.run_id, tags={"reason": without_credentials(reason)})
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
