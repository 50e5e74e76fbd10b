"""A loss summed up by independent units, from which its uncertainty follows."""

from dataclasses import dataclass

import numpy as np

from outsample.api.arrays import Array
from outsample.api.loss import Loss
from outsample.api.truth import Truth

MOST_POOLS = 500  # more units than this are pooled at random, which costs no precision
MOST_DELETIONS = 40
DELETED_ROWS = 1_000_000


@dataclass(frozen=True)
class GroupedLoss:
    """The loss in each unit: a row, a group or a block of time.

    Subtract two that are of the same rows and units for a paired comparison.

    >>> losses = GroupedLoss(np.array([1.0, 2.0, 3.0]), np.ones(3))
    >>> losses.mean, round(losses.error, 3), round(losses.chance(), 3)
    (2.0, 0.577, 0.037)
    """

    values: Array
    weights: Array

    @staticmethod
    def of(loss: Loss, predictions: Array, truth: Truth, units: Array) -> "GroupedLoss":
        """`units` has one label for each row. A loss of the whole set is split by the jackknife."""
        if loss.per_row:
            return GroupedLoss.of_rows(loss.values(predictions, truth), truth.weights, units)
        pool = pooled(units, int(np.clip(DELETED_ROWS // len(truth), 10, MOST_DELETIONS)))
        weights = np.bincount(pool, truth.weights)
        whole = float(loss.risk(predictions, truth))
        if len(weights) == 1:
            return GroupedLoss(np.array([whole]), weights)
        others = (np.flatnonzero(pool != one) for one in range(len(weights)))
        without = np.array([float(loss.risk(predictions[r], truth.take(r))) for r in others])
        pulls = (whole - without) * (weights.sum() - weights) / weights
        return GroupedLoss(whole + pulls - np.average(pulls, weights=weights), weights)

    @staticmethod
    def of_rows(values: Array, weights: Array, units: Array) -> "GroupedLoss":
        """From any value for each row."""
        totals = np.bincount(pool := pooled(units), weights)
        return GroupedLoss(np.bincount(pool, values * weights) / totals, totals)

    def __sub__(self, other: "GroupedLoss") -> "GroupedLoss":
        return GroupedLoss(self.values - other.values, self.weights)

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @property
    def error(self) -> float:
        """The standard error of the mean."""
        if (count := len(self.values)) < 2:
            return np.inf
        pulls = self.weights * (self.values - self.mean) / self.weights.sum()
        return float(np.sqrt(pulls @ pulls * count / (count - 1)))

    def chance(self, above: float = 0.0) -> float:
        """How often luck gives a mean this high where the true one is `above`: a p-value."""
        from scipy.special import stdtr

        score = (self.mean - above) / max(self.error, 1e-300)
        return float(stdtr(max(1, len(self.values) - 1), -score))


def pooled(units: Array, most: int = MOST_POOLS) -> Array:
    distinct, unit = np.unique(units, return_inverse=True)
    if len(distinct) <= most:
        return unit
    return (np.random.default_rng(0).permutation(len(distinct)) % most)[unit]
