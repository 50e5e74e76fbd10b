"""The contract of a labeler: from price bars to the answers that a model is to learn."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from outsample.api.arrays import Array
from outsample.api.part import Part


@dataclass(frozen=True)
class Bars:
    """One series in time order. Prices are positive, and none is missing."""

    close: Array
    high: Array
    low: Array
    """Where the table has no highs and lows, both are the close."""


@dataclass(frozen=True)
class Labels:
    """One entry for each bar."""

    values: Array
    """Objects for classes, floats for numbers; None or NaN where the bars do not settle it."""
    ends: Array
    """The position of the last bar that the label read. Training rows are purged by it."""


class Labeler(Part):
    """A label is for a decision taken at its bar's close."""

    kind = "labeler"
    hook = "outsample_labelers"

    reads_range: ClassVar[bool] = False
    """Whether it is given highs and lows."""
    bar_reader: ClassVar[str] = "prices"
    """The `BarReader` that finds those, and makes the model's inputs."""

    @abstractmethod
    def label(self, bars: Bars) -> Labels: ...
