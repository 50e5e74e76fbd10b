"""Hypothesis classes for tables, one family to a file. A default search begins with the first."""

from outsample.api import HypothesisClass, hookimpl
from outsample_plugins.hypotheses.catboost import CatBoost
from outsample_plugins.hypotheses.kernel_ridge import KernelRidge
from outsample_plugins.hypotheses.knn import NearestNeighbours
from outsample_plugins.hypotheses.lightgbm import LightGBM
from outsample_plugins.hypotheses.linear import Linear
from outsample_plugins.hypotheses.network import Network
from outsample_plugins.hypotheses.rules import Rules
from outsample_plugins.hypotheses.trees import DecisionTree, ExtraTrees, RandomForest
from outsample_plugins.hypotheses.xgboost import XGBoost


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [
        LightGBM(),
        Linear(),
        Network(),
        KernelRidge(),
        ExtraTrees(),
        RandomForest(),
        DecisionTree(),
        NearestNeighbours(),
        Rules(),
        XGBoost(),
        CatBoost(),
    ]
