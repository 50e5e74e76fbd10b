"""Differentiable losses of class probabilities."""

from pydantic import Field

from outsample.api import Array, InputError, Truth, namespace
from outsample_plugins.losses.classes import ClassLoss, by_scores, floored_log, of_truth, one_hot


class LogLoss(ClassLoss):
    """The negative log of the probability given to the true class."""

    name = "log_loss"

    def values(self, predictions: Array, truth: Truth) -> Array:
        return -floored_log(of_truth(predictions, truth))

    def gradient(self, scores: Array, truth: Truth) -> Array:
        return by_scores(self.link.predictions(scores) - truth.values, scores)

    def curvature(self, scores: Array, truth: Truth) -> Array:
        chances = self.link.predictions(scores)
        return by_scores(chances * (1 - chances), scores)


class Brier(ClassLoss):
    """The squared error of the probabilities, from 0 to 1."""

    name = "brier"

    def values(self, predictions: Array, truth: Truth) -> Array:
        return namespace(predictions).sum((predictions - truth.values) ** 2, axis=-1) / 2

    def gradient(self, scores: Array, truth: Truth) -> Array:
        chances = self.link.predictions(scores)
        pulls = chances * (chances - truth.values)
        total = namespace(scores).sum(pulls, axis=-1, keepdims=True)
        return by_scores(pulls - chances * total, scores)

    def curvature(self, scores: Array, truth: Truth) -> Array:
        return LogLoss().curvature(scores, truth) / 2  # bounds the Gauss-Newton term


class Focal(ClassLoss):
    """Log loss that discounts easy rows by `gamma`; `alpha` weighs the positive class."""

    name = "focal"

    gamma: float = Field(default=2.0, ge=0)
    alpha: float | None = Field(default=None, gt=0, lt=1)

    def check(self, truth: Truth) -> None:
        if self.alpha is not None:
            if len(truth.labels) > 2:
                raise InputError('The "alpha" of focal is for two classes. Use --weight instead.')
            self.require_positive(truth)

    def _emphasis(self, truth: Truth) -> Array:
        if self.alpha is None:
            return 1.0
        return 1 - self.alpha + (2 * self.alpha - 1) * truth.values[:, truth.positive]

    def values(self, predictions: Array, truth: Truth) -> Array:
        right = of_truth(predictions, truth)
        wrong = namespace(right).clip(1 - right, 0.0, None)
        return -self._emphasis(truth) * wrong**self.gamma * floored_log(right)

    def gradient(self, scores: Array, truth: Truth) -> Array:
        chances = self.link.predictions(scores)
        right = of_truth(chances, truth)
        wrong = namespace(right).clip(1 - right, 1e-7, None)
        pull = wrong**self.gamma * (1 - self.gamma * right * floored_log(right) / wrong)
        return by_scores(
            (self._emphasis(truth) * pull)[..., None] * (chances - truth.values), scores
        )

    def curvature(self, scores: Array, truth: Truth) -> Array:
        return LogLoss().curvature(scores, truth)


class Hinge(ClassLoss):
    """How far the true class's score falls short of beating every other by 1."""

    name = "hinge"

    def _shortfalls(self, predictions: Array, truth: Truth) -> Array:
        logs = floored_log(predictions)
        return logs + (1 - truth.values) - of_truth(logs, truth)[..., None]

    def values(self, predictions: Array, truth: Truth) -> Array:
        return namespace(predictions).max(self._shortfalls(predictions, truth), axis=-1)

    def gradient(self, scores: Array, truth: Truth) -> Array:
        shortfalls = self._shortfalls(self.link.predictions(scores), truth)
        rival = one_hot(namespace(scores).argmax(shortfalls, axis=-1), shortfalls)
        return by_scores(rival - truth.values, scores)
