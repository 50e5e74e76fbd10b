"""Losses of paths through points."""

import numpy as np

from outsample.api import Array, Loss, Truth
from outsample_plugins.paths import geometry

NO_TOUR = 100.0


class TourGap(Loss):
    """By what share a tour is longer than the known one."""

    name = "tour_gap"
    outcome = "tour"

    def values(self, predictions: Array, truth: Truth) -> Array:
        points = truth.columns["points"]
        best = geometry.lengths(truth.values, points)
        gaps = (geometry.lengths(predictions, points) - best) / np.where(best > 0, best, 1)
        return np.where(geometry.are_tours(predictions, points), gaps.round(12) + 0.0, NO_TOUR)


class WrongHull(Loss):
    """1 unless the vertices are exactly the hull's, in order."""

    name = "wrong_hull"
    outcome = "hull"

    def values(self, predictions: Array, truth: Truth) -> Array:
        width = min(predictions.shape[-1], truth.values.shape[1])
        same = np.all(predictions[..., :width] == truth.values[:, :width], axis=-1)
        return 1.0 - (same & (np.sum(predictions >= 0, -1) == np.sum(truth.values >= 0, -1)))
