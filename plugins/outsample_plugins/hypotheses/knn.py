"""Nearest neighbours, from scikit-learn."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import PositiveInt

from outsample.api import Capacity, Problem, ScikitLearnClass, Shape, Start, Trial


class NearestNeighbours(ScikitLearnClass):
    name = "knn"
    bias = "A row has the answer of the `k` rows that are most like it."
    requires = ("sklearn.neighbors",)
    capacity = Capacity("k", (128, 64, 32, 16, 8, 4, 2, 1), {"votes": "uniform"})

    k: PositiveInt = 15
    votes: Literal["uniform", "distance"] = "uniform"

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("k", 1, 100, log=True)
        trial.suggest_categorical("votes", ["uniform", "distance"])

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.2)]

    def seconds(self, shape: Shape) -> float:
        return 0.005 + shape.rows**2 * (4e-10 + 2e-11 * shape.width)

    def estimator(self, problem: Problem) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        neighbours = KNeighborsClassifier if problem.classes else KNeighborsRegressor
        k = min(self.k, max(1, len(problem.train.truth) // 3))
        return neighbours(k, weights=self.votes, algorithm="brute")
