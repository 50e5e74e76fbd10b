"""The contract of a kind of column whose cells are whole things, such as images."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.items import Item
from outsample.api.part import Part

PLAIN_KINDS = ("number", "boolean", "date", "category", "text")
"""Those that need no plugin."""


class ColumnKind(Part):
    """Turns cells into `Item`s, for the encoders whose `column_kind` is its name.

    A cell arrives as trimmed text, or as the object that the table holds. It is never missing.
    """

    kind = "column kind"
    hook = "outsample_column_kinds"

    holds: ClassVar[str]
    """What its cells are, for messages: "images"."""
    endings: ClassVar[tuple[str, ...]] = ()
    """Of its files, in lower case. If it has any, a cell that it does not recognize is a path.
    A served model refuses those."""
    inline: ClassVar[str] = "its contents"
    """How a cell is written in place of a path, for that refusal."""
    optional: ClassVar[bool] = True
    """Whether a cell may be missing. Encoders then get None."""
    on_request: ClassVar[bool] = False
    """Whether only the tasks that name it in `column_kinds` read it."""
    source_name: ClassVar[str | None] = None
    """What sources call such a column where their files give it no name."""

    @abstractmethod
    def recognizes(self, cell: Any) -> bool:
        """Whether the cell itself holds one, at a glance. A sample of a column must all pass."""

    @abstractmethod
    def parse(self, cell: Any) -> Item:
        """The inverse of `Item.written`. It must open no file: a server's clients send the cells.

        Any error refuses the cell. The user is shown the message of an InputError.
        """

    def open(self, path: Path) -> Item:
        """As `parse`, of a file that exists, for a kind with `endings`. Threads call both."""
        raise NotImplementedError

    @abstractmethod
    def invent(self, known: Sequence[Any], random: np.random.Generator) -> Item:
        """A made-up item, shaped like the `known` ones if any, that gives none of them away.

        A model stores a few, to check its predictions when it is loaded.
        """

    def thumbnail(self, item: Any, size: int) -> Array:
        """(size, size, 3) bytes. With it, the report shows the worst mistakes."""
        raise NotImplementedError

    def is_path(self, cell: Any) -> bool:
        return bool(self.endings) and not self.recognizes(cell)
