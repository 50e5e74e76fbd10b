"""Outsample turns answered examples into a rule, and says how wrong it will be on new cases."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outsample.errors import (
        FindingWarning,
        ForecastWarning,
        InputError,
        SearchError,
        UnseenValueWarning,
    )
    from outsample.estimators import AutoClassifier, AutoRegressor
    from outsample.estimators.forecaster import AutoForecaster
    from outsample.model import Model, load_model
    from outsample.spec import Spec

__all__ = [
    "AutoClassifier",
    "AutoForecaster",
    "AutoRegressor",
    "FindingWarning",
    "ForecastWarning",
    "InputError",
    "Model",
    "SearchError",
    "Spec",
    "UnseenValueWarning",
    "load_model",
]

# Imported on first use, so that workers and `outsample --help` do not pay for scikit-learn.
_HOMES = {
    "AutoClassifier": "estimators",
    "AutoForecaster": "estimators.forecaster",
    "AutoRegressor": "estimators",
    "FindingWarning": "errors",
    "ForecastWarning": "errors",
    "InputError": "errors",
    "Model": "model",
    "SearchError": "errors",
    "Spec": "spec",
    "UnseenValueWarning": "errors",
    "load_model": "model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'outsample' has no attribute {name!r}")
    return getattr(import_module(f"outsample.{_HOMES[name]}"), name)
