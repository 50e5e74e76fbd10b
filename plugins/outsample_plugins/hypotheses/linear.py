"""Linear rules."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from outsample.api import (
    Array,
    Capacity,
    Loss,
    Offer,
    Problem,
    Pullback,
    RiskObjective,
    Shape,
    Start,
    Trial,
)
from outsample_plugins.hypotheses.regularized import Regularized

MOST_INTERACTING = 40  # features; later ones stay linear
MOST_PRODUCTS = 32_000_000  # in all rows
MOST_EQUATIONS = 8000


class Linear(Regularized):
    name = "linear"
    bias = "Each input adds its own effect; with interactions, so does the product of each pair."
    capacity = Capacity("alpha", (10_000, 1000, 100, 10, 1, 0.1, 0.01), {"curves": True})
    formerly: ClassVar = {"bounded": True}

    bounded: bool = False
    """Without `curves`, level each number off far from its median, which bounds an outlier."""
    interactions: bool = False
    curves: bool = False
    """Let each number's effect bend at its quantiles, and give every level and n-gram a weight."""

    @property
    def representation(self) -> str:
        if self.curves and not self.interactions:
            return "wide"
        return "scaled" if self.bounded else "standard"

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("alpha", 0.01, 300, log=True)
        trial.suggest_categorical("interactions", [False, True])
        trial.suggest_categorical("curves", [False, True])

    def starts(self, shape: Shape) -> Sequence[Start]:
        solvers = ["closed_form", "lbfgs"] if shape.width <= 300 else ["lbfgs"]
        starts = [
            Start({"alpha": 2.0}, 4, solvers),
            Start({"alpha": 30.0, "curves": True}, 3, ["lbfgs"]),
        ]
        if shape.columns.get("text"):
            starts.append(Start({"alpha": 1.0, "curves": True}, 40, ["lbfgs"]))
        if shape.width <= MOST_INTERACTING:
            starts.append(Start({"alpha": 1.0, "interactions": True}, 2, solvers))
        return starts

    def seconds(self, shape: Shape) -> float:
        products = min(shape.width, MOST_INTERACTING) ** 2 / 2 if self.interactions else 0
        width = 2 * shape.width + products + (min(12 * shape.width, 480) if self.curves else 0)
        return 0.01 + shape.rows * (2e-8 * (width + 2 * products) + 2e-6) * math.pow(
            shape.outputs, 0.7
        )

    def most_rows(self, shape: Shape) -> float:
        return MOST_PRODUCTS / MOST_INTERACTING**2 * 2 if self.interactions else math.inf

    def offers(self, loss: Loss | None) -> set[Offer]:
        solvable = loss and loss.quadratic and not self.monotone
        return super().offers(loss) | ({Offer.NORMAL_EQUATIONS} if solvable else set())

    def bounds(self, increasing: Array, outputs: int) -> tuple[Array, Array]:
        """A product falls with one factor where the other is negative, so it gets no weight."""
        first, second = self._pairs(len(increasing))
        positive = np.concatenate([[False], increasing, np.zeros(len(first), bool)])
        zero = np.append(
            np.zeros(1 + len(increasing), bool), increasing[first] | increasing[second]
        )
        return np.repeat(positive, outputs), np.repeat(zero, outputs)

    def _pairs(self, inputs: int) -> tuple[Array, ...]:
        return np.triu_indices(min(inputs, MOST_INTERACTING) * self.interactions)

    def objective(self, problem: Problem) -> RiskObjective:
        return LinearObjective(self, problem)

    def expand(self, matrix: Array) -> Array:
        if not self.interactions:
            return matrix
        first, second = self._pairs(matrix.shape[1])
        return np.concatenate([matrix, matrix[:, first] * matrix[:, second]], axis=1)

    def initial(self, inputs: int, outputs: int, random: np.random.Generator) -> Array:
        return np.zeros((inputs + 1) * outputs)

    def forward(self, parameters: Array, inputs: Array, outputs: int) -> Array:
        # All members' weights side by side make one product, which a sparse matrix can take too.
        weights = np.moveaxis(parameters.reshape(*parameters.shape[:-1], -1, outputs), -2, 0)
        flat = weights.reshape(len(weights), -1)
        return np.moveaxis((inputs @ flat[1:] + flat[0]).reshape(-1, *weights.shape[1:]), 0, -2)

    def backward(
        self, parameters: Array, inputs: Array, outputs: int, noise: np.random.Generator | None
    ) -> tuple[Array, Pullback]:
        def pullback(upstream: Array) -> Array:
            return np.concatenate([upstream.sum(axis=0), (inputs.T @ upstream).ravel()])

        return self.forward(parameters, inputs, outputs), pullback


class LinearObjective(RiskObjective):
    def normal_equations(self) -> tuple[Array, Array]:
        size = len(self.start)
        if size > MOST_EQUATIONS:
            raise ValueError(f"{size} weights are too many to solve for; use lbfgs")
        scores = self.problem.scores(np.zeros((self.rows, 1)))
        shares = self.truth.weights[:, None] / self.truth.weights.sum() / self.unit
        gradients = shares * self.loss.gradient(scores, self.truth) * self.problem.scale
        hessians = shares * self.loss.curvature(scores, self.truth) * self.problem.scale**2
        matrix, right = self.shrinkage * np.eye(size), np.zeros(size)
        for first in range(0, self.rows, 4096):
            rows = slice(first, first + 4096)
            block = self.inputs[rows]
            block = block if isinstance(block, np.ndarray) else block.toarray()
            block = np.concatenate([np.ones((len(block), 1)), block], axis=1)
            right -= block.T @ gradients[rows, 0]
            block *= np.sqrt(hessians[rows])
            matrix += block.T @ block
        return matrix, right
