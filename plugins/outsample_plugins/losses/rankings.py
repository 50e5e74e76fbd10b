"""Losses of a whole set of rows, which no single row has. They work on NumPy arrays."""

from abc import abstractmethod
from typing import Self

import numpy as np

from outsample.api import Array, Cases, InputError, Truth
from outsample_plugins.losses.classes import ClassLoss, one_hot

# A swarm or an ensemble's selection scores thousands of predictions, so these are not
# scikit-learn's. On 5,000 rows, its roc_auc_score takes 3.7 ms and `AUC.score` 0.22 ms; its
# f1_score takes 2.9 ms and ours 0.02 ms.


class SetLoss(ClassLoss):
    def risk(self, predictions: Array, truth: Truth) -> Array:
        members = predictions.reshape(-1, *predictions.shape[-2:])
        scores = np.array([self.score(member, truth) for member in members])
        return 1 - scores.reshape(predictions.shape[:-2])

    def in_units(self, risk: float) -> tuple[str, float]:
        return self.name.upper(), 1 - risk

    @abstractmethod
    def score(self, predictions: Array, truth: Truth) -> float:
        """From 0 to 1, where 1 is perfect."""


def by_level(predictions: Array, truth: Truth, column: int) -> tuple[Array, Array, Array]:
    """A class's distinct probabilities, rising, with the weight in and out of it at each."""
    levels, level = np.unique(predictions[:, column], return_inverse=True)
    inside = truth.weights * truth.values[:, column]
    return levels, np.bincount(level, inside), np.bincount(level, truth.weights - inside)


class AUC(SetLoss):
    """One minus the area under the ROC curve; for many classes, each against the rest."""

    name = "auc"

    def score(self, predictions: Array, truth: Truth) -> float:
        areas = []
        for column in range(1 if len(truth.labels) == 2 else 0, len(truth.labels)):
            _, inside, outside = by_level(predictions, truth, column)
            if pairs := inside.sum() * outside.sum():
                areas.append(inside @ (np.cumsum(outside) - outside / 2) / pairs)
        return float(np.mean(areas)) if areas else 0.5


def f1_score(decided: Array, truth: Truth) -> float:
    """Of one-hot decisions: the positive class's F1, or else the mean over the classes."""
    hits = truth.weights @ (decided * truth.values)
    totals = truth.weights @ (decided + truth.values)
    if truth.positive is not None and len(truth.labels) == 2:
        return float(2 * hits[truth.positive] / (totals[truth.positive] or 1))
    return float(np.mean(2 * hits[totals > 0] / totals[totals > 0]))


class F1(SetLoss):
    """One minus F1, at the best `threshold` on held-out rows; for many classes, their mean."""

    name = "f1"

    threshold: float | None = None

    def check(self, truth: Truth) -> None:
        if len(truth.labels) == 2:
            self.require_positive(truth)
        elif self.threshold is not None:
            raise InputError('The "threshold" of f1 is for two classes. Leave it out.')

    def decide(self, predictions: Array, cases: Cases) -> Array:
        if self.threshold is None or cases.positive is None or len(cases.labels) > 2:
            return super().decide(predictions, cases)
        alarm = predictions[..., cases.positive] > self.threshold
        return np.where(alarm, cases.positive, 1 - cases.positive)

    def tuned(self, predictions: Array, truth: Truth) -> Self:
        if self.threshold is not None or truth.positive is None or len(truth.labels) > 2:
            return self
        levels, inside, outside = by_level(predictions, truth, truth.positive)
        hits, alarms = (np.cumsum(weights[::-1])[::-1] for weights in (inside, inside + outside))
        best = int(np.argmax(hits / (alarms + hits[0])))
        threshold = levels[best - 1 : best + 1].mean() if best else 0.0
        return self.model_copy(update={"threshold": float(threshold)})

    def score(self, predictions: Array, truth: Truth) -> float:
        decisions = self.tuned(predictions, truth).decisions(predictions, truth)
        return f1_score(one_hot(decisions, predictions), truth)
