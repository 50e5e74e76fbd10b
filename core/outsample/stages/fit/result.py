"""What the fit stage hands on."""

from dataclasses import dataclass

from outsample.api import Array, Loss
from outsample.model import Model


@dataclass(frozen=True)
class Fit:
    model: Model
    loss: Loss
    """The user's loss, with the decision rule that the model uses."""
    weights: dict[int, float]
    """By trial number."""
    seeds: dict[int, int]
    """By trial number: how many of the model's members it makes, which share its weight."""
    predictions: Array
    """The ensemble's calibrated out-of-fold predictions, for `TrainingSet.held_out`."""
    validation_loss: float
    """Uncorrected: the same rows chose the ensemble."""
    optimism: float = 0.0
    """How much that choice flatters it."""
    remarks: tuple[str, ...] = ()
    """A sentence for each member that could not be trained on all development rows."""

    @property
    def corrected_loss(self) -> float:
        return self.validation_loss + self.optimism
