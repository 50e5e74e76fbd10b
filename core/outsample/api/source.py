"""The contract of a source: where a table comes from."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from outsample.api.data_spec import DataSpec, file_name
from outsample.api.part import Part
from outsample.api.tables import limits
from outsample.api.tables.markers import MARKERS

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    """The rows that a source read, and what it knows about them."""

    frame: "pd.DataFrame"
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as which sheet was chosen."""
    target: str | None = None
    """The column that holds the answers, unless the user names another."""
    separator: str | None = None
    """Between the fields of delimited text. It is evidence of the decimal mark."""
    coded_text: tuple[str, ...] = ()
    """Text columns that are categoricals only to save time, and so may hold numbers or dates."""


class Source(Part):
    """Reads a table. What its values mean is decided later, the same way for every source.

    A location arrives with its secrets filled in. They are struck out of any error that is raised,
    but a source must not log them.
    """

    kind = "source"
    hook = "outsample_sources"

    @abstractmethod
    def accepts(self, data: object) -> bool:
        """Whether `data`, a location or an object in memory, is for this source."""

    @abstractmethod
    def read(self, data: Any, spec: DataSpec) -> "Table | pd.DataFrame":
        """The table, with text left as written. A plain frame does where there is no more to say.

        With `spec.keep_rows`, as at prediction, it must leave out no row on a guess.

        Raises SourceUnavailableError if trying again may help, and otherwise InputError.
        """

    def batches(self, data: Any, spec: DataSpec) -> Iterator["Table | pd.DataFrame"]:
        """The same rows in at least one part.

        Override it to predict in bounded memory, and to let a run sample a table beyond memory.
        """
        yield self.read(data, spec)

    def uses(self, data: Any, spec: DataSpec) -> Collection[str]:
        """Which of the settings, such as query, sheet and header_row, it heeds for `data`.

        A user who gives one of the others is told so.
        """
        return tuple(DataSpec.model_fields)

    @staticmethod
    def means_no_value(cell: str) -> bool:
        """Whether a cell is empty, or holds one of the usual words for that, such as N/A."""
        return cell.strip().lower() in MARKERS

    @staticmethod
    def frame(table: Any) -> "pd.DataFrame":
        """An Arrow table as a frame, with no whole number turned into a float."""
        from outsample.api.tables.frames import as_frame  # pandas is slow to import

        return as_frame(table)

    @staticmethod
    def file_name(location: str) -> str:
        """The last part of a path or a URL, without its query."""
        return file_name(location)

    @staticmethod
    def check_size(what: str, size: float = 0, columns: int = 0) -> None:
        """Raise InputError if a table of at least `size` bytes is past the limits.

        Call it in `read`, before memory runs out. A run then draws a sample from `batches`.
        """
        limits.check_columns(columns, what)
        limits.check_size(size, what)
