"""Kernel ridge regression, with a metric that it can learn."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from outsample.api import (
    Array,
    Arrays,
    Capacity,
    Features,
    HypothesisClass,
    Problem,
    Shape,
    Start,
    Trial,
)

SOFTNESS = 0.04  # the estimate of a class's probability below which it fades, and is not cut off
GRADIENT_ROWS = 800  # at which the rule's gradients are taken, to learn the metric


class KernelRidge(HypothesisClass):
    name = "kernel_ridge"
    bias = "Rows that are near each other, along the directions that matter, have near answers."
    own_loss = "squared_error"
    requires = ("scipy.linalg",)
    capacity = Capacity("alpha", (100, 10, 1, 0.3, 0.1, 0.03, 0.01, 0.0001), {"refits": 0})
    renamed: ClassVar = {"ridge": "alpha", "centres": "max_samples"}

    bandwidth: PositiveFloat = 2.0
    """Of the Laplace kernel, in typical distances between rows."""
    alpha: PositiveFloat = 0.03
    """The ridge penalty."""
    refits: NonNegativeInt = 0
    """How often the metric is learned again, from the outer product of the rule's gradients."""
    max_samples: PositiveInt = 2500
    """The most rows to train on. They are stored in the model."""
    pieces: bool = False
    """Also measure each number along linear pieces between its quantiles."""

    @property
    def representation(self) -> str:
        return "piecewise" if self.pieces else "scaled"

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("bandwidth", 0.5, 10, log=True)
        trial.suggest_float("alpha", 0.001, 1, log=True)
        trial.suggest_int("refits", 0, 3)
        trial.suggest_categorical("pieces", [False, True])

    def starts(self, shape: Shape) -> Sequence[Start]:
        worth = 8 * min(1, 1.5 * self.max_samples / shape.rows) ** 2
        return [
            Start({"alpha": 0.01, "max_samples": 4000}, worth),
            Start({"refits": 2, "pieces": True}, worth / 2),
            Start({"refits": 2}, worth / 4),
            *[Start({"refits": 2, "max_samples": 1200}, worth / 2)] * (shape.rows > 1500),
        ]

    def seconds(self, shape: Shape) -> float:
        rows = min(shape.rows, self.max_samples)
        solving = (1 + self.refits) * rows**2 * (1.2e-8 + 4e-12 * rows + 1e-10 * shape.width)
        return 0.005 + solving + 2e-9 * rows * shape.rows

    def fit(self, problem: Problem) -> Arrays:
        from scipy.linalg import cho_factor, cho_solve

        random = np.random.default_rng(problem.seed)
        order = random.permutation(len(problem.train.truth))
        sample = problem.train.take(order[: self.max_samples])
        inputs, weights = sample.features.matrix, sample.truth.weights
        targets = ((sample.truth.values - problem.offset) / problem.scale).astype(np.float32)
        metric = np.eye(inputs.shape[1], dtype=np.float32) if inputs.shape[1] <= 500 else None
        refits = self.refits if metric is not None else 0
        for refit in range(refits + 1):
            centres = inputs if metric is None else inputs @ metric
            reach = self.bandwidth * (float(np.sqrt(2 * centres.var(axis=0).sum())) or 1.0)
            centres = centres / reach
            system = _distances(centres, centres)
            np.fill_diagonal(system, 0)
            distances = system[: GRADIENT_ROWS * (refit < refits)].copy()
            np.exp(np.negative(system, out=system), out=system)
            system[np.diag_indices(len(system))] += self.alpha * weights.mean() / weights
            factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
            coefficients = cho_solve(factor, targets, check_finite=False)
            del system, factor  # or two such matrices would be held at once
            if refit == refits or problem.stopping.expired():
                break
            metric = _relearned(metric, centres, distances, coefficients)
        return {
            "centres": centres,
            "metric": np.float32(1 / reach) if metric is None else metric / reach,
            "coefficients": coefficients * np.float64(problem.scale),
            "offset": problem.offset,
        }

    def predict(self, state: Arrays, features: Features) -> Array:
        points = np.dot(features.matrix.astype(np.float64), state["metric"])
        centres, blocks = state["centres"].astype(np.float64), []
        for first in range(0, len(points), 64):  # small enough to stay in the cache
            kernel = _distances(points[first : first + 64], centres)
            blocks.append(
                np.exp(np.negative(kernel, out=kernel), out=kernel) @ state["coefficients"]
            )
        estimates = state["offset"] + np.concatenate(blocks)
        if estimates.shape[1] == 1:
            return estimates
        chances = np.logaddexp(0, (estimates - SOFTNESS) / SOFTNESS) + 1e-9
        return chances / chances.sum(axis=1, keepdims=True)


def _distances(points: Array, centres: Array) -> Array:
    squares = (-2 * points) @ centres.T
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", centres, centres)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _relearned(metric: Array, centres: Array, distances: Array, coefficients: Array) -> Array:
    """The square root of the mean outer product of the rule's gradients at the first centres."""
    factors = np.where(distances > 1e-3, np.exp(-distances) / np.maximum(distances, 1e-3), 0)
    outer = np.zeros_like(metric, np.float64)
    for column in coefficients.T[: 1 if coefficients.shape[1] == 2 else 12]:
        gradients = factors @ (column[:, None] * centres)
        gradients = (gradients - (factors @ column)[:, None] * centres[:GRADIENT_ROWS]) @ metric.T
        outer += gradients.T @ gradients
    sizes, directions = np.linalg.eigh(outer)
    if sizes.max() <= 0:
        return metric
    return (directions * np.sqrt(np.maximum(sizes / sizes.max(), 1e-6))).astype(np.float32)
