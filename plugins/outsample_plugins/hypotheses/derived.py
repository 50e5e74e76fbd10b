"""Features that trees find hard to build for themselves. They are learned inside the fold."""

import numpy as np

from outsample.api import Array, Arrays, Features, Problem

INNER_FOLDS = 5
PRIOR_ROWS = 10.0
MOST_OUTPUTS = 4  # classes whose frequency is encoded
OPERATIONS = (np.multiply, np.divide, np.subtract)


def learn(problem: Problem, pairs: int, target_means: bool) -> tuple[Arrays, Features]:
    """The state for `derive`, and the training rows, whose means never use a row's own target."""
    features, truth = problem.train.features, problem.train.truth
    matrix, random = features.matrix, np.random.default_rng(problem.seed)
    varied = [len(np.unique(column)) > 6 for column in matrix[:: 1 + len(matrix) // 1000].T]
    numbers = np.flatnonzero((features.levels == 0) & varied)
    recipes = np.zeros((0, 3), np.int64)
    if len(numbers) > 1 and pairs:
        operands = np.sort(random.choice(numbers, (2 * pairs, 2)), axis=1)
        drawn = np.column_stack([random.integers(len(OPERATIONS), size=2 * pairs), operands])
        recipes = random.permutation(np.unique(drawn[drawn[:, 1] != drawn[:, 2]], axis=0))[:pairs]
    encoded = np.flatnonzero((features.levels > 2) & target_means)
    state = {"recipes": recipes, "encoded": encoded}

    commonest = np.argsort(-problem.constant)[: 1 if problem.classes == 2 else MOST_OUTPUTS]
    weights = truth.weights / truth.weights.mean()
    centred = truth.values[:, commonest] - np.average(truth.values, 0, weights)[commonest]
    tallies = np.column_stack([centred / (centred.std() or 1), np.ones(len(truth))])
    inner, means = random.integers(INNER_FOLDS, size=len(truth)), []
    for column in encoded:
        codes = _codes(matrix[:, column])
        sums = np.zeros((INNER_FOLDS, features.levels[column] + 1, tallies.shape[1]))
        np.add.at(sums, (inner, codes), tallies * weights[:, None])
        state[f"means{column}"] = _shrunk(sums.sum(axis=0))
        means.append(_shrunk(sums.sum(axis=0) - sums)[inner, codes])
    return state, _assembled(state, features, means)


def derive(state: Arrays, features: Features) -> Features:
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
