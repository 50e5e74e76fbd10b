"""Gives each trial its child run, from a thread that waits out an outage."""

import math
import threading
from multiprocessing.pool import ThreadPool

from mlflow import MlflowClient
from mlflow.entities import Metric, Run

from outsample_flows.home import on_a_server
from outsample_flows.journal.stored import StoredTrial
from outsample_flows.tracking.store import PARENT, log, runs_where

STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
SECONDS_BETWEEN_TRIES = 2
SECONDS_WITHOUT_PROGRESS = 20


class Children:
    """Writes each trial once, whatever an earlier process or a failed request left behind."""

    def __init__(self, client: MlflowClient, experiment: str, parent: str, fresh: bool) -> None:
        self._client, self._experiment, self._parent = client, experiment, parent
        self._trials: list[StoredTrial] = []
        self._sent = self._attempts = self._calls = 0
        self._best = math.inf
        self._found: dict[str, Run] | None = {} if fresh else None
        self._failing = self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True, name="mlflow").start()

    def add(self, trial: StoredTrial) -> None:
        with self._changed:
            self._trials.append(trial)
            if not self._failing:
                self._changed.notify_all()

    def flush(self) -> bool:
        """Whether MLflow now has every trial."""
        with self._changed:
            attempts = self._attempts
            self._changed.notify_all()
            while self._sent < len(self._trials):
                calls = self._calls
                if self._failing and self._attempts > attempts:
                    return False
                if not self._changed.wait(SECONDS_WITHOUT_PROGRESS) and calls == self._calls:
                    return False
            return True

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        # A server takes several at once; SQLite takes one writer.
        with ThreadPool(4 if on_a_server() else 1) as pool:
            while batch := self._next_batch():
                try:
                    self._send(batch, pool)
                    sent = len(batch)
                except Exception:
                    sent, self._found = 0, None
                with self._changed:
                    self._sent += sent
                    self._attempts += 1
                    self._failing = not sent
                    self._changed.notify_all()

    def _next_batch(self) -> list[StoredTrial]:
        with self._changed:
            if self._failing and not self._closed:
                self._changed.wait(SECONDS_BETWEEN_TRIES)
            self._changed.wait_for(lambda: self._closed or self._sent < len(self._trials))
            return [] if self._closed else self._trials[self._sent :]

    def _send(self, batch: list[StoredTrial], pool: ThreadPool) -> None:
        if self._found is None:
            self._found = self._existing()
        pool.map(self._write, batch, chunksize=1)
        best, curve = self._best, []
        for step, trial in enumerate(batch, self._sent + 1):
            if trial.state == "complete":
                best = min(best, trial.figures["validation_loss"])
                curve.append(Metric("best_loss", best, int(1000 * trial.ended_at), step))
        if curve:
            self._client.log_batch(self._parent, curve)
        self._best = best

    def _existing(self) -> dict[str, Run]:
        found: dict[str, Run] = {}
        runs = runs_where(self._client, self._experiment, f"tags.{PARENT} = '{self._parent}'")
        for run in sorted(runs, key=lambda run: run.info.status == "RUNNING"):
            if found.setdefault(run.data.tags["trial"], run) is not run:
                self._client.delete_run(run.info.run_id)  # a request that was retried made two
        return found

    def _write(self, trial: StoredTrial) -> None:
        number, ended = str(trial.plan.number), int(1000 * trial.ended_at)
        child = (self._found or {}).get(number) or self._client.create_run(
            self._experiment,
            start_time=ended - int(1000 * trial.figures["seconds"]),
            tags={PARENT: self._parent, "trial": number, "state": trial.state}
            | {"reason": trial.reason},
            run_name=trial.title,
        )
        if child.info.status == "RUNNING":
            log(self._client, child.info.run_id, parameters=trial.parameters, metrics=trial.figures)
            self._client.set_terminated(child.info.run_id, STATUS[trial.state], ended)
        self._calls += 1
