"""The trials that may yet be in the model: they keep their fold models, and time to be refitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from outsample.stages.search.ensemble import RunningEnsemble
from outsample.training.budget import SEEDS_SHARE, Budget
from outsample.training.refit import RefitBudget
from outsample.training.trials import TrialRecord

RUNNERS_UP = 6  # trials outside the running ensemble whose fold models are kept


def released(contenders: Sequence[TrialRecord], ensemble: RunningEnsemble) -> list[TrialRecord]:
    """Those that are neither members nor runners-up, without their fold models."""
    outside = [trial for trial in contenders if trial.number not in ensemble.shares]
    outside.sort(key=lambda trial: (trial.validation_loss, trial.number))
    return [replace(trial, fits=()) for trial in outside[RUNNERS_UP:]]


def reserve_fit(
    contenders: Sequence[TrialRecord], ensemble: RunningEnsemble, refit: RefitBudget, budget: Budget
) -> None:
    """Keep the time to weigh them, and to refit those that will likely be chosen."""
    if not (members := [trial for trial in contenders if trial.number in ensemble.shares]):
        return
    ensembler, scorer = ensemble.ensembler, ensemble.scorer
    weights = np.array([ensemble.shares[member.number] for member in members])
    weights = ensembler.thinned([member.predictions for member in members], weights, scorer)
    likely = {m.number: weight for m, weight in zip(members, weights, strict=True) if weight}
    members = [member for member in members if member.number in likely]
    fits = refit.with_seeds(members, likely, SEEDS_SHARE * budget.seconds)
    budget.reserve("refit", refit.seconds(fits))
    began = budget.clock()
    scorer(ensemble.predictions / 1)
    budget.reserve("ensembling", (budget.clock() - began) * ensembler.evaluations(len(contenders)))
