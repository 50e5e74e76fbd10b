"""The decimal mark of new rows. No cell changes how another is read, and a doubt is refused."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.data.parsing.cells import CellError, as_text, holds, matches, wrong_cell
from outsample.data.parsing.column import Column
from outsample.data.parsing.context import Context
from outsample.data.parsing.number_columns import ONE_WAY, SETTLE_MARK, is_usual
from outsample.data.parsing.numbers import other_mark, read_numbers
from outsample.spec.data import TableSpec

THREE_DIGITS = r"\D*[1-9]\d?\d?{}\d\d\d(?:[^\d.,].*)?"


def with_other_mark(column: Column, values: pd.Series) -> Array | None:
    """A column that its own mark cannot read, if the other reads all of it."""
    if "number" not in (column.kind, column.mixes) or column.decimal_given:
        return None
    try:
        other = column.model_copy(update={"decimal": other_mark(column.decimal or ".")})
        return other.parse(values)
    except CellError:
        return None


def refuse_doubts(
    columns: Iterable[Column],
    frame: pd.DataFrame,
    switched: Collection[Column],
    separator: str | None,
) -> None:
    """Raise CellError for a cell such as 1.250, where the file casts doubt on its column's mark.

    The `columns` are numbers that came as text. The `switched` ones were read
    with the other mark than in training.
    """
    disproved, context = {column.decimal or "." for column in switched}, None
    for column in columns:
        mark = column.decimal or "."
        foreign = separator not in (None, ",", column.separator)
        # The mark that its own column showed in training is that mark, whatever other columns hold.
        trusted = column.decimal and column not in switched and separator in (None, ",")
        if column.decimal_given or (column.decimal and not foreign and mark not in disproved):
            continue
        values = frame[column.read_from]
        for sign in other_mark(mark) if trusted else ".,":
            if not (doubted := _two_ways(values, sign)).any():
                continue
            context = context or Context(frame, TableSpec())
            shown = context.marks
            asked = mark == "." and not is_usual(sign, separator) and "." not in shown
            if asked or mark in disproved or (not column.decimal and "," in shown):
                raise wrong_cell(column.read_from, ONE_WAY, values, doubted, SETTLE_MARK)


def _two_ways(values: pd.Series, sign: str) -> Array:
    """Which cells hold a number in which this sign may be the decimal mark or not."""
    text = as_text(typed(values))
    if not holds(text, sign.encode()):
        return np.zeros(len(text), bool)
    found = matches(text, THREE_DIGITS.format(f"[{sign}]"))
    if found.any():
        point, comma = (read_numbers(text.filter(found), mark).values for mark in ".,")
        found = found.copy()
        found[found] = np.abs(point - comma) > 0
    return found
