"""Losses of a class or a number. A loss of another outcome belongs with its task."""

from outsample.api import Loss, hookimpl
from outsample_plugins.losses.decisions import Cost, ZeroOne
from outsample_plugins.losses.poisson import Poisson
from outsample_plugins.losses.probabilities import Brier, Focal, Hinge, LogLoss
from outsample_plugins.losses.rankings import AUC, F1
from outsample_plugins.losses.residuals import AbsoluteError, Huber, Quantile, SquaredError


@hookimpl
def outsample_losses() -> list[Loss]:
    return [
        LogLoss(),
        Brier(),
        Focal(),
        Hinge(),
        ZeroOne(),
        Cost(),
        AUC(),
        F1(),
        SquaredError(),
        AbsoluteError(),
        Huber(),
        Quantile(),
        Poisson(),
    ]
