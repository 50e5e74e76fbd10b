"""The contract of a check: a reason to doubt a model, or the estimate of its loss."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.finding import Finding
from outsample.api.grouped_loss import GroupedLoss
from outsample.api.histogram import Histogram
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.segment import Segment
from outsample.api.task import Task
from outsample.api.truth import Truth

if TYPE_CHECKING:
    import pandas as pd

ROWS_IN_A_PERIOD = 10


@dataclass(frozen=True)
class Observed:
    """Rows with their answers, in the order of the file."""

    inputs: "pd.DataFrame"
    """Parsed, as an encoder takes them. Columns of a `ColumnKind` are left out."""
    truth: Truth
    units: Array
    """A label for each row. Rows with different labels were taken to be independent."""
    roles: Mapping[str, "pd.Series"]
    """Those given of "id", "group", "series", "time" and "label_end", each under its own name."""


@dataclass(frozen=True)
class Scored(Observed):
    """Rows with predictions that were made without them. Validation rows come fold after fold."""

    predictions: Array
    losses: GroupedLoss
    baseline: GroupedLoss
    """The losses of the best constant prediction, or of the best naive forecast."""


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What is known of a model from answered rows alone. Leave it unchanged."""

    task: Task
    loss: Loss
    shipped_loss: Loss
    """The loss with the model's own decision rule. Judge the model's predictions by this one."""
    trivial: str
    """What the baseline does, to complete a sentence."""
    kinds: Mapping[str, str]
    """The kind of each input that the data itself holds: not of those derived from its past."""
    test: Scored
    profile: Sequence[Histogram]
    predict: Callable[["pd.DataFrame"], Array]
    """The model's predictions for parsed inputs."""
    constraints: Mapping[str, str] = field(default_factory=dict)
    """By input: "increasing" or "decreasing"."""
    segments: Sequence[Segment] = ()
    coverage: float | None = None
    """The share of answers that any prediction intervals should enclose, if that is known."""


@dataclass(frozen=True, kw_only=True)
class Evidence(Assessment):
    """All that is known when a run ends."""

    development: Observed
    dropped: Mapping[str, "pd.Series"]
    """Columns that the user left out, as read, for the development rows."""
    first_fold: tuple[Array, Array]
    """Positions in `development` to train on, and those of the first rows of `validation`."""
    validation: Scored
    copied: Array
    """Which test rows repeat a development row, answer and all, where chance would not."""
    train_loss: float
    optimism: float
    """How much the choice among trials flatters `validation.losses`."""
    progress: Sequence[float]
    """The best validation loss so far, after each complete trial."""

    def over_time(self, most: int) -> tuple[Array, Array]:
        """With a time: when each of at most `most` periods starts, and its held-out loss.

        Periods hold about equally many rows, validation and test alike, and outlast a label.
        """
        sides = self.validation, self.test
        times = np.concatenate([side.roles["time"] for side in sides])
        predictions = np.concatenate([side.predictions for side in sides])
        truth = Truth.joined([side.truth for side in sides])
        order = np.argsort(times, kind="stable")
        in_order, rows = times[order], ROWS_IN_A_PERIOD * (1 if self.loss.per_row else 4)
        if "label_end" in self.test.roles:
            ends = np.concatenate([side.roles["label_end"] for side in sides])
            spans = np.searchsorted(in_order, ends) - np.searchsorted(in_order, times)
            rows = max(rows, int(2 * spans.mean()))
        count = max(1, min(most, len(times) // rows))
        starts = np.unique(in_order[len(times) * np.arange(count) // count])
        periods = np.split(order, np.searchsorted(in_order, starts[1:]))
        losses = [self.shipped_loss.risk(predictions[rows], truth.take(rows)) for rows in periods]
        return starts, np.array(losses)


class Check(Part):
    """Its name is the `kind` of its findings. It must not read the clock, and must work on a
    sample where rows are many. Aim to raise a false alarm on at most 1% of clean data sets.
    """

    kind = "check"
    hook = "outsample_checks"

    outcomes: ClassVar[tuple[str, ...] | None] = ("class", "number")
    """Those of the tasks that it examines. None means every task."""

    @abstractmethod
    def examine(self, evidence: Evidence) -> list[Finding]:
        """What is wrong with this run: usually nothing."""

    def assess(self, assessment: Assessment) -> list[Finding]:
        """What is wrong with a stored model, on rows that were brought to measure it."""
        return self.watch(assessment.profile, assessment.test.inputs)

    def watch(self, profile: Sequence[Histogram], inputs: "pd.DataFrame") -> list[Finding]:
        """What is wrong with parsed rows that a stored model is about to answer."""
        return []

    def found(self, message: str, columns: Sequence[str] = (), **figures: float) -> Finding:
        return Finding(kind=self.name, columns=list(columns), message=message, figures=figures)
