"""Which of two models has the lower loss on the same rows, and how sure that is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from outsample.api import Array, GroupedLoss, Loss, Truth

CONFIDENCE = 0.95
RESAMPLES = 200


@dataclass(frozen=True)
class PairedComparison:
    first_loss: float
    second_loss: float
    interval: tuple[float, float]
    """For the first's loss less the second's. Each end is a one-sided 95% bound."""


def paired_comparison(
    loss: Loss, first: Array, second: Array, truth: Truth, units: Array
) -> PairedComparison:
    """Compare two models' predictions. Rows that are not independent share a label in `units`.

    A single unit gives an interval without ends.
    """
    from scipy.special import stdtrit

    losses = float(loss.risk(first, truth)), float(loss.risk(second, truth))
    if loss.per_row:
        difference = GroupedLoss.of(loss, first, truth, units) - GroupedLoss.of(
            loss, second, truth, units
        )
        count = len(difference.values)
        # Not `difference.error`, which is too small where a few units differ in size: in
        # simulations with 5 such groups, it doubled the false alarms from 5% to 10%.
        resampled = [
            np.average(difference.values, weights=difference.weights * times)
            for times in _draws(count)
        ]
    else:
        # Not the jackknife of `GroupedLoss`, which cost AUC 2.5 points of power in 5 or 10 groups.
        distinct, unit = np.unique(units, return_inverse=True)
        count = len(distinct)
        truths = (replace(truth, weights=truth.weights * times[unit]) for times in _draws(count))
        resampled = [loss.risk(first, each) - loss.risk(second, each) for each in truths]
    margin = np.inf
    if count > 1:  # Student's t, because percentiles of a few units give too narrow an interval
        error = np.std(resampled) * np.sqrt(count / (count - 1))
        margin = float(error * stdtrit(count - 1, CONFIDENCE))
    mean = losses[0] - losses[1]
    return PairedComparison(*losses, (mean - margin, mean + margin))


def _draws(count: int) -> Iterator[Array]:
    """For each resample of the bootstrap, how many times it holds each unit."""
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(random.integers(count, size=count), minlength=count)
