"""One tree, and forests of them, from scikit-learn."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from outsample.api import Array, Capacity, Problem, ScikitLearnClass, Shape, Start, Trial

MOST_LEAF_VALUES = 30_000  # in one tree of a forest; bounds the model's size


def _leaves(problem: Problem, rows: int) -> dict[str, Any]:
    """The least that a leaf holds, in weight too: or rows that hardly count would get their own."""
    share = 0.5 * min(1, rows / len(problem.train.truth))
    return {"min_samples_leaf": rows, "min_weight_fraction_leaf": share}


class DecisionTree(ScikitLearnClass):
    name = "decision_tree"
    bias = "A few yes-or-no questions, each about one input, settle the answer."
    takes = "codes"
    own_loss = "impurity"
    requires = ("sklearn.tree",)
    trusted = ("sklearn.tree._tree.Tree",)
    capacity = Capacity("max_depth", (1, 2, 3, 4, 6, 8, 12, 20), {"min_samples_leaf": 1})
    renamed: ClassVar = {"depth": "max_depth", "leaf_rows": "min_samples_leaf"}

    max_depth: PositiveInt = 6
    min_samples_leaf: PositiveInt = 3

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("max_depth", 1, 16)
        trial.suggest_int("min_samples_leaf", 1, 64, log=True)

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.05)]

    def seconds(self, shape: Shape) -> float:
        return 0.003 + 5e-8 * shape.rows * shape.width * self.max_depth

    def estimator(self, problem: Problem) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        tree = DecisionTreeClassifier if problem.classes else DecisionTreeRegressor
        return tree(max_depth=self.max_depth, **_leaves(problem, self.min_samples_leaf))


class Forest(ScikitLearnClass):
    takes = "codes"
    own_loss = "impurity"
    requires = ("sklearn.ensemble",)
    trusted = DecisionTree.trusted
    capacity = Capacity("min_samples_leaf", (128, 64, 32, 16, 8, 4, 2, 1), {"n_estimators": 4})
    renamed: ClassVar = {
        "trees": "n_estimators",
        "features": "max_features",
        "leaf_rows": "min_samples_leaf",
    }

    n_estimators: PositiveInt = 50
    max_features: float = Field(default=0.5, gt=0, le=1)
    """The share of features that each split may choose from."""
    min_samples_leaf: PositiveInt = 1

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("max_features", 0.1, 1.0)
        trial.suggest_int("min_samples_leaf", 1, 16, log=True)

    def options(self, problem: Problem) -> dict[str, Any]:
        cells = len(problem.train.truth) * (problem.classes + 8)
        return {
            "n_estimators": self.n_estimators,
            "max_features": self.max_features,
            **_leaves(problem, max(self.min_samples_leaf, math.ceil(cells / 4 / MOST_LEAF_VALUES))),
        }

    def outputs(self, estimator: Any, inputs: Array) -> Array:
        if not hasattr(estimator, "estimators_"):
            return super().outputs(estimator, inputs)
        # The forest's own method spends milliseconds on dispatch, even for one row.
        inputs = np.ascontiguousarray(inputs)
        total = sum(tree.tree_.predict(inputs) for tree in estimator.estimators_)
        return total / len(estimator.estimators_)


class RandomForest(Forest):
    name = "random_forest"
    bias = "Many deep trees, each grown on a resample of the rows, are right on average."

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start({"max_features": 0.33}, worth=0.7)]

    def seconds(self, shape: Shape) -> float:
        return self.n_estimators * (6e-4 + 6e-7 * shape.rows * shape.width * self.max_features)

    def estimator(self, problem: Problem) -> Any:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = RandomForestClassifier if problem.classes else RandomForestRegressor
        return forest(**self.options(problem))


class ExtraTrees(Forest):
    name = "extra_trees"
    bias = "Many deep trees that split at random thresholds average into a smooth rule."

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=7)]

    def seconds(self, shape: Shape) -> float:
        return self.n_estimators * (5e-4 + 1.5e-7 * shape.rows * shape.width * self.max_features)

    def estimator(self, problem: Problem) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        forest = ExtraTreesClassifier if problem.classes else ExtraTreesRegressor
        return forest(**self.options(problem))
