"""For a category, or several crossed: how many other rows share it, and their mean target."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from outsample.api.arrays import Array, Arrays
from outsample.api.derived import means
from outsample.api.encoder import Features
from outsample.api.hypothesis import Shape
from outsample.api.problem import Problem

INNER_FOLDS = 10
PRIOR_ROWS = 3.0
MOST_CROSSED = 12  # columns
FEW_VALUES = 32  # with no more, a number is crossed as a category is
MIX = np.uint64(0x9E3779B97F4A7C15)  # the multiplier of Fibonacci hashing


def combinations(shape: Shape) -> int:
    """About how many crosses there are to choose from."""
    few = sum(1 < count <= FEW_VALUES for count in shape.distinct)
    columns = max(few, shape.columns.get("category", 0))
    return sum(math.comb(min(columns, MOST_CROSSED), size) for size in (2, 3))


def most_useful(features: Features, importance: Array, count: int) -> list[tuple[int, ...]]:
    """The pairs with the greatest product of importances, and then such triples."""
    sample = features.matrix[:: 1 + len(features.matrix) // 2000]
    ranked = np.argsort(-importance, kind="stable")[: 3 * MOST_CROSSED if count else 0].tolist()
    columns = [
        at
        for at in ranked
        if features.levels[at] or 1 < len(np.unique(sample[:, at])) <= FEW_VALUES
        if not features.increasing[at]
    ][:MOST_CROSSED]
    crossed = [each for size in (2, 3) for each in itertools.combinations(columns, size)]
    return sorted(crossed, key=lambda each: (len(each), -importance[list(each)].prod()))[:count]


def learn(
    problem: Problem,
    features: Features,
    name: str,
    crossed: Sequence[Sequence[int]],
    random: np.random.Generator,
) -> tuple[Arrays, list[Array]]:
    """Each block has the count first. The state is kept under the `name`."""
    if not crossed:
        return {}, []
    # Shorter ones are filled up with their last column.
    state = {name: np.array([[*each, each[-1], each[-1]][:3] for each in crossed], np.int64)}
    terms, blocks = means.terms(problem), []
    inner = random.integers(INNER_FOLDS, size=len(terms))
    for number, keys in enumerate(_keys(features, state[name])):
        known, codes = np.unique(keys, return_inverse=True)
        sums, others = means.cross_fitted(codes, len(known), terms, inner, INNER_FOLDS)
        # Rows are counted without their weights, which may tell a row's own class. No target is in
        # a count then, so it need leave out only the row itself.
        sizes = np.bincount(codes)
        state[f"{name}.keys{number}"] = known
        state[f"{name}.values{number}"] = _values(sizes, sums)
        blocks.append(_values(sizes[codes] - 1, others))
    return state, blocks


def derive(state: Arrays, name: str, features: Features) -> list[Array]:
    blocks = []
    for number, keys in enumerate(_keys(features, state[name]) if name in state else ()):
        known, values = state[f"{name}.keys{number}"], state[f"{name}.values{number}"]
        place = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        blocks.append(values[place] * (known[place] == keys)[:, None])
    return blocks


def sources(state: Arrays, name: str, skip: int = 0) -> list[set[int]]:
    """Less the first `skip` features of each block."""
    return [
        set(columns.tolist())
        for number, columns in enumerate(state.get(name, ()))
        for _ in range(skip, state[f"{name}.values{number}"].shape[1])
    ]


def _values(sizes: Array, sums: Array) -> Array:
    # Rounded, since taking a fold's sum from the total leaves a trace of that fold.
    return np.column_stack([sizes.astype(np.float32), means.shrunk(sums.round(6), PRIOR_ROWS)])


def _keys(features: Features, crossed: Array) -> Array:
    """(combinations, rows): a 64-bit hash of each row's values in those columns."""
    used, places = np.unique(crossed, return_inverse=True)
    values = features.matrix.T[used] + np.float32(0)  # which makes one zero of both
    values[np.isnan(values)] = np.nan  # and one NaN of all
    bits, keys = values.view(np.uint32), np.zeros((len(crossed), values.shape[1]), np.uint64)
    for place in places.reshape(crossed.shape).T:
        keys += bits[place]
        keys *= MIX
        keys ^= keys >> np.uint64(32)
    return keys
