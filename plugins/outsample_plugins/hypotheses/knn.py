"""Nearest neighbours, from scikit-learn."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from outsample.api import Capacity, Problem, ScikitLearnClass, Shape, Start, Trial


class NearestNeighbours(ScikitLearnClass):
    name = "knn"
    bias = "A row has the answer of the few rows that are most like it."
    requires = ("sklearn.neighbors",)
    capacity = Capacity("n_neighbors", (128, 64, 32, 16, 8, 4, 2, 1), {"weights": "uniform"})
    renamed: ClassVar = {"k": "n_neighbors", "votes": "weights"}

    n_neighbors: PositiveInt = 15
    weights: Literal["uniform", "distance"] = "uniform"

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("n_neighbors", 1, 100, log=True)
        trial.suggest_categorical("weights", ["uniform", "distance"])

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.2)]

    def seconds(self, shape: Shape) -> float:
        return 0.005 + shape.rows**2 * (4e-10 + 2e-11 * shape.width)

    def estimator(self, problem: Problem) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        neighbours = KNeighborsClassifier if problem.classes else KNeighborsRegressor
        k = min(self.n_neighbors, max(1, len(problem.train.truth) // 3))
        return neighbours(k, weights=self.weights, algorithm="brute")
