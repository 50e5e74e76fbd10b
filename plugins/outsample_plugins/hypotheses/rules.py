"""A finite class: every table from the values of a few discrete features to a label."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import ClassVar

import numpy as np
from pydantic import Field

from outsample.api import (
    Array,
    Arrays,
    Features,
    HypothesisClass,
    Loss,
    Objective,
    Offer,
    Optimizer,
    Problem,
    Shape,
    Start,
    Trial,
)

MOST_VALUES = 6  # of a feature that counts as discrete
MOST_TABLES = 4096  # for one choice of features
MOST_CHOICES = 200
CERTAINTY = 8.0  # the score of the label that a rule gives


class Rules(HypothesisClass):
    name = "rules"
    bias = "The label is looked up from the values of a few discrete features."
    outcomes = ("class",)
    takes = "codes"
    own_loss = None
    renamed: ClassVar = {"features": "max_features"}

    max_features: int = Field(default=2, ge=1, le=4)

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("max_features", 1, 3)

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.1)]

    def offers(self, loss: Loss | None) -> set[Offer]:
        """A rule gives a label and no probability, so it suits a loss of decisions."""
        return {Offer.CANDIDATES} if loss and not loss.differentiable else set()

    def unsuited(self, shape: Shape) -> str | None:
        if any(_enumerable([count], shape.classes) for count in shape.distinct):
            return None
        return f"it needs an input with 2 to {MOST_VALUES} values, and few classes"

    def train(self, problem: Problem, optimizer: Optimizer) -> Arrays:
        objective = Tables(problem, self.max_features)
        choice, *table = optimizer.minimize(objective)
        columns = objective.choices[choice]
        return {
            "columns": np.array(columns, np.int64),
            **{f"values{at}": objective.levels[column] for at, column in enumerate(columns)},
            # The last row is for values that training never saw.
            "scores": np.concatenate([objective.scores[table], problem.offset[None]]),
        }

    def predict(self, state: Arrays, features: Features) -> Array:
        levels = [state[f"values{at}"] for at in range(len(state["columns"]))]
        return state["scores"][_cells(features.matrix[:, state["columns"]], levels)]


class Tables(Objective):
    """A rule is the number of its choice of features, then a label for each of their cells."""

    def __init__(self, problem: Problem, most_features: int) -> None:
        super().__init__(problem)
        self.matrix, classes = problem.train.features.matrix, problem.classes
        self.levels = [np.unique(column) for column in _filled(self.matrix).T]
        counts = [len(levels) for levels in self.levels]
        discrete = [at for at, count in enumerate(counts) if _enumerable([count], classes)]
        self.choices: list[tuple[int, ...]] = [()]
        for size in range(1, most_features + 1):
            for columns in combinations(discrete[: MOST_CHOICES // size**2], size):
                if _enumerable([counts[column] for column in columns], classes):
                    self.choices.append(columns)
        del self.choices[MOST_CHOICES:]
        self.scores = CERTAINTY * (np.eye(classes) if classes > 2 else np.array([[-1], [1]]))

    def candidates(self) -> Iterator[Array]:
        at_once = max(1, 200_000 // self.rows)
        for choice, columns in enumerate(self.choices):
            cells = math.prod(len(self.levels[column]) for column in columns)
            tables = np.indices([self.problem.classes] * cells).reshape(cells, -1).T
            for first in range(0, len(tables), at_once):
                yield np.insert(tables[first : first + at_once], 0, choice, axis=1)

    def values(self, population: Array) -> Array:
        columns = list(self.choices[population[0, 0]])
        cells = _cells(self.matrix[:, columns], [self.levels[column] for column in columns])
        raw = self.scores[population[:, 1:][:, cells]] - self.problem.offset
        return self.problem.risk(raw, self.problem.train.truth)


def _enumerable(counts: Sequence[int], classes: int) -> bool:
    discrete = all(2 <= count <= MOST_VALUES for count in counts)
    return discrete and bool(classes ** math.prod(counts) <= MOST_TABLES)


def _filled(matrix: Array) -> Array:
    return np.where(np.isnan(matrix), np.inf, matrix)


def _cells(matrix: Array, levels: Sequence[Array]) -> Array:
    """Each row's place in the table; -1 if it has a value that the table lacks."""
    cells, known = np.zeros(len(matrix), np.int64), np.ones(len(matrix), bool)
    for column, values in zip(_filled(matrix).T, levels, strict=True):
        matches = column[:, None] == values
        cells = cells * len(values) + matches.argmax(axis=1)
        known &= matches.any(axis=1)
    return np.where(known, cells, -1)
