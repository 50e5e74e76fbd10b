"""Our Optuna pruner, and the attributes of a trial that it goes by."""

import math

import optuna

from outsample.api import Array
from outsample.stages.search.ensemble import RunningEnsemble

FEWEST_ROWS = 30  # in a fold, to judge a trial by
MARGIN = 0.3  # over the root of the rows: the share of the leader's loss that luck may explain
TRIED_SHARE = 0.1  # at which a trial is mixed into the ensemble, to see whether it helps


class EnsemblePruner(optuna.pruners.BasePruner):
    """Prunes a trial that, on its first fold, is clearly behind and does not help the ensemble."""

    def prune(self, study: optuna.Study, trial: optuna.trial.FrozenTrial) -> bool:
        fold = trial.user_attrs.get("first_fold")
        if trial.last_step != 0 or fold is None or fold["rows"] < FEWEST_ROWS:
            return False
        allowed = fold["leader_loss"] + abs(fold["leader_loss"]) * MARGIN / math.sqrt(fold["rows"])
        return bool(fold["loss"] > allowed and fold["ensemble_gain"] <= 0)


def first_fold(predictions: Array, rivals: RunningEnsemble) -> dict[str, float]:
    """How a trial's first fold compares with the trials before it, on the same rows."""
    rows = slice(len(predictions))
    scorer, ensemble, gain = rivals.scorer.take(rows), rivals.predictions[rows], 0.0
    if rivals.ensembler.averages:
        gain = scorer(ensemble) - scorer(ensemble + TRIED_SHARE * (predictions - ensemble))
    return {
        "rows": len(predictions),
        "loss": scorer(predictions),
        "leader_loss": scorer(rivals.leader[rows]),
        "ensemble_gain": gain,
    }
