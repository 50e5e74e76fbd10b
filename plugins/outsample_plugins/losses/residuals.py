"""Losses of the distance between a predicted number and the true one."""

from pydantic import Field

from outsample.api import Array, Loss, Truth, namespace


class SquaredError(Loss):
    """The square of the miss. Predicts the mean."""

    name = "squared_error"
    quadratic = True

    def values(self, predictions: Array, truth: Truth) -> Array:
        return (predictions - truth.values)[..., 0] ** 2

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return 2 * (scores - truth.values)

    def curvature(self, scores: Array, truth: Truth) -> Array:
        return namespace(scores).full_like(scores, 2.0)

    def in_units(self, risk: float) -> tuple[str, float]:
        return "RMSE", max(risk, 0.0) ** 0.5


class AbsoluteError(Loss):
    """The size of the miss. Predicts the median."""

    name = "absolute_error"

    def values(self, predictions: Array, truth: Truth) -> Array:
        return abs(predictions - truth.values)[..., 0]

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return namespace(scores).sign(scores - truth.values)

    def in_units(self, risk: float) -> tuple[str, float]:
        return "MAE", risk


class Huber(Loss):
    """Squared for a miss up to `delta`, in the target's units, and linear beyond."""

    name = "huber"

    delta: float = Field(default=1.0, gt=0)

    def values(self, predictions: Array, truth: Truth) -> Array:
        gradient = self.gradient(predictions, truth)
        return (gradient * (predictions - truth.values - gradient / 2))[..., 0]

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return namespace(scores).clip(scores - truth.values, -self.delta, self.delta)


class Quantile(Loss):
    """The pinball loss. Predicts the value that a share `q` of rows fall below."""

    name = "quantile"

    q: float = Field(default=0.5, gt=0, lt=1)

    def values(self, predictions: Array, truth: Truth) -> Array:
        return (self.gradient(predictions, truth) * (predictions - truth.values))[..., 0]

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return namespace(scores).astype(scores > truth.values, scores.dtype) - self.q
