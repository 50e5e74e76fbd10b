"""What a task with an outcome of its own does for the parts that name it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from outsample.api.loss import Loss
from outsample.api.part import Part

if TYPE_CHECKING:
    import pandas as pd


class OwnOutcome(Part):
    """A task that predicts a class or a number needs none of this."""

    def complete(self, loss: Loss) -> Loss:
        """A loss of its outcome, with whatever the task adds to those, such as a solver.

        The registry applies it. A loss that is already complete must come back as it is.
        """
        return loss

    def examples(self, loss: Loss) -> Sequence[tuple["pd.DataFrame", "pd.Series | None"]]:
        """150 small rows with any target, on which the parts of its own outcome are checked."""
        return []
