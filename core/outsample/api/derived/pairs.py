"""Products, ratios and differences of two numbers."""

import numpy as np

from outsample.api.arrays import Array, Arrays
from outsample.api.encoder import Features

OPERATIONS = (np.multiply, np.divide, np.subtract)


def learn(features: Features, count: int, random: np.random.Generator) -> Arrays:
    recipes = np.zeros((0, 3), np.int64)
    if not count:
        return {"recipes": recipes}
    matrix = features.matrix
    varied = [len(np.unique(column)) > 6 for column in matrix[:: 1 + len(matrix) // 1000].T]
    if len(numbers := np.flatnonzero((features.levels == 0) & varied & ~features.increasing)) > 1:
        operands = np.sort(random.choice(numbers, (2 * count, 2)), axis=1)
        drawn = np.column_stack([random.integers(len(OPERATIONS), size=2 * count), operands])
        recipes = random.permutation(np.unique(drawn[drawn[:, 1] != drawn[:, 2]], axis=0))[:count]
    return {"recipes": recipes}


def derive(state: Arrays, features: Features) -> list[Array]:
    recipes, blocks = state["recipes"], []
    for code, operation in enumerate(OPERATIONS if len(recipes) else ()):
        _, first, second = recipes[recipes[:, 0] == code].T
        with np.errstate(all="ignore"):
            block = operation(features.matrix[:, first], features.matrix[:, second])
        blocks.append(np.clip(block, -1e30, 1e30, out=block))
    return blocks


def sources(state: Arrays) -> list[set[int]]:
    return [set(pair) for _, *pair in sorted(state["recipes"].tolist(), key=lambda each: each[0])]
