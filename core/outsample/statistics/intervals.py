"""How far a loss that was measured on a sample may be off."""

import numpy as np

from outsample.api import Array, GroupedLoss

RESAMPLES = 2000
FEWEST_TO_RESAMPLE = 5
FEW = 50
WIDEST = 3  # times Student's quantile; a resample of near-equal units has almost no spread


def interval(losses: GroupedLoss, alike: GroupedLoss) -> tuple[float, float]:
    """A 95% interval for the mean, by the studentised bootstrap, which allows for skewed losses.

    A small sample often lacks the tail that makes them skewed. `alike`, a larger sample of losses
    of the same sort, lends its shape; and where units are few, its spread too.
    """
    from scipy.special import stdtrit

    count, mean, error = len(losses.values), losses.mean, losses.error
    low = high = student = float(stdtrit(max(1, count - 1), 0.975))
    if count >= FEWEST_TO_RESAMPLE and error > 0:
        below, above = _pivots(losses, count)
        if len(alike.values) > count and alike.error > 0:
            below = min(below, _pivots(alike, count)[0])
        low, high = np.clip([above, -below], 0.8 * low, WIDEST * high)
    rise = high * error
    if count < FEW and len(alike.values) > count:
        rise = max(rise, student * alike.error * (len(alike.values) / count) ** 0.5)
    return mean - low * error, mean + rise


def _pivots(losses: GroupedLoss, count: int) -> Array:
    """By how many of their own standard errors 95% of samples of `count` units miss the mean."""
    drawn = np.random.default_rng(0).integers(len(losses.values), size=(RESAMPLES, count))
    values, shares = losses.values[drawn], losses.weights[drawn]
    shares = shares / shares.sum(axis=1, keepdims=True)
    means = np.sum(shares * values, axis=1)
    errors = np.linalg.norm(shares * (values - means[:, None]), axis=1)
    errors = np.maximum(errors * (count / (count - 1)) ** 0.5, 1e-9 * losses.error)
    return np.quantile((means - losses.mean) / errors, [0.025, 0.975])
