"""Keeps the workers busy with (trial, fold) jobs until the budget or the trials are spent."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass

from outsample.api import Scorer
from outsample.errors import InputError, SearchError
from outsample.execution import JobError
from outsample.spec import Spec
from outsample.stages.search.contenders import released, reserve_fit
from outsample.stages.search.ensemble import RunningEnsemble
from outsample.stages.search.events import Listener
from outsample.stages.search.parts import SearchParts
from outsample.stages.search.running import RunningTrial, fold_losses
from outsample.stages.search.study import SearchStudy
from outsample.training.budget import (
    DEADLINE_MARGIN,
    FIRST_TRIAL_GRACE,
    JOBS_MARGIN,
    TRIAL_SHARE,
    Budget,
)
from outsample.training.refit import RefitBudget
from outsample.training.runner import FoldRunner
from outsample.training.trials import FoldFit, State, TrialConfig, TrialRecord
from outsample.training.validation import FitLimits

LAG = 4  # untimed, trial n is proposed knowing exactly the trials up to n - LAG
PATIENCE = 100  # trials in a row that gain the ensemble next to nothing, before a timed search ends
GAIN = 2e-4  # the share of the ensemble's loss that a trial must take off, to have helped
LONGEST_WAIT = 5.0  # further seconds past the budget, for a first trial that was begun in time
RESTART = 1.0  # about the seconds that a new worker takes to import its libraries


@dataclass(frozen=True)
class Submitted:
    trial: RunningTrial
    fold: int
    at: float
    due: float


class Scheduler:
    def __init__(
        self,
        runner: FoldRunner,
        parts: SearchParts,
        spec: Spec,
        budget: Budget,
        listeners: Sequence[Listener],
    ) -> None:
        self._runner, self._spec, self._budget, self._listeners = runner, spec, budget, listeners
        self._development = development = runner.development
        self._folds = len(development.folds)
        self.study = SearchStudy(development, parts, spec, budget.timed, runner.executor.cores)
        scorer = Scorer(development.problem.loss, development.held_out_truth)
        self._ensemble = RunningEnsemble(parts.ensembler, scorer)
        # Another's pruner reads the whole study, which must not depend on who finished first.
        self._lag = 1 if parts.pruner else LAG
        self._why_pruned = "behind on its first fold, and no help to the ensemble"
        if parts.pruner:
            self._why_pruned = f"{type(parts.pruner).__name__} ended it"
        self._past: dict[int, TrialRecord] = {}
        self._running: dict[int, RunningTrial] = {}
        self._rivals: dict[int, RunningEnsemble] = {}
        """Untimed, a trial is pruned by the ensemble as it stood when the trial was proposed."""
        self._jobs: dict[Future[FoldFit], Submitted] = {}
        self._records: dict[int, TrialRecord] = {}
        self._untold: dict[int, int] = {}
        self._proposed = self._last_gain = 0
        self._reserved_for = self._ensemble.shares

    def run(
        self, past: Sequence[TrialRecord], stopped: Callable[[], bool]
    ) -> tuple[TrialRecord, ...]:
        self._past = {record.number: record for record in past}
        if self._budget.timed:
            self._adopt_the_past()
        try:
            while self._left_to_wait() > 0 and not stopped() and self._fill():
                for future in wait(
                    self._jobs, max(min(self._left_to_wait(), 0.5), 0), FIRST_COMPLETED
                ).done:
                    self._collect(future)
        finally:
            # Ending a job ends its worker, which the refit would then have to wait for.
            due = max((job.due for job in self._jobs.values()), default=-math.inf)
            if stopped() or due > self._budget.clock() + RESTART:
                self._runner.executor.abandon()
        reason = "the search was stopped" if stopped() else "the budget ran out"
        for trial in list(self._running.values()):
            self._finish(trial, "pruned", reason)
        self._tell_through(self._proposed)
        self._adopt_the_past()
        if not self._ensemble.shares:
            raise self._why_nothing_worked()
        return tuple(self._records[number] for number in sorted(self._records))

    @property
    def _slots(self) -> int:
        return self._runner.executor.slots  # a cluster grows and shrinks

    def _adopt_the_past(self) -> None:
        """An untimed search proposes its past again instead, to go on as it would have."""
        for number in list(self._past):
            self.study.adopt(self._past[number].config)
            self._recall(number)
            self._tell_through(number)

    def _recall(self, number: int) -> None:
        self._records[number] = record = self._past.pop(number)
        self._untold[number] = len(fold_losses(record, self._development))

    def _left(self) -> float:
        """Seconds until the search should end. The first trial gets a moment, however late."""
        left = self._budget.unreserved()
        return left if self._ensemble.shares else max(left, FIRST_TRIAL_GRACE)

    def _left_to_wait(self) -> float:
        """A first trial that is late is still better than no model."""
        if self._ensemble.shares:
            return self._budget.unreserved()
        return self._budget.left() + FIRST_TRIAL_GRACE + min(self._budget.seconds, LONGEST_WAIT)

    def _allowance(self, jobs: int, config: TrialConfig | None = None) -> float:
        """The seconds that each of `jobs` more jobs may take."""
        refit, slots, share = self._development.refit, self._slots, TRIAL_SHARE
        if config:
            averaged = self._ensemble.ensembler.averages
            slots = max(1, slots // config.threads)
            share = FitLimits.of(config.triple.hypothesis, averaged).budget_share
            # One that needed more threads is the long fit that the time was kept for.
            share = 1.0 if config.threads > 1 and config.triple.hypothesis.threaded else share
        whole = share * self._budget.seconds / (math.ceil(self._folds / slots) + refit)
        return min(whole, JOBS_MARGIN * self._left() / (math.ceil(jobs / slots) + refit))

    def _fill(self) -> bool:
        """Give each idle worker a job, older trials first. False when nothing is left to run."""
        while (busy := sum(job.trial.config.threads for job in self._jobs.values())) < self._slots:
            ready = next((trial for trial in self._running.values() if trial.ready), None)
            if ready is None:
                if not self._open_trial():
                    break
            elif busy and busy + ready.config.threads > self._slots:
                break
            else:
                self._submit(ready)
        return bool(self._jobs)

    def _submit(self, trial: RunningTrial) -> None:
        config, budget = trial.config, self._budget
        if not self._ensemble.shares:  # a slow encoder must not take the first trial's moment
            with suppress(InputError):  # `submit` meets it again, and fails the trial
                self._runner.share(config)
        queued = sum(len(each.waiting) for n, each in self._running.items() if n <= config.number)
        seconds = min(trial.most_seconds, self._allowance(queued, config))
        fold = trial.waiting.pop(0)
        future = self._runner.submit(
            config,
            fold,
            seconds,
            DEADLINE_MARGIN * self._left(),
            rows_to_predict=budget.rows_to_predict,
        )
        self._jobs[future] = Submitted(trial, fold, now := budget.clock(), now + seconds)

    def _open_trial(self) -> bool:
        while self._proposed in self._records:
            self._proposed += 1
        number, most = self._proposed, self._spec.trials
        late = self._budget.unreserved() <= (0 if self._ensemble.shares else FIRST_TRIAL_GRACE)
        if self._running and late:  # another trial's encoding would only slow the first
            return False
        if number == most or (most is None and number - self._last_gain > PATIENCE):
            return False
        if not self._budget.timed:
            if any(earlier <= number - self._lag for earlier in self._running):
                return False
            self._tell_through(number - self._lag)
        queued = sum(len(trial.waiting) for trial in self._running.values())
        trial = self.study.ask(number, self._allowance(queued + self._folds), self._ensemble)
        if trial is None:
            return False
        self._proposed += 1
        if number in self._past:
            if self._past[number].config.triple.written == trial.config.triple.written:
                self._recall(number)
            else:  # another release proposed it
                self._adopt_the_past()
            return True
        self._running[number], self._rivals[number] = trial, self._ensemble
        if trial.fault:
            self._finish(trial, "failed", trial.fault)
        return True

    def _collect(self, future: Future[FoldFit]) -> None:
        job = self._jobs.pop(future)
        trial, fold = job.trial, job.fold
        if trial.config.number not in self._running:
            return
        try:
            trial.fits[fold] = future.result()
            if self._should_prune(trial):
                self._finish(trial, "pruned", self._why_pruned)
            elif len(trial.fits) == self._folds:
                trial.assess(self._development, self._folds)
                self._finish(trial, "complete", "")
        except JobError as error:
            if fold not in trial.fits:
                trial.lost_seconds = self._budget.clock() - job.at
            self._finish(trial, "failed", str(error))

    def _should_prune(self, trial: RunningTrial) -> bool:
        """The pruner sees the folds in their order, and never the last."""
        number, timed = trial.config.number, self._budget.timed
        rivals = self._ensemble if timed else self._rivals[number]
        while (fold := len(trial.reported)) in trial.fits and fold < self._folds - 1:
            loss, predictions = trial.fold_loss(self._development, fold)
            trial.reported.append(loss)
            trial.promising = True
            if number and self.study.should_prune(number, fold, loss, predictions, rivals):
                if not timed:
                    trial.fits = {each: trial.fits[each] for each in range(fold + 1)}
                if fold:
                    trial.assess(self._development, fold + 1)
                return True
        return False

    def _finish(self, trial: RunningTrial, state: State, reason: str) -> None:
        number = trial.config.number
        del self._running[number], self._rivals[number]
        self._records[number] = record = trial.record(state, reason, self._budget.elapsed())
        self._untold[number] = len(trial.fits)
        for listener in self._listeners:
            listener.trial_ended(record)
        if self._budget.timed:
            self._tell_through(number)

    def _tell_through(self, last: int) -> None:
        for number in sorted(n for n in self._untold if n <= last):
            record, before = self._records[number], self._ensemble.loss
            if record.state == "complete":
                self._ensemble = self._ensemble.joined_by(record)
            helped = before - self._ensemble.loss > GAIN * abs(self._ensemble.loss) + 1e-12
            self.study.tell(record, self._untold.pop(number), helped)
            if helped:
                self._last_gain = number
            if record.state == "complete":
                self._review_contenders()

    def _contenders(self) -> list[TrialRecord]:
        return [r for n, r in self._records.items() if r.fits and n not in self._untold]

    def _review_contenders(self) -> None:
        for record in released(self._contenders(), self._ensemble):
            self._records[record.number] = record
            for listener in self._listeners:
                listener.trial_released(record.number)
        if self._budget.timed and self._ensemble.shares is not self._reserved_for:
            self._reserved_for = self._ensemble.shares
            refit = RefitBudget.of(self._runner, self._budget, self._spec)
            reserve_fit(self._contenders(), self._ensemble, refit, self._budget)

    def _why_nothing_worked(self) -> SearchError:
        if failed := [record for record in self._records.values() if record.state == "failed"]:
            reasons = dict.fromkeys(f"  {each.config.triple}: {each.reason}" for each in failed)
            return SearchError("\n".join(["No trial succeeded.", *list(reasons)[:8]]))
        first = self._records[min(self._records)].config if self._records else None
        fitting = self._folds * self.study.costs.seconds(first.triple, first.rows) if first else 0
        needed = math.ceil(2 * self._budget.elapsed() + 2 * fitting / self._slots)
        return SearchError(
            f"No trial finished within the budget of {self._budget.seconds:g} s. "
            f"This table needs a budget of about {needed} s."
        )
