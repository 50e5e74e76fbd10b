"""Checks of a model of a table and of its estimate. Findings are shown in this order."""

from outsample.api import Check, hookimpl
from outsample_plugins.checks.capacity import Overfit, Underfit
from outsample_plugins.checks.constraint import Constraint
from outsample_plugins.checks.coverage import Coverage
from outsample_plugins.checks.dependence import Dependence
from outsample_plugins.checks.disparity import Disparity
from outsample_plugins.checks.drift import Drift
from outsample_plugins.checks.leakage import Leakage
from outsample_plugins.checks.regime import Regime
from outsample_plugins.checks.signal import NoSignal


@hookimpl
def outsample_checks() -> list[Check]:
    return [
        Dependence(),
        Leakage(),
        NoSignal(),
        Drift(),
        Regime(),
        Overfit(),
        Underfit(),
        Coverage(),
        Constraint(),
        Disparity(),
    ]
