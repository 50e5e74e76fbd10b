"""Takes some rows where all would cost too much."""

import numpy as np

from outsample.api import Array


def draw(rows: Array, most: int | None, seed: int = 0) -> Array:
    """At most `most` of these positions, chosen at random, in order."""
    if most is None or len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
