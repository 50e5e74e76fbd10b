"""Hypothesis classes: which rules there are."""

from outsample.api import HypothesisClass, hookimpl
from outsample_plugins.hypotheses.catboost import CatBoost
from outsample_plugins.hypotheses.clusters import GaussianMixture, KMeans
from outsample_plugins.hypotheses.kernel_ridge import KernelRidge
from outsample_plugins.hypotheses.knn import NearestNeighbours
from outsample_plugins.hypotheses.lightgbm import LightGBM
from outsample_plugins.hypotheses.linear import Linear
from outsample_plugins.hypotheses.network import Network
from outsample_plugins.hypotheses.neural.edge_network import EdgeNetwork
from outsample_plugins.hypotheses.neural.images import Backbone, ConvNet
from outsample_plugins.hypotheses.neural.pointer_network import PointerNetwork
from outsample_plugins.hypotheses.neural.solution_network import SolutionNetwork
from outsample_plugins.hypotheses.neural.transformer import Transformer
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
        GaussianMixture(),
        KMeans(),
        ConvNet(),
        Backbone(),
        Transformer(),
        EdgeNetwork(),
        PointerNetwork(),
        SolutionNetwork(),
    ]
