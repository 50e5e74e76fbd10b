"""A plain Python function as the loss."""

import math
from collections.abc import Callable, Collection
from inspect import signature
from typing import Any

import numpy as np
from pydantic import ConfigDict

from outsample.api import Array, Link, Loss, Truth
from outsample.errors import InputError
from outsample.registry import Registry

TINY = 1e-12
SMOOTHING = 1e-6
CONVENTION = (
    "It is called as f(y_true, y_pred), and returns each row's loss or one number. For classes, "
    "y_true holds positions in classes_ and y_pred is (rows, classes) probabilities; for two "
    "classes, y_true is 1 for the positive class and y_pred is its probability."
)


def function_loss(
    function: Callable[..., Any], judges: str, truth: Truth, registry: Registry
) -> Loss:
    """Wrap `function`, after trying it on `truth`, as a loss that bears its name."""
    label = getattr(function, "__name__", type(function).__name__).strip("<>")
    if registry.find(Loss, label):  # classes know an installed loss by its name
        label += "()"
    takes = _parameters(function)
    # A fold may lack a class, which scikit-learn's functions must then be told of.
    many = len(truth.labels) > 2 and "labels" in takes
    fixed = {"labels": np.arange(len(truth.labels))} if many else {}
    # The model will not answer below 0, and a logarithm must not be handed 0 itself.
    floor = TINY if not truth.labels and truth.values.min() >= 0 else -np.inf

    def call(predictions: Array, truth: Truth, **options: Array) -> Array:
        if predictions.ndim > 2:
            return np.stack([call(member, truth, **options) for member in predictions])
        if len(truth.labels) > 2:
            arguments = truth.values.argmax(axis=1), predictions
        else:
            column = -1 if truth.positive is None else truth.positive
            actual = truth.values[:, column]
            arguments = actual.astype(int) if truth.labels else actual, predictions[:, column]
            arguments = arguments[0], np.maximum(arguments[1], floor)
        return np.asarray(function(*arguments, **fixed, **options), dtype=np.float64)

    class FunctionLoss(Loss):
        model_config = ConfigDict(defer_build=False)  # pydantic 2.11 cannot pickle it unbuilt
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
    if _rewards_misses(call, truth):
        raise InputError(
            f'The loss "{label}" is a score: it is higher for perfect predictions than for poor '
            "ones, and a loss is minimised. Pass its negative, as in "
            "loss=lambda y_true, y_pred: -score(y_true, y_pred)."
        )
    if tried.ndim:
        return OfRows()
    if np.ptp(truth.weights) and "sample_weight" not in takes:
        raise InputError(
            f'The loss "{label}" cannot weigh rows. Return the loss of each row, or take '
            "`sample_weight`."
        )
    return OfSet()


def _parameters(function: Callable[..., Any]) -> Collection[str]:
    try:
        return signature(function).parameters
    except ValueError:  # one written in C
        return ()


def _rewards_misses(call: Callable[[Array, Truth], Array], truth: Truth) -> bool:
    """Whether the answers themselves do worse than the same answers dealt to other rows."""
    perfect = truth.values.astype(np.float64)
    if truth.labels:
        perfect = (1 - SMOOTHING) * perfect + SMOOTHING / len(truth.labels)
    shuffled = np.random.default_rng(0).permutation(perfect)
    try:
        with np.errstate(all="ignore"):
            best, poor = (float(np.mean(call(each, truth))) for each in (perfect, shuffled))
    except Exception:  # it need not be defined there
        return False
    return best > poor and not math.isclose(best, poor, abs_tol=1e-9)
