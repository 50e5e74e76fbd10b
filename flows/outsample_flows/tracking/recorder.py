"""Records one parent run, with a child run for each trial."""

import math
import platform
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from typing import Any, Self

from mlflow.entities import Metric, Param

from outsample.dataset import Dataset
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate import Evaluation
from outsample.trials import TrialRecord, leaderboard
from outsample_flows.tracking.store import claim_experiment, open_store

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "optuna", "mlflow", "prefect")
STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
LONGEST_VALUE = 5000


class Recorder:
    """Leaving the `with` block ends the parent run, whatever happened inside it."""

    def __init__(self, name: str, spec: Spec, dataset: Dataset, registry: Registry) -> None:
        self._name, self._spec, self._dataset, self._registry = name, spec, dataset, registry
        # One thread writes the trials in order, so that the search never waits for the store.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="mlflow")
        self._writes: list[Future[None]] = []
        self._best, self._ended = math.inf, 0

    def __enter__(self) -> Self:
        self.client = open_store()
        self._experiment = claim_experiment(self.client, self._name, self._dataset.question)
        title = f"{self._name} {time.strftime('%Y-%m-%d %H:%M:%S')}"
        run = self.client.create_run(self._experiment, run_name=title)
        self.run_id: str = run.info.run_id
        self.artifact_uri: str = run.info.artifact_uri
        self._writes.append(self._writer.submit(self._write_setting))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self._writer.shutdown()
            if error is not None:
                reason = str(error) or type(error).__name__
                self.client.set_tag(self.run_id, "reason", reason[:LONGEST_VALUE])
        finally:
            stopped = "FAILED" if isinstance(error, Exception) else "KILLED"
            self.client.set_terminated(self.run_id, "FINISHED" if error is None else stopped)

    def trial_ended(self, trial: TrialRecord) -> None:
        light = replace(trial, fits=(), predictions=None)
        self._writes.append(self._writer.submit(self._write_trial, light, time.time()))

    def record_evaluation(
        self, measured: Evaluation, trials: Sequence[TrialRecord], weights: dict[int, float]
    ) -> None:
        for write in self._writes:
            write.result()
        low, high = measured.test_interval
        interval = {"test_interval_low": low, "test_interval_high": high}
        usual = {f"metrics.{name}": value for name, value in measured.metrics.items()}
        self._log(self.run_id, {}, measured.losses | interval | usual | {"trials": len(trials)})
        table = leaderboard(trials, weights).to_csv(index=False)
        self.client.log_text(self.run_id, table, "leaderboard.csv")

    def _write_setting(self) -> None:
        question, spec = self._dataset.question, self._spec.model_dump(mode="json")
        resolved = {
            "task": question.task.name,
            "loss": question.loss,
            "budget": self._spec.seconds,
            "fingerprint": self._dataset.fingerprint,
            "rows": len(self._dataset.rows),
        }
        given = {key: value for key, value in (spec | resolved).items() if value not in (None, [])}
        self._log(self.run_id, given, {})
        self.client.log_dict(self.run_id, spec, "spec.json")
        versions = {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES}
        versions |= {entry.package: entry.version for entry in self._registry}
        self.client.log_dict(self.run_id, versions, "versions.json")

    def _write_trial(self, trial: TrialRecord, ended: float) -> None:
        row, triple = trial.row(), trial.plan.triple
        child = self.client.create_run(
            self._experiment,
            start_time=int(1000 * (ended - trial.seconds)),
            tags={"mlflow.parentRunId": self.run_id, "state": trial.state, "reason": trial.reason},
            run_name=f"{trial.number:03} {triple}",
        ).info.run_id
        try:
            parameters = {k: row[k] for k in ("trial", "hypothesis", "training_loss", "optimizer")}
            parts = {"hypothesis": triple.hypothesis, "optimizer": triple.optimizer}
            for role, part in parts.items():
                parameters |= {f"{role}.{key}": value for key, value in part}
            parameters |= {"seed": trial.plan.seed, "rows": trial.plan.rows or "all"}
            figures = ("train_loss", "validation_loss", "gap", "seconds")
            self._log(child, parameters, {k: row[k] for k in figures if row[k] is not None})
        finally:
            self.client.set_terminated(child, STATUS[trial.state], int(1000 * ended))
        self._ended += 1
        if trial.state == "complete" and trial.validation_loss is not None:
            self._best = min(self._best, trial.validation_loss)
            self._log(self.run_id, {}, {"best_loss": self._best}, step=self._ended)

    def _log(
        self, run: str, parameters: Mapping[str, Any], metrics: Mapping[str, float], step: int = 0
    ) -> None:
        now = int(1000 * time.time())
        self.client.log_batch(
            run,
            [Metric(key, value, now, step) for key, value in metrics.items()],
            [Param(key, str(value)[:LONGEST_VALUE]) for key, value in parameters.items()],
        )
