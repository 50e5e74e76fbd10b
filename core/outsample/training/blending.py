"""Weighs out-of-fold predictions by the user's loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from outsample.api import Array, Loss, Truth

STEPS = 25
NEGLIGIBLE = 3e-4  # the share of the loss that may be given up for a model with fewer members
TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Scorer:
    """The user's loss of predictions for `truth`."""

    loss: Loss
    truth: Truth

    def __call__(self, predictions: Array) -> float:
        risk = float(self.loss.risk(predictions, self.truth))
        if self.loss.differentiable or not self.truth.labels:
            return risk
        # Counts of mistakes tie often; prefer the probabilities that are nearer the truth.
        return risk + TIE_BREAK * float(np.mean((predictions - self.truth.values) ** 2))


def mix(predictions: Sequence[Array], weights: Array) -> Array:
    return sum(w * p for w, p in zip(weights, predictions, strict=True) if w) / np.sum(weights)


def greedy_weights(predictions: Sequence[Array], risk: Callable[[Array], float]) -> Array:
    """Add, with replacement, whichever candidate helps most, and keep the best blend met."""

    def risks(total: Array, step: int, candidates: Array) -> Array:
        return np.array([risk((total + predictions[each]) / step) for each in candidates])

    return greedy(predictions, risks, STEPS if len(predictions) > 1 else 1)


def greedy(
    predictions: Sequence[Array] | Array,
    risks: Callable[[Array, int, Array], Array],
    steps: int,
    shortlist: int | None = None,
) -> Array:
    """`risks(total, step, candidates)` judges each candidate as the step's addition to the total.

    After two steps, only a `shortlist` of those that helped most go on.
    """
    counts, total = np.zeros(len(predictions)), np.zeros_like(predictions[0])
    candidates, best, best_risk = np.arange(len(predictions)), counts, np.inf
    for step in range(1, steps + 1):
        each = risks(total, step, candidates)
        chosen = candidates[place := np.argmin(each)]
        counts[chosen] += 1
        total += predictions[chosen]
        if step == 1 or each[place] < best_risk:
            best, best_risk = counts / step, each[place]
        if step == 2:
            candidates = np.union1d(np.argsort(each)[:shortlist], np.flatnonzero(counts))
    return best


def thinned(
    predictions: Sequence[Array],
    weights: Array,
    risk: Callable[[Array], float],
    tolerance: float = NEGLIGIBLE,
) -> Array:
    """Drop members, lightest first, while the loss stays within `tolerance` of the full blend's."""
    full = risk(mix(predictions, weights))
    for member in np.argsort(weights, kind="stable")[:-1]:
        fewer = np.where(np.arange(len(weights)) == member, 0.0, weights)
        if weights[member] and risk(mix(predictions, fewer)) <= full + tolerance * abs(full):
            weights = fewer
    return weights / weights.sum()
