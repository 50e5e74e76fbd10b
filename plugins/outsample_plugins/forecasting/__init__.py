"""Forecasting: many series, many steps ahead.

The task makes one row of each series, origin and step ahead. So every class and loss for numbers
works on it, across all series. The classes here read each series' own history instead.
"""

from outsample.api import Check, ColumnKind, Encoder, HypothesisClass, Loss, Task, hookimpl
from outsample_plugins.forecasting.chronos import Chronos
from outsample_plugins.forecasting.history import HistoryKind
from outsample_plugins.forecasting.local import Croston, LocalForecaster, Naive, SeasonalNaive
from outsample_plugins.forecasting.losses import MASE, MSSE, RMSSE, WAPE, ScaledQuantile
from outsample_plugins.forecasting.smoothing import ExponentialSmoothing, Theta

__all__ = ["LocalForecaster"]


@hookimpl
def outsample_tasks() -> list[Task]:
    from outsample_plugins.forecasting.task import Forecasting  # a worker needs no pandas

    return [Forecasting()]


@hookimpl
def outsample_encoders() -> list[Encoder]:
    from outsample_plugins.forecasting.encoder import Histories

    return [Histories()]


@hookimpl
def outsample_checks() -> list[Check]:
    from outsample_plugins.forecasting.leakage import KnownLeakage

    return [KnownLeakage()]


@hookimpl
def outsample_column_kinds() -> list[ColumnKind]:
    return [HistoryKind()]


@hookimpl
def outsample_losses() -> list[Loss]:
    return [MASE(), MSSE(), RMSSE(), ScaledQuantile(), WAPE()]


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [Naive(), SeasonalNaive(), ExponentialSmoothing(), Theta(), Croston(), Chronos()]
