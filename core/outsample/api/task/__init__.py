"""The contract of a task: what a target and a prediction are."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from outsample.api.arrays import Array
from outsample.api.hypothesis import Shape, Start
from outsample.api.loss import Loss
from outsample.api.task.baselines import Baselines
from outsample.api.task.calibration import Calibrating, Calibration
from outsample.api.task.outcome import OwnOutcome
from outsample.api.task.reading import Claim, Reading
from outsample.api.task.reduction import Queries, Reducing, Reduction, Side
from outsample.api.task.reporting import Reporting
from outsample.api.truth import Cases, Truth

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Calibration", "Claim", "Queries", "Reduction", "Side", "Task"]


class Task(Reading, Baselines, Calibrating, Reporting, OwnOutcome, Reducing):
    """Give a name, an `outcome` and a `default_loss`, and write the four methods here.

    Each base class holds one further job, with defaults that suit a simple task. A task's
    parameters hold what it learned about the target, and are stored with the model.
    """

    kind = "task"
    hook = "outsample_tasks"

    outcome: ClassVar[str]
    """The word by which losses and hypothesis classes say that they fit this task."""
    default_loss: ClassVar[str]
    blendable: ClassVar[bool] = True
    """Whether a weighted mean of predictions is a prediction. If not, the best trial ships."""
    sample: ClassVar[int] = 20_000
    """The most rows worth predicting to measure a training loss, or a costly class's validation."""

    @property
    def explainable(self) -> bool:
        """Whether a prediction is one number, or one for each class, that reasons can add up to."""
        return self.outcome in ("class", "number")

    def surrogates(self, loss: Loss) -> Sequence[Loss] | None:
        """The losses to train under besides the user's, best first. None means all that suit."""
        return None

    def starts(self, shape: Shape) -> Mapping[str, Sequence[Start]]:
        """By the name of a class: starting points in place of its own.

        A class that gets none is searched only if the user names it.
        """
        return {}

    @abstractmethod
    def encode(self, target: "pd.Series") -> Array:
        """The target as `Truth.values`."""

    @abstractmethod
    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        """The best constant prediction: (width,)."""

    @abstractmethod
    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        """The columns that users get, starting with "prediction"."""

    @abstractmethod
    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        """The usual measures, weighted. Leave out one that these rows do not define."""
