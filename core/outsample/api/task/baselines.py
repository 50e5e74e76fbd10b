"""What a task's models are compared with."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Truth


class Baselines(Part):
    """By default, every row gets the best constant."""

    trivial: ClassVar[str] = "giving every row the same answer"
    """What the baseline does, to complete a sentence."""
    differenced: ClassVar[bool] = False
    """Whether a target that is lagged is learned as a change from its recent level."""

    @abstractmethod
    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        """See `Task.baseline`."""

    def guesses(self, learned_from: Truth, rows: Truth, loss: Loss) -> Array:
        """The baseline's predictions for `rows`: by default, the best constant."""
        return np.tile(self.baseline(learned_from, loss), (len(rows), 1))

    def naive(self, learned_from: Truth, past: Array, now: Array, loss: Loss) -> Array | None:
        """A naive forecast from one earlier value of the target for each row, NaN where unknown.

        `past` is for the rows `learned_from`, and `now` for those to predict. None if it has none.
        """
        return None
