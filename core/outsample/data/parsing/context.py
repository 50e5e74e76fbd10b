"""What a table's other columns and its settings say, where one column is in doubt."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.data.parsing import cells, mixed
from outsample.data.parsing.cells import MOSTLY, Text, as_text, sample
from outsample.data.parsing.column import Column
from outsample.data.parsing.numbers import (
    spelled_with,
)
from outsample.data.parsing.sentinels import in_both_precisions
from outsample.spec.data import TableSpec

Parsed = tuple[Column, Array]


class Context:
    def __init__(self, frame: pd.DataFrame, spec: TableSpec, separator: str | None = None) -> None:
        self.frame, self.spec, self.separator = frame, spec, separator
        self.as_of: str | None = getattr(spec, "as_of", None)
        """The earlier release whose run is being resumed or rebuilt."""
        self.missing_numbers = spec.missing if self.as_of else in_both_precisions(spec.missing)
        self.beside: list[pd.Series] = []
        """Columns of the same file that are not in the frame: the target."""
        self.notes: list[str] = []
        """Decisions that the user may not expect."""

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the table's numbers show."""
        shown = set[str]()
        for _, some in self._number_columns():
            shown.update(marks_shown(spelled_with(some, "."), spelled_with(some, ",")))
        return shown

    def is_target(self, name: str) -> bool:
        return name not in self.frame.columns

    def among_numbers(self, word: str) -> bool:
        """Whether a column of numbers has this word in place of a value."""
        return any(
            pc.any(pc.equal(pc.utf8_trim_whitespace(text), word.strip())).as_py()
            for text, _ in self._number_columns()
        )

    def _number_columns(self) -> Iterator[tuple[Text, Text]]:
        for values in map(typed, chain(self.beside, map(self.frame.get, self.frame))):
            if cells.is_text(values):
                some = self.sample(values)
                if len(some) and look_like_numbers(some).mean() >= MOSTLY:
                    yield as_text(values), some

    def sample(self, values: pd.Series) -> Text:
        text = as_text(values)
        return sample(cells.without(text, self.spec.missing) if self.spec.missing else text)

    def among_labels(
        self, name: str, wanted: str, text: Text, parsed: Array, worded: Array
    ) -> bool:
        words = text.filter(worded)
        if not mixed.are_labels(name, parsed, words):
            return False
        good = np.count_nonzero(~np.isnan(parsed))
        if good >= MOSTLY * (good + len(words)):
            example = words[0].as_py()
            self.notes.append(
                f'Read "{name}" as labels, since it has "{example:.80}" among {wanted}.'
            )
        return True

    def word_part(self, column: Column, values: pd.Series, worded: Array) -> list[Parsed]:
        if not column.mixes:
            return []
        part = mixed.part_of(column, "words", self.frame.columns, kind="category", folded=True)
        return [(part, part.words(values, worded))]


def are_common(some: Text, found: Array) -> bool:
    """Whether these are half of the cells, or of the different values."""
    if not found.any():
        return False
    return bool(found.mean() >= 0.5) or 2 * len(pc.unique(some.filter(found))) >= len(
        pc.unique(some)
    )


def look_like_numbers(text: Text) -> Array:
    return spelled_with(text, ".") | spelled_with(text, ",")


def marks_shown(point: Array, comma: Array) -> list[str]:
    """From which values are numbers under each decimal mark."""
    return [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
