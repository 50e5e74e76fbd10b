"""Describes clusters as bell-shaped clouds, by which any partition is judged on new rows."""

import math
from enum import IntEnum

import numpy as np

from outsample.api import Array, Arrays

MOST_DIMENSIONS = 30  # more columns are replaced by their main directions
MOST_ROWS = 10_000
TAILS = 12  # degrees of freedom: under a Gaussian, one far row would decide the number of clusters
LEAST_VARIANCE = 1e-6


class Output(IntEnum):
    """The columns of a prediction."""

    CLUSTER = 0
    PROBABILITY = 1
    CLUSTERS = 2
    SHARE = 3
    """Of the training rows, in this cluster."""
    NEGATIVE_LOG_DENSITY = 4
    """The negative log density of the row within its cluster."""
    SQUARED_DISTANCE = 5


def space_of(matrix: Array) -> Arrays:
    """How to standardise rows, and how coarsely each column is rounded."""
    matrix = matrix[:: 1 + len(matrix) // MOST_ROWS].astype(np.float64)
    known = [c[~np.isnan(c)] if not np.isnan(c).all() else np.zeros(1) for c in matrix.T]
    scale = np.array([column.std() or 1.0 for column in known])
    gaps = [np.diff(np.unique(column)) for column in known]
    space = {
        "centre": np.array([column.mean() for column in known]),
        "scale": scale,
        "grain": np.array([np.median(gap) if len(gap) else 1.0 for gap in gaps]) / scale,
    }
    if matrix.shape[1] <= MOST_DIMENSIONS:
        return space
    from sklearn.utils.extmath import randomized_svd

    axes = randomized_svd(np.nan_to_num(placed(space, matrix)), MOST_DIMENSIONS, random_state=0)[
        2
    ].T
    return space | {"axes": axes, "grain": np.sqrt(space["grain"] ** 2 @ axes**2)}


def placed(space: Arrays, matrix: Array) -> Array:
    points = np.clip((matrix - space["centre"]) / space["scale"], -1e6, 1e6)
    return np.nan_to_num(points) @ space["axes"] if "axes" in space else points


def whole(points: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Positions, and their rows with no gap. Filling gaps with one value would make a cluster."""
    complete = ~np.isnan(points).any(axis=1)
    rows = np.flatnonzero(complete) if complete.mean() >= 0.5 else np.arange(len(points))
    rows = random.choice(rows, MOST_ROWS, replace=False) if len(rows) > MOST_ROWS else rows
    points = points[rows]
    for column in points.T:
        gaps = np.isnan(column)
        column[gaps] = 0 if gaps.all() else random.choice(column[~gaps], gaps.sum())
    return rows, points


def unrounded(space: Arrays, points: Array, random: np.random.Generator) -> Array:
    """Or each value of a count or a flag would be a cluster of its own."""
    return points + space["grain"] * random.uniform(-0.5, 0.5, points.shape)


def described(space: Arrays, points: Array, memberships: Array) -> Arrays:
    """From (rows, clusters) weights. The largest cluster comes first, and empty ones are gone."""
    sizes = memberships.sum(axis=0)
    order = np.argsort(-sizes, kind="stable")[: max(1, np.count_nonzero(sizes >= 0.5))]
    memberships, sizes, width = memberships[:, order], sizes[order], points.shape[1]
    means = memberships.T @ points / sizes[:, None]
    pairs = zip(memberships.T, means, strict=True)
    scatters = np.stack([(share * (points - mean).T) @ (points - mean) for share, mean in pairs])
    total, lent = scatters.sum(axis=0) / sizes.sum(), width + 2
    pooled = (sizes.sum() * total + lent * np.diag(np.diag(total))) / (sizes.sum() + lent)
    spreads = (scatters + lent * pooled) / (sizes + lent)[:, None, None]
    spreads += np.diag(space["grain"] ** 2 / 12 + LEAST_VARIANCE)
    return space | {"shares": sizes / sizes.sum(), "means": means, "spreads": spreads}


def assigned(clouds: Arrays, matrix: Array, nearest: bool) -> Array:
    """Each row goes to the `nearest` centre, or else to the likeliest cluster. See `Output`."""
    points, shares = placed(clouds, matrix), clouds["shares"]
    surprises, distances = np.zeros((2, len(points), len(shares)))
    patterns, pattern_of = np.unique(np.packbits(np.isnan(points), 1), axis=0, return_inverse=True)
    for pattern in range(len(patterns)):
        rows = np.flatnonzero(pattern_of == pattern)
        if (seen := ~np.isnan(points[rows[0]])).any():
            surprises[rows], distances[rows] = _within(clouds, points[rows][:, seen], seen)
    costs = surprises - np.log(shares)
    odds = np.exp(costs.min(axis=1, keepdims=True) - costs)
    cluster = (distances if nearest else costs).argmin(axis=1)
    at = np.arange(len(points)), cluster
    units = ~np.isnan(matrix) @ np.log(clouds["scale"])  # so that any two models compare
    sure, count = odds[at] / odds.sum(axis=1), np.full(len(points), len(shares))
    return np.stack(
        [cluster, sure, count, shares[cluster], surprises[at] + units, distances[at]], 1
    )


def _within(clouds: Arrays, points: Array, seen: Array) -> tuple[Array, Array]:
    """Under Student's t, averaged over the values that would round to each row."""
    width, rounding = points.shape[1], clouds["grain"][seen] ** 2 / 12
    constant = math.lgamma(TAILS / 2) - math.lgamma((TAILS + width) / 2)
    constant += width / 2 * math.log(math.pi * (TAILS - 2))
    surprises, distances = [], []
    for mean, spread in zip(clouds["means"], clouds["spreads"], strict=True):
        offsets, spread = points - mean[seen], spread[np.ix_(seen, seen)]
        inverse = np.linalg.inv(spread)
        far = np.sum(offsets @ inverse * offsets, axis=1) + rounding @ np.diag(inverse)
        volume = np.linalg.slogdet(spread)[1] / 2
        surprises.append(constant + volume + (TAILS + width) / 2 * np.log1p(far / (TAILS - 2)))
        distances.append(np.sum(offsets**2, axis=1))
    return np.transpose(surprises), np.transpose(distances)
