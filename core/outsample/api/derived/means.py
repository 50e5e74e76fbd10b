"""The mean target of a category's other rows."""

import numpy as np

from outsample.api.arrays import Array, Arrays
from outsample.api.encoder import Features
from outsample.api.problem import Problem

INNER_FOLDS = 5
PRIOR_ROWS = 10.0
MOST_OUTPUTS = 4  # classes whose frequency is encoded


def width(classes: int) -> int:
    """For one category."""
    return min(classes, MOST_OUTPUTS) if classes > 2 else 1


def terms(problem: Problem) -> Array:
    """What each training row adds to a level's sums: its centred targets, and last its weight."""
    truth = problem.train.truth
    commonest = np.argsort(-problem.constant)[: 1 if problem.classes == 2 else MOST_OUTPUTS]
    weights = truth.weights / truth.weights.mean()
    centred = truth.values[:, commonest] - np.average(truth.values, 0, weights)[commonest]
    return np.column_stack([centred / (centred.std() or 1), np.ones(len(truth))]) * weights[:, None]


def cross_fitted(
    codes: Array, levels: int, terms: Array, inner: Array, folds: int
) -> tuple[Array, Array]:
    """Each level's sums; and for each row, those of its level outside its own `inner` fold."""
    cell = inner * levels + codes
    by_fold = np.column_stack([np.bincount(cell, each, folds * levels) for each in terms.T])
    sums = by_fold.reshape(folds, levels, -1).sum(axis=0)
    return sums, sums[codes] - by_fold[cell]


def shrunk(sums: Array, prior_rows: float) -> Array:
    return (sums[:, :-1] / (sums[:, -1:] + prior_rows)).astype(np.float32)


def learn(
    problem: Problem, features: Features, chosen: Array, random: np.random.Generator
) -> tuple[Arrays, list[Array]]:
    state, blocks = {"encoded": np.flatnonzero(chosen)}, []
    if chosen.any():
        added, inner = terms(problem), random.integers(INNER_FOLDS, size=len(features.matrix))
    for at in state["encoded"]:
        levels = features.levels[at] + 1
        codes = _codes(features.matrix[:, at]) % levels
        sums, others = cross_fitted(codes, levels, added, inner, INNER_FOLDS)
        state[f"means{at}"] = shrunk(sums, PRIOR_ROWS)
        blocks.append(shrunk(others, PRIOR_ROWS))
    return state, blocks


def derive(state: Arrays, features: Features) -> list[Array]:
    return [state[f"means{at}"][_codes(features.matrix[:, at])] for at in state["encoded"]]


def sources(state: Arrays) -> list[set[int]]:
    return [{int(at)} for at in state["encoded"] for _ in range(state[f"means{at}"].shape[1])]


def _codes(column: Array) -> Array:
    return np.where(np.isnan(column), -1, column).astype(np.int64)
