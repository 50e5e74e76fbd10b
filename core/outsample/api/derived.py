"""Features that trees find hard to build for themselves. They are learned inside the fold."""

import numpy as np

from outsample.api.arrays import Array, Arrays
from outsample.api.encoder import Features
from outsample.api.hypothesis import Shape
from outsample.api.problem import Problem

MOST_FEATURES = 300
MOST_LEVELS = 250  # of a category that trees split on directly; more are always replaced by means
INNER_FOLDS = 5
PRIOR_ROWS = 10.0
MOST_OUTPUTS = 4  # classes whose frequency is encoded
OPERATIONS = (np.multiply, np.divide, np.subtract)


def learn(problem: Problem, pairs: int, target_encoding: bool) -> tuple[Arrays, Features]:
    """The state for `derive`, and the training rows, whose means never use a row's own target."""
    kept, truth = _screened(problem), problem.train.truth
    features = _columns(problem.train.features, kept)
    matrix, random = features.matrix, np.random.default_rng(problem.seed)
    varied = [len(np.unique(column)) > 6 for column in matrix[:: 1 + len(matrix) // 1000].T]
    numbers = np.flatnonzero((features.levels == 0) & varied)
    recipes = np.zeros((0, 3), np.int64)
    if len(numbers) > 1 and pairs:
        operands = np.sort(random.choice(numbers, (2 * pairs, 2)), axis=1)
        drawn = np.column_stack([random.integers(len(OPERATIONS), size=2 * pairs), operands])
        recipes = random.permutation(np.unique(drawn[drawn[:, 1] != drawn[:, 2]], axis=0))[:pairs]
    encoded = np.flatnonzero(features.levels > (2 if target_encoding else MOST_LEVELS))
    state = {"kept": kept, "recipes": recipes, "encoded": encoded}

    commonest = np.argsort(-problem.constant)[: 1 if problem.classes == 2 else MOST_OUTPUTS]
    weights = truth.weights / truth.weights.mean()
    centred = truth.values[:, commonest] - np.average(truth.values, 0, weights)[commonest]
    terms = np.column_stack([centred / (centred.std() or 1), np.ones(len(truth))])
    inner, means = random.integers(INNER_FOLDS, size=len(truth)), []
    for column in encoded:
        codes = _codes(matrix[:, column])
        sums = np.zeros((INNER_FOLDS, features.levels[column] + 1, terms.shape[1]))
        np.add.at(sums, (inner, codes), terms * weights[:, None])
        state[f"means{column}"] = _shrunk(sums.sum(axis=0))
        means.append(_shrunk(sums.sum(axis=0) - sums)[inner, codes])
    return state, _assembled(state, features, means)


def width(shape: Shape) -> int:
    """About how many features are left after screening."""
    return shape.width if shape.width <= 2 * MOST_FEATURES else MOST_FEATURES


def _screened(problem: Problem) -> Array:
    """Of very many features, those whose value or distance from the mean goes with the target."""
    features = problem.train.features
    if len(features.levels) <= 2 * MOST_FEATURES:
        return np.arange(len(features.levels))
    sample = problem.train.take(slice(None, None, 1 + len(features.matrix) // 5000))
    target = (sample.truth.values - sample.truth.values.mean(axis=0)).astype(np.float32)

    def strength(block: Array) -> Array:
        block = block - block.mean(axis=0)
        return np.linalg.norm(target.T @ block, axis=0) / (np.linalg.norm(block, axis=0) + 1e-20)

    values = np.clip(np.nan_to_num(sample.features.matrix), -1e15, 1e15)
    scores = np.maximum(strength(values), strength(np.abs(values - values.mean(axis=0))))
    scores[features.levels > 2] = np.inf  # a code's size says little about its worth
    return np.sort(np.argsort(-scores, kind="stable")[:MOST_FEATURES])


def _columns(features: Features, kept: Array) -> Features:
    if len(kept) == len(features.levels):
        return features
    return Features(features.matrix[:, kept], features.levels[kept])


def derive(state: Arrays, features: Features) -> Features:
    features = _columns(features, state["kept"])
    means = [state[f"means{c}"][_codes(features.matrix[:, c])] for c in state["encoded"]]
    return _assembled(state, features, means)


def _assembled(state: Arrays, features: Features, means: list[Array]) -> Features:
    """Where a category has its means, its code is left as a quantity: its rank by frequency."""
    levels, recipes = features.levels.copy(), state["recipes"]
    levels[state["encoded"]] = 0
    blocks = [Features(features.matrix, levels), *(Features(block) for block in means)]
    for code, operation in enumerate(OPERATIONS if len(recipes) else ()):
        _, first, second = recipes[recipes[:, 0] == code].T
        with np.errstate(all="ignore"):
            block = operation(features.matrix[:, first], features.matrix[:, second])
        blocks.append(Features(np.clip(block, -1e30, 1e30)))
    return Features.joined(blocks)


def _codes(column: Array) -> Array:
    return np.where(np.isnan(column), -1, column).astype(np.int64)


def _shrunk(sums: Array) -> Array:
    return (sums[..., :-1] / (sums[..., -1:] + PRIOR_ROWS)).astype(np.float32)
