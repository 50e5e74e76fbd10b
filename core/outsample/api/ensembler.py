"""The contract of an ensembler: how much each trial weighs in the model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Truth

TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Scorer:
    """The user's loss of predictions for the rows of `truth`. Lower is better."""

    loss: Loss
    truth: Truth

    def __call__(self, predictions: Array) -> float:
        """Of (rows, width) predictions."""
        return float(self.each(predictions))

    def each(self, predictions: Array) -> Array:
        """Of many at once: (..., rows, width) to (...)."""
        risks = np.asarray(self.loss.risk(predictions, self.truth), np.float64)
        if self.loss.differentiable or not self.truth.labels:
            return risks
        # Counts of mistakes tie often; prefer the probabilities that are nearer the truth.
        return risks + TIE_BREAK * np.mean((predictions - self.truth.values) ** 2, axis=(-2, -1))

    def take(self, rows: Array) -> "Scorer":
        return Scorer(self.loss, self.truth.take(rows))


def weighted_mean(predictions: Sequence[Array], weights: Array) -> Array:
    return sum(w * p for w, p in zip(weights, predictions, strict=True) if w) / np.sum(weights)


class Ensembler(Part):
    """Define `weights`. The model predicts the weighted mean of its trials.

    It is called for the model that ships, and again on resampled rows to measure how much its
    choice flatters the validation loss. It must give the same weights for the same predictions.
    """

    kind = "ensembler"
    hook = "outsample_ensemblers"

    averages: ClassVar[bool] = True
    """False if it always picks one trial. Only then does it suit a task that is not `blendable`."""

    @abstractmethod
    def weights(self, predictions: Sequence[Array], scorer: Scorer) -> Array:
        """From each trial's out-of-fold predictions, weights of at least 0 that sum to 1."""

    def share(self, ensemble: Array, new: Array, scorer: Scorer) -> float:
        """The weight that a new trial earns beside the ensemble so far.

        The search asks after each trial, and spends its time on classes that earn some.
        """
        return float(self.weights([ensemble, new], scorer)[1])

    def thinned(self, predictions: Sequence[Array], weights: Array, scorer: Scorer) -> Array:
        """Such earned weights, less the trials that `weights` would likely drop in the end."""
        return weights

    def evaluations(self, trials: int) -> int:
        """About how many predictions `weights` scores, for which the budget keeps time."""
        return 27 * (trials + 1)
