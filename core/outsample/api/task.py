"""The contract of a task: what a target and a prediction are."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias

import numpy as np

from outsample.api.arrays import Array
from outsample.api.chart import Chart
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Cases, Label, Truth
from outsample.errors import InputError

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
    column_kinds: ClassVar[tuple[str, ...]] = (
        "number", "boolean", "date", "category", "text", "image",
    )  # fmt: skip
    """The inputs that it reads. Others are left out, with a note."""
    target_kind: ClassVar[str | None] = None
    """"array" if each answer is a list of numbers; the target then holds `ArrayItem`s."""
    needs_target: ClassVar[bool] = True
    """If not, and the user names no target, `unanswered` stands in for `encode`."""
    sample: ClassVar[int] = 20_000
    """The most rows worth predicting to measure a training loss, or a costly class's validation."""
    trivial: ClassVar[str] = "giving every row the same answer"
    """What the baseline does, to complete a sentence."""
    differenced: ClassVar[bool] = False
    """Whether a target that is lagged is learned as a change from its recent level."""

    def claim(self, target: "pd.Series") -> Claim | None:
        """How well the target, which has no missing value, suits it. None if it must be named."""
        return None

    def bind(self, target: "pd.Series", positive: Label | None) -> Self:
        """The task for this target. Raises InputError if it cannot be learned."""
        return self

    @abstractmethod
    def encode(self, target: "pd.Series") -> Array:
        """The target as `Truth.values`."""

    def known(self, inputs: "pd.DataFrame") -> Mapping[str, Array]:
        """What its losses and answers need of the parsed inputs. It joins `Cases.columns`.

        Raises InputError for inputs that the task cannot take.
        """
        return {}

    def unanswered(self, known: Mapping[str, Array]) -> Array:
        """`Truth.values` without a target: a solver's answers, or (rows, 0) if there are none."""
        raise InputError("Say which column to predict with --target.")

    def check(self, truth: Truth) -> None:
        """Raise InputError if the answers do not suit their rows."""

    def complete(self, loss: Loss) -> Loss:
        """A loss of its outcome, with whatever the task adds to those, such as a solver.

        The registry applies it. A loss that is already complete must come back as it is.
        """
        return loss

    def examples(self, loss: Loss) -> Sequence[tuple["pd.DataFrame", "pd.Series | None"]]:
        """150 small rows with any target, on which the parts of its own outcome are checked."""
        return []

    @property
    def cases(self) -> Cases:
        """The labels and the positive class, where there are any."""
        return Cases()

    def strata(self, truth: Truth) -> Array:
        """A sort key for each row. Rows that sort together are dealt evenly among the folds."""
        return np.zeros(len(truth))

    @abstractmethod
    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        """The best constant prediction: (width,)."""

    def guesses(self, learned_from: Truth, rows: Truth, loss: Loss) -> Array:
        """The baseline's predictions for `rows`: by default, the best constant."""
        return np.tile(self.baseline(learned_from, loss), (len(rows), 1))

    def naive(self, learned_from: Truth, past: Array, now: Array, loss: Loss) -> Array | None:
        """A naive forecast from one earlier value of the target for each row, NaN where unknown.

        `past` is for the rows `learned_from`, and `now` for those to predict. None if it has none.
        """
        return None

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

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        """Its own pictures of the test rows, for the report."""
        return []

    @abstractmethod
    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        """The columns that users get, starting with "prediction"."""

    @abstractmethod
    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        """The usual measures, weighted. Leave out one that these rows do not define."""

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        """One sentence for a non-specialist, from the model's metrics and the baseline's.

        Define this or `headline`.
        """
        raise NotImplementedError

    def headline(
        self, loss: Loss, metrics: dict[str, float], baseline: dict[str, float], trivial: str
    ) -> str:
        """What the summary leads with. Both dicts hold "loss" too; `trivial` is the baseline."""
        return self.in_words(metrics, baseline)
