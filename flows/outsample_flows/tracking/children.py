"""Gives each trial its child run, from a thread that waits out an outage."""

import math
import threading
from contextlib import suppress
from multiprocessing.pool import ThreadPool

from mlflow import MlflowClient
from mlflow.entities import Metric, Run

from outsample_flows.home import on_a_server
from outsample_flows.journal.stored import StoredTrial
from outsample_flows.outages import why
from outsample_flows.tracking.bulk import FinishedRun, insert_runs
from outsample_flows.tracking.store import LONGEST_KEY, as_key, as_value, log, runs_where
from outsample_flows.tracking.tags import PARENT

STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
REQUESTS_AT_ONCE = 4
SECONDS_BETWEEN_BATCHES = 0.25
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
        self._closed = self._hurry = False
        self._failure: str | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._work, daemon=True, name="mlflow").start()

    def add(self, trial: StoredTrial) -> None:
        with self._changed:
            self._trials.append(trial)
            self._changed.notify_all()

    def flush(self) -> str | None:
        """None if MLflow now has every trial, or else what it lacks and why."""
        with self._changed:
            attempts, self._hurry = self._attempts, True
            self._changed.notify_all()
            while self._sent < len(self._trials):
                calls = self._calls
                if self._failure and self._attempts > attempts + 1:  # one was under way
                    return self._lacking(self._failure)
                if not self._changed.wait(SECONDS_WITHOUT_PROGRESS) and calls == self._calls:
                    return self._lacking(f"no answer within {SECONDS_WITHOUT_PROGRESS} s")
            return None

    def _lacking(self, reason: str) -> str:
        trials = len(self._trials)
        return f"MLflow lacks up to {trials - self._sent} of the {trials} trials: {reason}."

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        with ThreadPool(REQUESTS_AT_ONCE) as pool:
            while batch := self._next_batch():
                try:
                    self._send(batch, pool)
                    sent, failure = len(batch), None
                except Exception as error:
                    sent, failure, self._found = 0, why(error), None
                with self._changed:
                    self._sent += sent
                    self._attempts += 1
                    self._failure = failure
                    self._changed.notify_all()

    def _next_batch(self) -> list[StoredTrial]:
        with self._changed:
            pause = SECONDS_BETWEEN_TRIES if self._failure else SECONDS_BETWEEN_BATCHES
            self._changed.wait_for(lambda: self._closed or self._hurry, pause)
            self._hurry = False
            self._changed.wait_for(lambda: self._closed or self._sent < len(self._trials))
            return [] if self._closed else self._trials[self._sent :]

    def _send(self, batch: list[StoredTrial], pool: ThreadPool) -> None:
        if self._found is None:
            self._found = self._existing()
        runs = list(map(self._as_run, batch))
        if not on_a_server():
            begun = [run for run in runs if run.tags["trial"] in self._found]
            new = [run for run in runs if run.tags["trial"] not in self._found]
            with suppress(Exception):  # then none is written, and MLflow's client is given all
                insert_runs(self._client, self._experiment, new)
                runs = begun
        pool.map(self._write, runs, chunksize=1)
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

    def _as_run(self, trial: StoredTrial) -> FinishedRun:
        ended = int(1000 * trial.ended_at)
        tags = {"trial": str(trial.plan.number), "state": trial.state}
        return FinishedRun(
            trial.title[:LONGEST_KEY],
            STATUS[trial.state],
            ended - int(1000 * trial.figures["seconds"]),
            ended,
            {PARENT: self._parent, **tags, "reason": as_value(trial.reason)},
            {as_key(key): as_value(value) for key, value in trial.parameters.items()},
            trial.figures,
        )

    def _write(self, run: FinishedRun) -> None:
        child = (self._found or {}).get(run.tags["trial"])
        if child and child.info.start_time != run.began:  # the journal lost it, so it ran again
            self._client.delete_run(child.info.run_id)
            child = None
        if child is None:
            child = self._client.create_run(self._experiment, run.began, dict(run.tags), run.name)
        if child.info.status == "RUNNING":
            log(self._client, child.info.run_id, parameters=run.parameters, metrics=run.metrics)
            self._client.set_terminated(child.info.run_id, run.status, run.ended)
        self._calls += 1
