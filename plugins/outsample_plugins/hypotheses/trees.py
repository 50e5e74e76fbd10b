"""One tree, and forests of them, from scikit-learn."""

import math
from collections.abc import Sequence
from typing import Any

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
    capacity = Capacity("depth", (1, 2, 3, 4, 6, 8, 12, 20), {"leaf_rows": 1})

    depth: PositiveInt = 6
    leaf_rows: PositiveInt = 3

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("depth", 1, 16)
        trial.suggest_int("leaf_rows", 1, 64, log=True)

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.05)]

    def seconds(self, shape: Shape) -> float:
        return 0.003 + 5e-8 * shape.rows * shape.width * self.depth

    def estimator(self, problem: Problem) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        tree = DecisionTreeClassifier if problem.classes else DecisionTreeRegressor
        return tree(max_depth=self.depth, **_leaves(problem, self.leaf_rows))


class Forest(ScikitLearnClass):
    takes = "codes"
    own_loss = "impurity"
    requires = ("sklearn.ensemble",)
    trusted = DecisionTree.trusted
    capacity = Capacity("leaf_rows", (128, 64, 32, 16, 8, 4, 2, 1), {"trees": 4})

    trees: PositiveInt = 50
    features: float = Field(default=0.5, gt=0, le=1)
    """The share of features that each split may choose from."""
    leaf_rows: PositiveInt = 1

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("features", 0.1, 1.0)
        trial.suggest_int("leaf_rows", 1, 16, log=True)

    def options(self, problem: Problem) -> dict[str, Any]:
        cells = len(problem.train.truth) * (problem.classes + 8)
        return {
            "n_estimators": self.trees,
            "max_features": self.features,
            **_leaves(problem, max(self.leaf_rows, math.ceil(cells / 4 / MOST_LEAF_VALUES))),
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
        return [Start({"features": 0.33}, worth=0.7)]

    def seconds(self, shape: Shape) -> float:
        return self.trees * (6e-4 + 6e-7 * shape.rows * shape.width * self.features)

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
        return self.trees * (5e-4 + 1.5e-7 * shape.rows * shape.width * self.features)

    def estimator(self, problem: Problem) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        forest = ExtraTreesClassifier if problem.classes else ExtraTreesRegressor
        return forest(**self.options(problem))
