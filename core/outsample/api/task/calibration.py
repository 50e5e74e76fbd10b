"""What a task learns once a model is fitted."""

from typing import TYPE_CHECKING, Self, TypeAlias

from outsample.api.arrays import Array
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Truth

if TYPE_CHECKING:
    import pandas as pd

Calibration: TypeAlias = dict[str, float]


class Calibrating(Part):
    """By default, predictions are left as they are, and have no intervals."""

    def with_bounds(self, truth: Truth) -> Self:
        """This task with any limits that the training answers put on a prediction."""
        return self

    def calibrate(self, predictions: Array, truth: Truth, loss: Loss) -> Calibration:
        """Learn a correction from held-out predictions. Empty means none."""
        return {}

    def adjust(self, predictions: Array, calibration: Calibration) -> Array:
        """Apply what `calibrate` learned."""
        return predictions

    def with_intervals(self, predictions: Array, truth: Truth, coverage: float) -> Self:
        """This task with what `answers` needs for intervals, learned from held-out predictions."""
        return self

    def with_ranges(
        self, trained: "pd.DataFrame", held_out: "pd.DataFrame", predictions: Array
    ) -> Self:
        """This task with what `answers` needs for `Cases.inputs` outside those `trained` on."""
        return self
