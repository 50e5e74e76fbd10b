"""The Optuna study: asks it for each trial, and tells it what came of each."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from outsample.api import Array
from outsample.data.dataset import TrainingSet
from outsample.execution import JobError
from outsample.spec import Spec
from outsample.stages.search.costs import CostModel
from outsample.stages.search.ensemble import RunningEnsemble
from outsample.stages.search.parts import SearchParts
from outsample.stages.search.pruner import EnsemblePruner, first_fold
from outsample.stages.search.running import RunningTrial, fold_losses
from outsample.stages.search.sampler import PortfolioSampler, Proposal
from outsample.stages.search.space import Candidate, SearchSpace
from outsample.stages.search.tpe import quiet_study
from outsample.training.trials import TrialConfig, TrialRecord

FEW_ROWS = 10_000  # with more, a fold is hardly flattered by stopping at its own best step
NAME = "outsample"  # Hyperband draws a trial's bracket from it
MOST_SKIPPED = 5  # suggestions in a row that cannot be run, before we choose the parts
STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


@dataclass(frozen=True)
class Asked:
    trial: optuna.Trial
    candidate: Candidate
    fault: str | None = None
    """Why its parameters could not be drawn."""


class SearchStudy:
    """Trials go by the search's own numbers, which may skip after an interruption."""

    def __init__(
        self, development: TrainingSet, parts: SearchParts, spec: Spec, timed: bool, cores: int
    ) -> None:
        self._development, self._parts, self._seed = development, parts, spec.seed
        self._space = SearchSpace(parts.triples)
        self.costs = CostModel(development.shape, timed, cores, len(development.folds))
        self._ours = None if parts.sampler else PortfolioSampler(self._space, self.costs, spec)
        sampler = self._ours or _copied(parts.sampler)
        pruner = _copied(parts.pruner) or EnsemblePruner()
        self._study = quiet_study(study_name=NAME, sampler=sampler, pruner=pruner)
        self._asked: dict[int, Asked] = {}
        self._told: dict[int, FrozenTrial] = {}
        self._exhausted = False

    def ask(self, number: int, allowance: float, ensemble: RunningEnsemble) -> RunningTrial | None:
        """A trial whose folds take about `allowance` seconds at most."""
        if self._ours is None:
            asked, size = self._next_to_run(allowance), None
        elif proposal := self._ours.propose(allowance, ensemble.shares):
            asked = self._suggest(proposal)
            size = proposal.size
        else:
            return None
        if asked is None:
            return None
        triple, shape = asked.candidate.triple, self.costs.shape
        size = size or self.costs.size(triple, allowance)
        config = TrialConfig(
            number,
            triple,
            seed=int(np.random.default_rng([self._seed, number]).integers(2**30)),
            rows=size.rows,
            threads=size.threads,
            one_step=shape.rows * math.sqrt(shape.outputs) <= FEW_ROWS,
        )
        self._begin(config, asked)
        folds = list(range(len(self._development.folds)))
        return RunningTrial(config, folds, not number, size.seconds, asked.fault)

    def adopt(self, config: TrialConfig) -> None:
        """Count a trial from before an interruption as asked for."""
        candidate = self._space.candidate(config.triple)
        self._study.enqueue_trial(candidate.params(tuned=False))
        self._begin(config, self._suggest(Proposal(candidate, False)))
        if self._parts.sampler:  # or its first draws would come again
            self._study.sampler.reseed_rng()

    def _begin(self, config: TrialConfig, asked: Asked) -> None:
        self._asked[config.number] = asked
        if self._ours:
            self._ours.book(config.number, asked.candidate, config.rows)

    def _next_to_run(self, allowance: float) -> Asked | None:
        """Another's sampler knows neither what there is time for, nor what keeps failing."""

        def runnable(candidate: Candidate) -> bool:
            in_time = self.costs.affordable(candidate.triple, allowance)
            return candidate.origin in self._space.usable and (in_time or not self._asked)

        options = list(filter(runnable, (Candidate(each, each) for each in self._space.usable)))
        for attempt in range(2 * MOST_SKIPPED):
            if self._exhausted or not options:
                break
            if attempt >= MOST_SKIPPED:
                chosen = options[(len(self._asked) + attempt) % len(options)]
                self._study.enqueue_trial(chosen.params(tuned=True))
            if runnable((asked := self._suggest(None)).candidate):
                return asked
            self._end(asked.trial, TrialState.PRUNED, None)
        return None

    def _suggest(self, proposal: Proposal | None) -> Asked:
        with warnings.catch_warnings(action="ignore"):
            trial = self._study.ask()
            first = self._space.allowed[0]
            candidate = proposal.candidate if proposal else Candidate(first, first)
            try:
                origin = self._space.suggest(trial)
                candidate = proposal.candidate if proposal else Candidate(origin, origin)
                return Asked(trial, candidate.suggested(trial, not proposal or proposal.tuned))
            except Exception as error:
                return Asked(trial, candidate, f"its search space raised {JobError.of(error)}")

    def should_prune(
        self, number: int, fold: int, loss: float, predictions: Array, rivals: RunningEnsemble
    ) -> bool:
        """Report a fold. Until there is a trial to ship, none is pruned."""
        trial = self._asked[number].trial
        trial.report(loss, fold)
        if not rivals.shares:
            return False
        if fold == 0:
            trial.set_user_attr("first_fold", first_fold(predictions, rivals))
        with warnings.catch_warnings(action="ignore"):
            return trial.should_prune()

    def tell(self, record: TrialRecord, folds: int, helped: bool) -> None:
        """Of a trial that ran `folds` folds, and `helped` the ensemble or did not."""
        asked, losses = self._asked[record.number], fold_losses(record, self._development)
        for name, value in _attributes(record, folds, helped).items():
            asked.trial.set_user_attr(name, value)
        with warnings.catch_warnings(action="ignore"):  # of the folds that were reported already
            for fold, loss in enumerate(losses):
                asked.trial.report(loss, fold)
        value = record.validation_loss if record.state == "complete" else None
        self._told[record.number] = told = self._end(asked.trial, STATES[record.state], value)
        if record.state == "complete":  # its folds have since been judged at one step
            told.intermediate_values = dict(enumerate(losses))
        self._space.observe(asked.candidate, record)
        self.costs.observe(record, folds)

    def _end(self, trial: optuna.Trial, state: TrialState, value: float | None) -> FrozenTrial:
        try:
            return self._study.tell(trial, value, state)
        except RuntimeError as error:  # a sampler that has tried everything stops the study
            if "Study.stop" not in str(error):
                raise
            self._exhausted = True
            return self._study.trials[trial.number]

    def finished(self, trials: Sequence[TrialRecord]) -> optuna.Study:
        """A study of just these trials, each under its number. It holds none of our objects."""
        theirs = self._study.sampler if self._parts.sampler else None
        study = quiet_study(study_name=NAME, sampler=theirs, pruner=self._study.pruner)
        lost = optuna.trial.create_trial(
            state=TrialState.FAIL, user_attrs={"reason": "interrupted"}
        )
        study.add_trials(self._told.get(number, lost) for number in range(trials[-1].number + 1))
        return study


def _copied(given: Any) -> Any:
    """So that a second search begins as the first did. One that holds a lock is used as it is."""
    with suppress(TypeError):
        return deepcopy(given)
    return given


def _attributes(record: TrialRecord, folds: int, helped: bool) -> dict[str, Any]:
    row = record.row()
    kept = "trial", "hypothesis", "training_loss", "optimizer", "train_loss", "gap", "seconds"
    return {key: row[key] for key in (*kept, "parameters", "reason")} | {
        "rows": record.config.rows,
        "folds": folds,
        "helped_ensemble": helped,
    }
