"""Losses that compare series of different sizes."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from outsample.api import Array, Loss, Truth

MEAN_CHANGE, ROOT_MEAN_SQUARE_CHANGE = "mean change", "root mean square change"
WINDOW, SCALE = "window", "scale"
NEAR = 0.5  # of a series' usual change; within it a miss is weighed as by its square


class ForecastLoss(Loss):
    task = "forecasting"
    surrogate = False  # the task names its own
    scaled: ClassVar[bool] = True
    """Whether it divides by a series' changes, and so leaves out one that has never changed."""

    def in_units(self, risk: float) -> tuple[str, float]:
        return self.name.upper(), risk


class Absolute(ForecastLoss):
    def divisor(self, truth: Truth) -> Array:
        raise NotImplementedError

    def values(self, predictions: Array, truth: Truth) -> Array:
        return np.abs(predictions - truth.values)[..., 0] / self.divisor(truth)

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return np.sign(scores - truth.values) / np.reshape(self.divisor(truth), (-1, 1))

    def curvature(self, scores: Array, truth: Truth) -> Array:
        """That of reweighted least squares, whose steps make for the median."""
        misses = np.maximum(np.abs(scores - truth.values), NEAR * truth.columns[SCALE][:, None])
        return 1 / misses / np.reshape(self.divisor(truth), (-1, 1))


class MASE(Absolute):
    """The size of the miss, over the series' mean change from one `season` before."""

    name = "mase"

    season: PositiveInt | None = None
    """By default, the usual one for the frequency."""

    def divisor(self, truth: Truth) -> Array:
        return truth.columns[MEAN_CHANGE]


class ScaledQuantile(Absolute):
    """Twice the pinball loss at `q`, over what `mase` divides by."""

    name = "scaled_quantile"

    q: float = Field(default=0.5, gt=0, lt=1)
    season: PositiveInt | None = None

    def divisor(self, truth: Truth) -> Array:
        return truth.columns[MEAN_CHANGE]

    def values(self, predictions: Array, truth: Truth) -> Array:
        return (self.gradient(predictions, truth) * (predictions - truth.values))[..., 0]

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return 2 * ((scores > truth.values) - self.q) / self.divisor(truth)[:, None]


class WAPE(Absolute):
    """The sum of the misses' sizes, over the sum of the true values' sizes."""

    name = "wape"
    scaled = False

    def divisor(self, truth: Truth) -> Array:
        return np.average(np.abs(truth.values[:, 0]), weights=truth.weights) or 1.0


class MSSE(ForecastLoss):
    """The square of the miss, over the series' mean squared change. Predicts the mean."""

    name = "msse"

    def values(self, predictions: Array, truth: Truth) -> Array:
        return ((predictions - truth.values)[..., 0] / truth.columns[ROOT_MEAN_SQUARE_CHANGE]) ** 2

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return (scores - truth.values) * self.curvature(scores, truth)

    def curvature(self, scores: Array, truth: Truth) -> Array:
        return np.broadcast_to(
            2 / truth.columns[ROOT_MEAN_SQUARE_CHANGE][:, None] ** 2, scores.shape
        )


class RMSSE(ForecastLoss):
    """The root of `msse` in each series and origin, as the M5 competition had it."""

    name = "rmsse"

    def values(self, predictions: Array, truth: Truth) -> Array:
        """Each row has that of its series and origin."""
        window = np.unique(truth.columns[WINDOW], return_inverse=True)[1]
        squares, sizes = MSSE().values(predictions, truth), np.bincount(window)
        roots = [
            np.sqrt(np.bincount(window, each) / sizes) for each in squares.reshape(-1, len(truth))
        ]
        return np.array(roots)[:, window].reshape(squares.shape)
