"""Optuna's TPE, fitted to each hypothesis class's own trials."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

CANDIDATES = 4  # with more, and so few trials, TPE picks the corner farthest from all it has seen
LATEST = 60  # trials of a class that are modelled; it bounds the time that a proposal takes


def quiet_study(sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    """A study in memory, made without the log line and with the caller's logging left as it was."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        return optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


class TPEByClass(optuna.samplers.RandomSampler):
    """TPE follows a study's best tenth, in which most classes would have no trial."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._tpe = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=1, n_ei_candidates=CANDIDATES, multivariate=False
        )
        self._told: defaultdict[str, list[FrozenTrial]] = defaultdict(list)
        self._pasts: dict[str, optuna.Study] = {}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        # A study remembers the trials that a sampler first read from it, so make it afresh.
        if (name := trial.params["hypothesis"]) not in self._pasts:
            self._pasts[name] = quiet_study(self._tpe)
            self._pasts[name].add_trials(self._told[name][-LATEST:])
        return self._tpe.sample_independent(
            self._pasts[name], trial, param_name, param_distribution
        )

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        if state is TrialState.COMPLETE:
            told = optuna.trial.create_trial(
                values=values, params=trial.params, distributions=trial.distributions
            )
            self._told[name := trial.params["hypothesis"]].append(told)
            self._pasts.pop(name, None)
