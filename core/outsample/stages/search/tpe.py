"""Optuna's TPE, fitted to each hypothesis class's own trials."""

from collections import defaultdict
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial


def quiet_study(**options: Any) -> optuna.Study:
    """Made without the log line, and with the caller's logging left as it was."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        return optuna.create_study(**options)
    finally:
        optuna.logging.set_verbosity(verbosity)


class TPEByClass:
    """TPE follows a study's best tenth, in which most classes would have no trial."""

    def __init__(self, seed: int, candidates: int, latest: int) -> None:
        self._tpe = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=1, n_ei_candidates=candidates, multivariate=False
        )
        self._latest = latest
        self._told: defaultdict[str, list[FrozenTrial]] = defaultdict(list)
        self._pasts: dict[str, optuna.Study] = {}

    def sample(self, trial: FrozenTrial, name: str, distribution: BaseDistribution) -> Any:
        # A study remembers the trials that a sampler first read from it, so make it afresh.
        if (class_name := trial.params["hypothesis"]) not in self._pasts:
            self._pasts[class_name] = quiet_study(sampler=self._tpe)
            self._pasts[class_name].add_trials(self._told[class_name][-self._latest :])
        return self._tpe.sample_independent(self._pasts[class_name], trial, name, distribution)

    def observe(self, trial: FrozenTrial, rank: float) -> None:
        """Lower ranks are sampled near."""
        if class_name := trial.params.get("hypothesis"):
            told = optuna.trial.create_trial(
                value=rank, params=trial.params, distributions=trial.distributions
            )
            self._told[class_name].append(told)
            self._pasts.pop(class_name, None)
