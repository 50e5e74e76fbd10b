"""Looks at the cells of a column as text, and names one that is wrong."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from outsample.api.arrays import Array
from outsample.api.tables.dtypes import typed
from outsample.api.tables.markers import MARKERS
from outsample.errors import InputError

Text = Any
"""An Arrow array of strings."""

MOSTLY = 0.8  # the share of its cells from which a column is taken to be of their kind
SAMPLE = 120
ROWS_NAMED = 8


class CellError(InputError):
    """A mistake in one cell: the text before its row, its row from 0, and the text after."""

    def __str__(self) -> str:
        before, row, after = self.args
        return f"{before} row {row + 1:,} {after}"

    @property
    def row(self) -> int:
        return int(self.args[1])

    def at(self, row: int) -> "CellError":
        """The same mistake, with its row counted in the whole table."""
        return CellError(self.args[0], row, self.args[2])


def wrong_cell(name: str, wanted: str, values: Any, wrong: Array, fix: str = "") -> CellError:
    row = int(np.argmax(wrong))
    value = values.iloc[row] if isinstance(values, pd.Series) else values[row].as_py()
    has = "has no value" if types.is_scalar(value) and pd.isna(value) else f'has "{value!s:.80}"'
    return CellError(f'Column "{name}" must hold {wanted}, but', row, f"{has}. {fix}".strip())


def numbered(rows: Array) -> str:
    """Rows for a message, from their positions.

    >>> numbered([4]), numbered(range(10))
    ('row 5', 'rows 1, 2, 3, 4, 5, 6, 7, 8 and 2 more')
    """
    more = f" and {len(rows) - ROWS_NAMED:,} more" * (len(rows) > ROWS_NAMED)
    return f"row{'s' * (len(rows) > 1)} {', '.join(str(r + 1) for r in rows[:ROWS_NAMED])}{more}"


def is_text(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.StringDtype)


def as_text(values: pd.Series) -> Text:
    """Any column as text, with 12.0 written as 12."""
    values = typed(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.array.codes
        return as_text(pd.Series(values.dtype.categories)).take(pa.array(codes, mask=codes < 0))
    if values.dtype.kind == "f":
        values = pd.Series([_whole(value) for value in values.astype(float).tolist()], dtype="str")
    elif values.dtype.kind not in "iu" and not is_text(values):
        values = values.astype("str")
    text = values.array.__arrow_array__() if is_text(values) else pa.array(values)
    return text if text.type == pa.large_string() else text.cast(pa.large_string())


def _whole(number: float) -> str | None:
    return None if number != number else str(number).removesuffix(".0")


def distinct(text: Text) -> tuple[Text, Array]:
    """The different values, and each row's position among them, or -1 where it has none."""
    encoded = pc.dictionary_encode(text if len(text) else pa.array([], text.type))
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return encoded.dictionary, codes.to_numpy()


def sample(text: Text) -> Text:
    """A few values from all over the column, trimmed, with no marker of a missing value."""

    def spread(text: Text) -> Text:
        # Slices, because `take` would first copy every chunk into one.
        starts = range(0, len(text), max(SAMPLE // 4, len(text) // 4))
        some = [word for at in starts for word in text.slice(at, SAMPLE // 4).to_pylist() if word]
        kept = [word for word in map(str.strip, some) if word.lower() not in MARKERS]
        return pa.array(kept, pa.large_string())

    some = spread(text)
    return some if len(some) >= min(20, len(text) / 2) else spread(_known(text))


def _known(text: Text) -> Text:
    return without(pc.unique(text), MARKERS).drop_null()


def without(text: Text, markers: Collection[str]) -> Text:
    """Trimmed, and with no value where one of these markers stood, in any letter case."""
    text = pc.utf8_trim_whitespace(text)
    lower = pa.array([marker.strip().lower() for marker in markers], pa.large_string())
    return pc.if_else(pc.is_in(pc.utf8_lower(text), lower), None, text)


def matches(text: Text, pattern: str) -> Array:
    """Which values match as a whole. The pattern must suit both Python and RE2."""
    if len(text) <= 2 * SAMPLE:  # Arrow compiles it anew each time, which takes longer
        match = re.compile(pattern, re.A).fullmatch
        return np.array([w is not None and bool(match(w)) for w in text.to_pylist()], bool)
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def flags(mask: Any) -> Array:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def raw_pieces(text: Text) -> Iterator[tuple[Array, Array]]:
    """For each chunk, its bytes, and where in them each value starts and the last one ends."""
    for chunk in text.chunks if isinstance(text, pa.ChunkedArray) else [text]:
        if len(chunk) and (data := chunk.buffers()[2]):
            offsets = np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1, 8 * chunk.offset)
            yield np.frombuffer(data, np.uint8), offsets


def raw_bytes(text: Text) -> Iterator[Array]:
    """The bytes of all values, end to end, in pieces."""
    return (data[offsets[0] : offsets[-1]] for data, offsets in raw_pieces(text))


def holds(text: Text, characters: bytes) -> bool:
    """Whether any value has one of these characters. Many times quicker than a pattern."""
    return any((piece == byte).any() for piece in raw_bytes(text) for byte in characters)
