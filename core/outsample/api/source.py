"""The contract of a source: where a table comes from."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from outsample.api.part import Part
from outsample.spec.data import DataSpec

if TYPE_CHECKING:
    import pandas as pd


class Source(Part):
    """Reads a table. What its values mean is decided later, the same way for every source."""

    kind = "source"
    hook = "outsample_sources"

    @abstractmethod
    def accepts(self, data: object) -> bool:
        """Whether `data`, a location or an object in memory, is for this source."""

    @abstractmethod
    def read(self, data: Any, spec: DataSpec) -> "pd.DataFrame":
        """The table, with text left as written. Raises InputError if it cannot be read."""
