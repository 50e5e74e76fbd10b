"""A plain Python function as the loss."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from outsample.api import Array, Link, Loss, Truth
from outsample.errors import InputError

CONVENTION = (
    "It is called as f(y_true, y_pred), and returns each row's loss or one number. For classes, "
    "y_true holds positions in classes_ and y_pred is (rows, classes) probabilities; for two "
    "classes, y_true is 1 for the positive class and y_pred is its probability."
)


def function_loss(function: Callable[..., Any], judges: str, truth: Truth) -> Loss:
    """Wrap `function`, after trying it on `truth`, as a loss that bears its name."""
    label = getattr(function, "__name__", type(function).__name__).strip("<>")

    def call(predictions: Array, truth: Truth, **options: Array) -> Array:
        if predictions.ndim > 2:
            return np.stack([call(member, truth, **options) for member in predictions])
        if len(truth.labels) > 2:
            arguments = truth.values.argmax(axis=1), predictions
        else:
            column = -1 if truth.positive is None else truth.positive
            actual = truth.values[:, column]
            arguments = actual.astype(int) if truth.labels else actual, predictions[:, column]
        return np.asarray(function(*arguments, **options), dtype=np.float64)

    class FunctionLoss(Loss):
        name = label
        outcome = judges
        link = Link.LOGIT if truth.labels else Link.IDENTITY

    class OfRows(FunctionLoss):
        def values(self, predictions: Array, truth: Truth) -> Array:
            return call(predictions, truth)

    class OfSet(FunctionLoss):
        def risk(self, predictions: Array, truth: Truth) -> Array:
            if np.ptp(truth.weights) == 0:
                return call(predictions, truth)
            return call(predictions, truth, sample_weight=truth.weights)

    constant = np.tile(truth.values.mean(axis=0, dtype=np.float64), (len(truth), 1))
    try:
        tried = call(constant, truth)
    except Exception as error:
        raise InputError(f'The loss "{label}" raised {error!r}. {CONVENTION}') from error
    if tried.shape not in ((), (len(truth),)) or not np.isfinite(tried).all():
        raise InputError(f'The loss "{label}" gave {tried!r}. {CONVENTION}')
    if tried.ndim:
        return OfRows()
    if np.ptp(truth.weights) and "sample_weight" not in signature(function).parameters:
        raise InputError(
            f'The loss "{label}" cannot weigh rows. Return the loss of each row, or take '
            "`sample_weight`."
        )
    return OfSet()
