"""The contract of a task: what a target and a prediction are."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias

from outsample.api.arrays import Array
from outsample.api.chart import Chart
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Cases, Label, Truth

if TYPE_CHECKING:
    import pandas as pd

Calibration: TypeAlias = dict[str, float]


@dataclass(frozen=True)
class Claim:
    """A task's case for a target. The strongest wins, and its reason is printed."""

    strength: float
    reason: str


class Task(Part):
    """Its parameters hold what `bind` learned about the target, and are stored with the model."""

    kind = "task"
    hook = "outsample_tasks"

    outcome: ClassVar[str]
    """The word by which losses and hypothesis classes say that they fit this task."""
    default_loss: ClassVar[str]
    blendable: ClassVar[bool] = True
    """Whether a weighted mean of predictions is a prediction. If not, the best trial ships."""

    @abstractmethod
    def claim(self, target: "pd.Series") -> Claim | None:
        """How well the target, which has no missing value, suits this task."""

    @abstractmethod
    def bind(self, target: "pd.Series", positive: Label | None) -> Self:
        """The task for this target. Raises InputError if it cannot be learned."""

    @abstractmethod
    def encode(self, target: "pd.Series") -> Array:
        """The target as `Truth.values`."""

    @property
    def cases(self) -> Cases:
        """The labels and the positive class, where there are any."""
        return Cases()

    @abstractmethod
    def strata(self, truth: Truth) -> Array:
        """A sort key for each row. Rows that sort together are dealt evenly among the folds."""

    @abstractmethod
    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        """The best constant prediction: (width,)."""

    def calibrate(self, predictions: Array, truth: Truth, loss: Loss) -> Calibration:
        """Learn a correction from held-out predictions. Empty means none."""
        return {}

    def adjust(self, predictions: Array, calibration: Calibration) -> Array:
        """Apply what `calibrate` learned."""
        return predictions

    def with_intervals(self, predictions: Array, truth: Truth, coverage: float) -> Self:
        """This task with what `answers` needs for intervals, learned from held-out predictions."""
        return self

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        """Its own pictures of the test rows, for the report."""
        return []

    @abstractmethod
    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        """The columns that users get, starting with "prediction"."""

    @abstractmethod
    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        """The usual measures, weighted. Leave out one that these rows do not define."""

    @abstractmethod
    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        """One sentence for a non-specialist, from the model's metrics and the baseline's."""
