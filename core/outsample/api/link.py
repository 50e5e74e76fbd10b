"""Links, which turn a rule's raw scores into predictions."""

from enum import StrEnum

import numpy as np

from outsample.api.arrays import Array, namespace

LARGEST_SCORE = 60.0  # its exponential still fits float32
TINY = 1e-15


class Link(StrEnum):
    """Scores are (..., rows, outputs). Under LOGIT, two classes share one score, the second's.

    >>> Link.LOGIT.predictions(np.zeros((1, 1))).tolist()
    [[0.5, 0.5]]
    """

    IDENTITY = "identity"
    LOG = "log"
    LOGIT = "logit"

    def predictions(self, scores: Array) -> Array:
        if self is Link.IDENTITY:
            return scores
        xp = namespace(scores)
        if self is Link.LOGIT and scores.shape[-1] > 1:
            odds = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
            return odds / xp.sum(odds, axis=-1, keepdims=True)
        odds = xp.exp(xp.clip(scores, -LARGEST_SCORE, LARGEST_SCORE))
        if self is Link.LOG:
            return odds
        first = 1 / (1 + odds)
        return xp.concat([first, odds * first], axis=-1)

    def scores(self, predictions: Array) -> Array:
        """The inverse of `predictions`, on NumPy arrays."""
        if self is Link.IDENTITY:
            return predictions
        logs = np.log(np.maximum(predictions, TINY))
        if self is Link.LOGIT and logs.shape[-1] == 2:
            return logs[..., 1:] - logs[..., :1]
        return logs
