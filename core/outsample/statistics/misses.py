"""How badly each row was predicted."""

import numpy as np

from outsample.api import Array, Loss, Truth


def squared_misses(predictions: Array, truth: Truth) -> Array:
    return np.sum((predictions - truth.values) ** 2, axis=1)


def row_misses(loss: Loss, predictions: Array, truth: Truth) -> Array:
    """To rank rows by. The squared error breaks ties, and stands in for a loss of the whole set."""
    squares = squared_misses(predictions, truth)
    return loss.values(predictions, truth) + 1e-9 * squares if loss.per_row else squares
