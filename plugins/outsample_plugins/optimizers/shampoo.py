"""Descent that whitens the gradient of each weight matrix, after Gupta, Koren and Singer (2018)."""

import math

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from outsample.api import Array, Objective, Trial
from outsample_plugins.optimizers.descent import AdamW, Step

REFRESH = 30  # steps between eigendecompositions
LONGEST_SIDE = 300  # a longer one would cost more to whiten than it saves
DAMPING = 1e-5  # as a share of the largest eigenvalue
STEP_SIZE = 0.25  # of the rate: about what Adam moves a weight, so that rates mean the same
VECTOR_STEP = 3  # what lies outside the matrices, such as each input's gain, gains by longer steps


class Shampoo(AdamW):
    """Steps a network's weight matrices about as far in every direction. The rest is AdamW."""

    name = "shampoo"
    on_tensors = False

    rate: PositiveFloat = 0.02
    weight_decay: NonNegativeFloat = 0.2

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("rate", 0.01, 0.04, log=True)
        trial.suggest_float("weight_decay", 0.05, 1.0, log=True)

    def pieces(self, objective: Objective) -> list[tuple[slice, Step]]:
        pieces, start, at = [], objective.start, 0
        for first, rows, columns in [*objective.matrices, (len(start), 0, 0)]:
            if at < first:
                pieces.append((slice(at, first), self._vector_stepper(start[at:first])))
            if (at := first + rows * columns) > first:
                pieces.append((slice(first, at), self._matrix_stepper(rows, columns)))
        return pieces

    def _vector_stepper(self, start: Array) -> Step:
        adamw = self.configured({"weight_decay": self.weight_decay / VECTOR_STEP}).stepper(start)
        return lambda at, gradient, rate: adamw(at, gradient, VECTOR_STEP * rate)

    def _matrix_stepper(self, rows: int, columns: int) -> Step:
        mean = np.zeros((rows, columns), np.float32)
        left, right = _Side(rows), _Side(columns)
        steps, refresh = 0, 1

        def step(at: Array, gradient: Array, rate: float) -> Array:
            nonlocal mean, steps, refresh
            steps += 1
            gradient = gradient.reshape(rows, columns) + 1e-12  # keeps it from becoming subnormal
            mean *= self.beta_1
            mean += gradient
            if steps < 10 or steps % 2 == 0:
                left.observe(gradient.T)
                right.observe(gradient)
            if steps == refresh:
                left.refresh()
                right.refresh()
                refresh += min(steps, REFRESH)
            change = right.whitened(left.whitened(mean.T).T).ravel()
            length = math.sqrt(change @ change / len(change)) + 1e-30
            return change * (rate * STEP_SIZE / length) + (rate * self.weight_decay) * at

        return step


class _Side:
    """How the gradient's columns have lately varied together, and the matrix that undoes it."""

    def __init__(self, size: int) -> None:
        self._spread = np.zeros((size, size), np.float32) if size <= LONGEST_SIDE else None
        self._root: Array = None

    def observe(self, gradient: Array) -> None:
        if self._spread is not None:
            self._spread += gradient.T @ gradient

    def refresh(self) -> None:
        if self._spread is not None:
            sizes, directions = np.linalg.eigh(self._spread)
            sizes = np.maximum(sizes / (sizes[-1] + 1e-30), 0) + DAMPING
            self._root = (directions * sizes**-0.25) @ directions.T
            self._spread *= 0.5

    def whitened(self, matrix: Array) -> Array:
        return matrix if self._root is None else matrix @ self._root
