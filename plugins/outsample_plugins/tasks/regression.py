"""Regression: predicting a number."""

from typing import Self

import numpy as np
import pandas as pd
from pandas.api import types

from outsample.api import (
    Array,
    Calibration,
    Cases,
    Claim,
    InputError,
    Label,
    Link,
    Loss,
    Task,
    Truth,
    figure,
)

MOST_ROWS = 50_000  # enough to place one number
MANY_NUMBERS = 1000


class Regression(Task):
    """Predicts a number."""

    name = "regression"
    outcome = "number"
    default_loss = "squared_error"

    def claim(self, target: pd.Series) -> Claim | None:
        if not types.is_numeric_dtype(target) or types.is_bool_dtype(target):
            return None
        # Counting them all would take longer than reading a large file.
        many = target.head(MOST_ROWS).nunique() > MANY_NUMBERS
        count = f"over {MANY_NUMBERS:,}" if many else target.nunique()
        return Claim(1, f'"{target.name}" holds {count} different numbers')

    def bind(self, target: pd.Series, positive: Label | None) -> Self:
        if positive is not None:
            raise InputError(f'--positive names a class, but "{target.name}" is a number.')
        numbers = self.encode(target)[:, 0]
        if not np.isfinite(numbers).all():
            wrong = target.iloc[np.argmin(np.isfinite(numbers))]
            raise InputError(f'Regression needs finite numbers, but "{target.name}" has "{wrong}".')
        if np.ptp(numbers) == 0:
            raise InputError(
                f'The target "{target.name}" has one value, {numbers[0]:g}, in all {len(numbers)} '
                "sample rows, so there is nothing to learn."
            )
        return self

    def encode(self, target: pd.Series) -> Array:
        if not types.is_numeric_dtype(target):
            target = pd.to_numeric(target.astype(object), errors="coerce")
        return target.to_numpy(np.float64, na_value=np.nan)[:, None]

    def strata(self, truth: Truth) -> Array:
        return truth.values[:, 0]

    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        if loss is None or loss.quadratic:
            return np.average(truth.values, axis=0, weights=truth.weights)
        return loss.link.predictions(np.array([_shift(np.zeros_like(truth.values), truth, loss)]))

    def calibrate(self, predictions: Array, truth: Truth, loss: Loss) -> Calibration:
        """One shift, or one factor under a log link. It makes a quantile cover its share."""
        shift = _shift(loss.link.scores(predictions), truth, loss)
        return {"factor": float(np.exp(shift))} if loss.link is Link.LOG else {"shift": shift}

    def adjust(self, predictions: Array, calibration: Calibration) -> Array:
        if "factor" in calibration:
            return np.maximum(predictions, 0) * calibration["factor"]
        return predictions + calibration.get("shift", 0.0)

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        return {"prediction": predictions[:, 0]}

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        def mean(values: Array) -> float:
            return float(np.average(values[:, 0], weights=truth.weights))

        errors = predictions - truth.values
        metrics = {"rmse": mean(errors**2) ** 0.5, "mae": mean(np.abs(errors))}
        if variance := mean((truth.values - mean(truth.values)) ** 2):
            metrics["r2"] = 1 - mean(errors**2) / variance
        return metrics

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        return (
            f"The model was off by {figure(metrics['mae'])} on average, on rows that it had never "
            f"seen. Giving every row the same number is off by {figure(baseline['mae'])}."
        )


def _shift(scores: Array, truth: Truth, loss: Loss) -> float:
    """What to add to every score for the least loss."""
    if loss.quadratic:
        return float(np.average((truth.values - scores)[:, 0], weights=truth.weights))
    from scipy.optimize import minimize_scalar

    rows = slice(None, None, 1 + len(truth) // MOST_ROWS)
    scores, truth = scores[rows], truth.take(rows)
    residuals = loss.link.scores(truth.values) - scores
    low, span = residuals.min(), np.ptp(residuals)

    def risk(position: float) -> float:
        return float(loss.risk(loss.link.predictions(scores + low + position * span), truth))

    return float(low + span * minimize_scalar(risk, bounds=(0, 1), options={"xatol": 1e-7}).x)
