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


def mean_interval(
    values: Array, weights: Array, units: Array, spread: float = 0.0
) -> tuple[float, float] | None:
    """A 95% interval for a weighted mean: Wilson's for a share, and else Student's.

    Student's takes the values' standard deviation to be at least `spread`.

    >>> np.round(mean_interval(np.zeros(20), np.ones(20), np.arange(20)), 2).tolist()
    [0.0, 0.18]
    """
    from scipy.special import stdtrit

    grouped = GroupedLoss.of_rows(values, weights, units)
    if len(grouped.values) < 2:
        return None
    mean, error, reach = grouped.mean, grouped.error, stdtrit(len(grouped.values) - 1, 0.975)
    if not np.isin(values, (0, 1)).all():
        error = max(error, spread / len(values) ** 0.5)
        return mean - reach * error, mean + reach * error
    # As many independent rows would give this error. With no spread, each unit counts as one.
    sizes = np.bincount(np.unique(units, return_inverse=True)[1], weights)
    count = mean * (1 - mean) / error**2 if error > 1e-12 else sizes.sum() ** 2 / (sizes @ sizes)
    added = reach**2 / min(count, len(values))
    half = np.sqrt(added * mean * (1 - mean) + added**2 / 4)
    low, high = (np.array([-half, half]) + mean + added / 2) / (1 + added)
    return float(np.clip(low, 0, mean)), float(np.clip(high, mean, 1))
