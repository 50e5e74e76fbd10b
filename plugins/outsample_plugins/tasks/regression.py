"""Regression: predicting a number."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api import types
from pydantic import Field

from outsample.api import (
    Array,
    Calibration,
    Cases,
    Chart,
    Claim,
    InputError,
    Label,
    Link,
    Loss,
    Marks,
    Task,
    Truth,
    figure,
)
from outsample_plugins.tasks import words
from outsample_plugins.tasks.extrapolation import Range, beyond, ranges_of

WORTH_A_SHIFT = 0.1  # of a naive forecast's loss
MOST_ROWS = 50_000  # enough to place one number
COUNTED_ROWS = 20_000
ROWS_TO_A_KNOT = 150
MOST_KNOTS = 10
HUGE = 1e100
PLOTTED_ROWS = 800


class Regression(Task):
    """Predicts a number."""

    name = "regression"
    outcome = "number"
    default_loss = "squared_error"
    differenced = True
    formerly: ClassVar = {"clip": False}

    knots: tuple[float, ...] = ()
    spreads: tuple[float, ...] = ()
    """The typical size of a miss, for a prediction at each of the `knots`."""
    reach: tuple[float, float] | None = None
    """How many spreads from the prediction `lower` and `upper` lie."""
    floor: float | None = None
    """0 for a target that is never negative."""
    clip: bool = True
    """Whether the `floor` holds for predictions, and not only for `lower`."""
    ranges: dict[str, Range] = Field(default_factory=dict)

    def claim(self, target: pd.Series) -> Claim | None:
        if not types.is_numeric_dtype(target) or types.is_bool_dtype(target):
            return None
        # Counting them all would take longer than reading a large file.
        count = "at least " * (len(target) > COUNTED_ROWS) + str(
            target.head(COUNTED_ROWS).nunique()
        )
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

    def naive(self, learned_from: Truth, past: Array, now: Array, loss: Loss) -> Array:
        """The earlier value itself; shifted only where the loss plainly wants that."""
        constant = self.baseline(learned_from, loss)[0]
        then, now = (np.nan_to_num(values, nan=constant)[:, None] for values in (past, now))
        if loss.quadratic:
            return now
        shift = self.calibrate(then, learned_from, loss)
        plain, shifted = (loss.risk(self.adjust(then, c), learned_from) for c in ({}, shift))
        return self.adjust(now, shift if shifted < (1 - WORTH_A_SHIFT) * plain else {})

    def with_bounds(self, truth: Truth) -> Self:
        return self.configured({"floor": 0.0 if truth.values.min() >= 0 else None})

    def calibrate(self, predictions: Array, truth: Truth, loss: Loss) -> Calibration:
        """One shift, or one factor under a log link. It makes a quantile cover its share."""
        shift = _shift(loss.link.scores(predictions), truth, loss)
        return {"factor": float(np.exp(shift))} if loss.link is Link.LOG else {"shift": shift}

    def adjust(self, predictions: Array, calibration: Calibration) -> Array:
        if "factor" in calibration:
            return np.maximum(predictions, 0) * calibration["factor"]
        shifted = predictions + calibration.get("shift", 0.0)
        return np.maximum(shifted, self.floor) if self.clip and self.floor is not None else shifted

    def with_intervals(self, predictions: Array, truth: Truth, coverage: float) -> Self:
        """Conformal: quantiles of the held-out misses, each scaled by those of like predictions."""
        middle, misses = predictions[:, 0], (truth.values - predictions)[:, 0]
        count = int(np.clip(len(truth) // ROWS_TO_A_KNOT, 1, MOST_KNOTS))
        bins = np.array_split(np.argsort(middle, kind="stable"), count)
        knots = [float(np.median(middle[rows])) for rows in bins]
        least = 0.02 * np.abs(misses).mean() + 1e-300
        spreads = [float(np.abs(misses[rows]).mean() + least) for rows in bins]
        scaled = misses / np.interp(middle, knots, spreads)
        order = np.argsort(scaled)
        # A new row takes a rank too, so the k-th of n misses has k / (n + 1) of new ones below it.
        ranks = np.cumsum(truth.weights[order]) / (truth.weights.sum() + truth.weights.mean())
        reach = np.interp([(1 - coverage) / 2, (1 + coverage) / 2], ranks, scaled[order]).tolist()
        return self.configured({"knots": knots, "spreads": spreads, "reach": reach})

    def with_ranges(
        self, trained: pd.DataFrame, held_out: pd.DataFrame, predictions: Array
    ) -> Self:
        return self.configured({"ranges": ranges_of(trained, held_out, predictions[:, 0])})

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        middle = predictions[:, 0]
        if self.reach is None:
            return {"prediction": middle}
        spread = np.interp(middle, self.knots, self.spreads)
        ends = [middle + times * spread for times in self.reach]
        if self.ranges and cases.inputs is not None:
            distance, change = beyond(self.ranges, cases.inputs)
            wider = change + distance * (ends[1] - ends[0]) / 2
            ends = [ends[0] - wider, ends[1] + wider]
        if self.floor is not None:  # unless the prediction itself was freed from it
            freed = self.clip & (middle < self.floor)
            ends = [np.where(freed, end, np.maximum(end, self.floor)) for end in ends]
        lower, upper = ends
        return {
            "prediction": middle,
            "lower": np.minimum(lower, middle),
            "upper": np.maximum(upper, middle),
        }

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

        measures = {"rmse": root_mean_squared_error, "mae": mean_absolute_error}
        if np.ptp(truth.values):
            measures["r2"] = r2_score
        if not np.isfinite(predictions).all():  # scikit-learn would raise, and lose the run
            return dict.fromkeys(measures, np.nan)
        metrics = {
            name: float(measure(truth.values, predictions, sample_weight=truth.weights))
            for name, measure in measures.items()
        }
        if (inside := self.row_metrics(predictions, truth, loss).get("coverage")) is not None:
            metrics["coverage"] = float(np.average(inside, weights=truth.weights))
        return metrics

    def row_metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, Array]:
        answers, actual = self.answers(predictions, loss, truth), truth.values[:, 0]
        misses = answers["prediction"] - actual
        metrics = {"mean_actual": actual, "calibration": misses, "mae": np.abs(misses)}
        if self.reach is not None:
            metrics["coverage"] = (actual >= answers["lower"]) & (actual <= answers["upper"])
        return metrics

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        rows = np.argsort(predictions[:, 0])[:: 1 + len(truth) // PLOTTED_ROWS]
        answers = self.answers(predictions[rows], loss, truth)
        middle = answers.pop("prediction")
        marks = [Marks("points", middle, truth.values[rows, 0] - middle)]
        marks += [Marks("guide", middle, end - middle) for end in answers.values()]
        caption = (
            "Each point is a test row. A level cloud around zero means that no pattern is left. "
            "The dashed lines are the prediction interval."
        )
        return [Chart("Residuals", caption, "prediction", "actual minus prediction", marks)]

    def headline(
        self, loss: Loss, metrics: dict[str, float], baseline: dict[str, float], trivial: str
    ) -> str:
        if loss.name not in ("squared_error", "absolute_error"):  # it may miss on purpose
            return super().headline(loss, metrics, baseline, trivial)
        return (
            f"The model was off by {figure(metrics['mae'])} on average, on the rows that it was "
            f"tested on. {words.opening(trivial)} is off by {figure(baseline['mae'])}."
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

    unshifted = np.clip(-low / (span or 1), 0, 1)

    def risk(position: float) -> float:
        try:
            value = float(loss.risk(loss.link.predictions(scores + low + position * span), truth))
        except (ValueError, ArithmeticError):  # a user's loss may refuse so wild a guess
            value = np.nan
        return value if np.isfinite(value) else HUGE * (1 + abs(position - unshifted))

    return float(low + span * minimize_scalar(risk, bounds=(0, 1), options={"xatol": 1e-7}).x)
