"""The contract of a bar reader: from a table's columns to the inputs beside a labeler's answers."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Protocol

from outsample.api.arrays import Array
from outsample.api.part import Part

if TYPE_CHECKING:
    import pandas as pd


class Lookback(Protocol):
    """The lags and windows of --lag. Neither reads a later row, nor one of another series."""

    def earlier(self, values: "pd.Series", rows: int) -> "pd.Series":
        """The value so many rows before."""

    def rolling(self, values: "pd.Series", rows: int, statistic: str = "mean") -> "pd.Series":
        """A statistic of pandas' windows, over so many rows up to and with each one."""


class BarReader(Part):
    """Knows what the columns of a table of bars mean. A labeler names the one that it needs.

    Its `columns` are numbers by role: the target as "close", and those of `reads` that there are.
    Each has its name in the table.
    """

    kind = "bar reader"
    hook = "outsample_bar_readers"

    reads: ClassVar[tuple[str, ...]] = ()
    """Columns that it uses, in any letter case, unless they are absent or dropped."""
    replaces: ClassVar[tuple[str, ...]] = ()
    """Columns that are no inputs, since its features stand for them."""

    @abstractmethod
    def features(
        self,
        columns: Mapping[str, "pd.Series"],
        back: Lookback,
        lags: Sequence[int],
        windows: Sequence[int],
    ) -> Iterator[tuple[str, "pd.Series"]]:
        """Each input with its name, for rows sorted by series and time, in training and prediction.

        One may read its own bar, and as far back as the longest of the `lags` and `windows`.
        """

    def ranges(
        self, columns: Mapping[str, "pd.Series"], find: Callable[[str], "pd.Series | None"]
    ) -> tuple[Array, Array]:
        """Each row's high and low, for a labeler. `find` gives any other column of numbers.

        Raises InputError if they do not suit the close.
        """
        return columns["close"].to_numpy(), columns["close"].to_numpy()
