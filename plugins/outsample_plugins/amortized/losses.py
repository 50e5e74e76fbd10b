"""Two families of optimization problems, and the distance from a solved example."""

from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from outsample.api import Array, Cases, Family, InputError, Loss, Truth, namespace


class SolutionError(Loss):
    """The mean squared distance of the variables from those of a solved example."""

    name = "solution_error"
    outcome = "solution"

    def check(self, truth: Truth) -> None:
        if not truth.values.shape[1]:
            raise InputError(
                "Name a family of problems with --loss, such as quadratic_program, or the solved "
                "examples that solution_error needs with --target."
            )

    def values(self, predictions: Array, truth: Truth) -> Array:
        return namespace(predictions).mean((predictions - truth.values) ** 2, axis=-1)

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return 2 * (scores - truth.values) / scores.shape[-1]

    def decide(self, predictions: Array, cases: Cases) -> Array:
        return predictions


class QuadraticProgram(Family):
    """Minimise |Ax|²/2 - p·Ax within a box: 50 variables, with a condition number of 10,000."""

    name = "quadratic_program"
    parameters = 50
    variables = 50
    bounds = (-0.3, 0.3)
    rate = 1e-4

    steps: NonNegativeInt = 30

    def objective(self, solutions: Array, parameters: Array) -> Array:
        image = solutions @ solutions.new_tensor(_stretch())
        return (image * (image / 2 - parameters)).sum(-1)

    def slopes(self, solutions: Array, parameters: Array) -> Array:
        stretch = solutions.new_tensor(_stretch())
        return (solutions @ stretch - parameters) @ stretch.T


class DoubleWell(Family):
    """A chain of 64 variables, each drawn to -1 or 1, to its neighbours, and by a smooth field."""

    name = "double_well"
    parameters = 8
    variables = 64
    bounds = (-1.2, 1.2)
    coupling: ClassVar[float] = 8.0
    rate = 1 / (4 * coupling + 3.4)

    def field(self, parameters: Array) -> Array:
        return parameters @ parameters.new_tensor(_cosines(self.variables)[:, : self.parameters].T)

    def objective(self, solutions: Array, parameters: Array) -> Array:
        wells = solutions**4 / 4 - solutions**2 / 2 - self.field(parameters) * solutions
        return wells.sum(-1) + self.coupling / 2 * (solutions.diff() ** 2).sum(-1)

    def slopes(self, solutions: Array, parameters: Array) -> Array:
        laplacian = solutions.diff(n=2, prepend=solutions[..., :1], append=solutions[..., -1:])
        return solutions**3 - solutions - self.field(parameters) - self.coupling * laplacian


@cache
def _cosines(size: int) -> Array:
    """An orthonormal basis, in columns from the smoothest on."""
    waves = np.cos(np.pi * np.outer(np.arange(size) + 0.5, np.arange(size)) / size)
    return waves / np.linalg.norm(waves, axis=0)


@cache
def _stretch() -> Array:
    return _cosines(50) * np.geomspace(1, 100, 50)
