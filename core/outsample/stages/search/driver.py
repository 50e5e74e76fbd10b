"""Keeps the workers busy with (trial, fold) jobs until the budget or the trials are spent."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

import numpy as np

from outsample.errors import SearchError
from outsample.execution import JobError
from outsample.stages.search.history import History
from outsample.stages.search.proposals import Proposer
from outsample.stages.search.reserve import Shipping
from outsample.stages.search.running import Running
from outsample.stages.search.standings import Standings
from outsample.statistics.optimism import seconds_allowed
from outsample.training.blending import STEPS, Scorer, thinned
from outsample.training.budget import Clock
from outsample.training.runner import FoldRunner
from outsample.training.trials import FoldFit, Listener, State, TrialConfig, TrialRecord

LAG = 4  # untimed, trial n is proposed knowing exactly the trials up to n - LAG
TRIAL_SHARE = 0.6  # the most of the whole budget that one trial, with its refit, may take
PATIENCE = 100  # trials in a row that gain the blend next to nothing, before a timed search ends
RUNNERS_UP = 6  # trials outside the running blend whose fold models are kept
COPIES_SHARE = 0.2  # of the budget; shipping may take that much for the sake of more seeds
RESTART = 1.0  # about the seconds that a new worker takes to import its libraries
GRACE = 0.6  # seconds past the budget that the first trial may take


@dataclass(frozen=True)
class Submitted:
    running: Running
    fold: int
    at: float
    due: float


class Driver:
    def __init__(
        self,
        runner: FoldRunner,
        proposer: Proposer,
        clock: Clock,
        most_trials: int | None,
        listeners: Sequence[Listener],
        rows_to_score: int,
        history: History,
        more_seeds: bool,
    ) -> None:
        self._runner, self._proposer, self._clock = runner, proposer, clock
        self._most, self._listeners, self._rows_to_score = most_trials, listeners, rows_to_score
        self._development = development = runner.development
        self._folds, self._history = len(development.folds), history
        self._past = {record.number: record for record in self._history.past}
        self._scorer = Scorer(development.problem.loss, development.held_out_truth)
        self._blendable = development.problem.task.blendable
        self._standings = Standings()
        self._more_seeds = more_seeds
        self._running: dict[int, Running] = {}
        self._jobs: dict[Future[FoldFit], Submitted] = {}
        self._records: dict[int, TrialRecord] = {}
        self._untold: dict[int, int] = {}
        self._proposed = self._last_gain = 0
        self._reserve, self._reserved_for = 0.0, self._standings.shares

    @property
    def _slots(self) -> int:
        return self._runner.executor.slots  # a cluster grows and shrinks

    def run(self) -> tuple[TrialRecord, ...]:
        if self._clock.timed:
            self._adopt_the_past()
        try:
            while self._left() > 0 and not self._history.stopped and self._fill():
                timeout = min(self._left(), 0.5)
                for future in wait(self._jobs, max(timeout, 0), FIRST_COMPLETED).done:
                    self._collect(future)
        finally:
            # Ending a job ends its worker, which the refit would then have to wait for.
            due = max((job.due for job in self._jobs.values()), default=0)
            if self._history.stopped or due > time.monotonic() + RESTART:
                self._runner.executor.abandon()
        reason = "the search was stopped" if self._history.stopped else "the budget ran out"
        for running in list(self._running.values()):
            self._finish(running, "pruned", reason)
        self._tell_through(self._proposed)
        self._adopt_the_past()
        if not self._standings.shares:
            raise self._why_nothing_worked()
        return tuple(self._records[number] for number in sorted(self._records))

    def _adopt_the_past(self) -> None:
        """An untimed search proposes its past again instead, to go on as it would have."""
        for number in list(self._past):
            self._proposer.adopt(self._past[number].config)
            self._recall(number)
            self._tell_through(number)

    def _recall(self, number: int) -> None:
        self._records[number] = record = self._past.pop(number)
        self._untold[number] = {"complete": self._folds, "pruned": 1, "failed": 0}[record.state]

    def _left(self) -> float:
        """Seconds until the search must end."""
        return self._clock.left() + (-self._reserve if self._standings.shares else GRACE)

    def _allowance(self, jobs: int, config: TrialConfig | None = None) -> float:
        """The seconds that each of `jobs` more jobs may take."""
        refit, slots = (
            self._development.refit,
            max(1, self._slots // (config.threads if config else 1)),
        )
        # Where only the best trial ships, one long fit is worth more than two short ones.
        alone = config and config.triple.hypothesis.costly and not self._blendable
        share = 1.0 if alone else TRIAL_SHARE
        whole = share * self._clock.budget / (math.ceil(self._folds / slots) + refit)
        return min(whole, 0.85 * self._left() / (math.ceil(jobs / slots) + refit))

    def _fill(self) -> bool:
        """Give each idle worker a job, older trials first. False when nothing is left to run."""
        while (
            busy := sum(job.running.config.threads for job in self._jobs.values())
        ) < self._slots:
            ready = next((running for running in self._running.values() if running.ready), None)
            if ready is None and not self._open_trial():
                break
            if ready is not None:
                if busy and busy + ready.config.threads > self._slots:
                    break
                older = [r for n, r in self._running.items() if n <= ready.config.number]
                seconds = self._allowance(
                    sum(len(running.waiting) for running in older), ready.config
                )
                fold = ready.waiting.pop(0)
                future = self._runner.submit(
                    ready.config,
                    fold,
                    seconds,
                    0.9 * self._left(),
                    rows_to_score=self._rows_to_score,
                )
                now = time.monotonic()
                self._jobs[future] = Submitted(ready, fold, now, now + seconds)
        return bool(self._jobs)

    def _open_trial(self) -> bool:
        while self._proposed in self._records:
            self._proposed += 1
        number = self._proposed
        if number == self._most or (self._most is None and number - self._last_gain > PATIENCE):
            return False
        if not self._clock.timed:
            if any(earlier <= number - LAG for earlier in self._running):
                return False
            self._tell_through(number - LAG)
        queued = sum(len(running.waiting) for running in self._running.values())
        allowance = self._allowance(queued + self._folds)
        if (config := self._proposer.propose(number, allowance, self._standings.shares)) is None:
            return False
        self._proposed += 1
        if number in self._past:
            if self._past[number].config.triple.written == config.triple.written:
                self._recall(number)
            else:  # another release proposed it
                self._adopt_the_past()
            return True
        running = Running(config, self._standings, list(range(self._folds)), promising=not number)
        self._running[number] = running
        if reason := self._proposer.refused.get(number):
            self._finish(running, "failed", reason)
        return True

    def _collect(self, future: Future[FoldFit]) -> None:
        job = self._jobs.pop(future)
        running, fold = job.running, job.fold
        if running.config.number not in self._running:
            return
        try:
            running.fits[fold] = future.result()
            if len(running.fits) == self._folds:
                running.assess(self._development, self._folds)
                self._finish(running, "complete", "")
            elif not running.promising:
                self._judge_first_fold(running)
        except JobError as error:
            if fold not in running.fits:
                running.lost_seconds = time.monotonic() - job.at
            self._finish(running, "failed", str(error))

    def _judge_first_fold(self, running: Running) -> None:
        predictions = running.assess(self._development, 1).predictions
        scorer = replace(self._scorer, truth=self._scorer.truth.take(slice(len(predictions))))
        rivals = self._standings if self._clock.timed else running.rivals
        if rivals.prunes(predictions, scorer, self._blendable):
            self._finish(running, "pruned", "behind on its first fold, and no help to the blend")
        running.promising = True

    def _finish(self, running: Running, state: State, reason: str) -> None:
        number = running.config.number
        del self._running[number]
        self._records[number] = record = running.record(state, reason, self._clock.elapsed())
        self._untold[number] = len(running.fits)
        for listener in self._listeners:
            listener(record)
        if self._clock.timed:
            self._tell_through(number)

    def _tell_through(self, last: int) -> None:
        for number in sorted(n for n in self._untold if n <= last):
            record, before = self._records[number], self._standings
            if record.state == "complete":
                self._standings = before.joined_by(record, self._scorer, self._blendable)
            helped = before.loss - self._standings.loss > 2e-4 * abs(self._standings.loss) + 1e-12
            self._proposer.tell(record, self._untold.pop(number), helped)
            if helped:
                self._last_gain = number
            if record.state == "complete":
                self._review_contenders()

    def _contenders(self) -> list[TrialRecord]:
        return [r for n, r in self._records.items() if r.fits and n not in self._untold]

    def _keep_only(self, kept: Sequence[TrialRecord]) -> None:
        """Release the other contenders' models."""
        numbers = {record.number for record in kept}
        for record in self._contenders():
            if record.number not in numbers:
                self._records[record.number] = replace(record, fits=())
                self._history.released(record.number)

    def _review_contenders(self) -> None:
        """Keep the blend's members and a few runners-up, and reserve the time to ship them."""
        shares, contenders = self._standings.shares, self._contenders()
        members = [record for record in contenders if record.number in shares]
        outside = [record for record in contenders if record.number not in shares]
        outside.sort(key=lambda record: (record.validation_loss, record.number))
        self._keep_only(members + outside[:RUNNERS_UP])
        if self._clock.timed and members and shares is not self._reserved_for:
            self._reserve_time(members)

    def _reserve_time(self, members: Sequence[TrialRecord]) -> None:
        self._reserved_for = shares = self._standings.shares
        weights = np.array([shares[member.number] for member in members])
        if self._blendable:  # the running blend holds members that the shipped one will drop
            weights = thinned([m.predictions for m in members], weights, self._scorer)
        likely = {m.number: weight for m, weight in zip(members, weights, strict=True) if weight}
        members = [member for member in members if member.number in likely]
        fits = self.shipping.copies(members, likely, COPIES_SHARE * self._clock.budget)
        seconds = self._seconds_besides_shipping() + self.shipping.seconds(fits)
        self._reserve = min(seconds, self._clock.budget / 2)

    @property
    def shipping(self) -> Shipping:
        pace = self._runner.seconds_to_encode
        return Shipping(self._development, self._slots, self._rows_to_score, pace, self._more_seeds)

    def seconds_to_ship(self) -> float:
        return self._clock.left() - self._seconds_besides_shipping()

    def _seconds_besides_shipping(self) -> float:
        """What blending, and then the estimates and the report, will take."""
        began = time.monotonic()
        self._scorer(self._standings.blend / 1)
        blending = (time.monotonic() - began) * (STEPS + 2) * (len(self._contenders()) + 1)
        return blending + seconds_allowed(self._clock.budget) + self._clock.kept

    def _why_nothing_worked(self) -> SearchError:
        failed = [record for record in self._records.values() if record.state == "failed"]
        if not failed:
            first = self._records[min(self._records)].config if self._records else None
            fitting = self._folds * self._proposer.seconds(first.triple, first.rows) if first else 0
            needed = math.ceil(2 * self._clock.elapsed() + 2 * fitting / self._slots)
            return SearchError(
                f"No trial finished within the budget of {self._clock.budget:g} s. "
                f"This table needs a budget of about {needed} s."
            )
        reasons = dict.fromkeys(f"  {record.config.triple}: {record.reason}" for record in failed)
        return SearchError("\n".join(["No trial succeeded.", *list(reasons)[:8]]))
