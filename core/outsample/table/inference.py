"""Decides what the values of each column mean."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api import Array, DataSpec
from outsample.table import cells
from outsample.table.cells import NOT_AVAILABLE, Text, as_text, matches, sample, wrong_cell
from outsample.table.column import Column
from outsample.table.dates import (
    could_be_serials,
    from_serials,
    likeliest_orders,
    look_like_dates,
    read_dates,
)
from outsample.table.limits import LONGEST_CELL
from outsample.table.names import names_a_code, names_a_date
from outsample.table.numbers import Numbers, has_padded_codes, read_numbers, spelled_with
from outsample.table.words import case_matters, is_prose, passages, text_levels

Parsed = tuple[Column, Array]
FEW_LEVELS = 20  # so few numbers, with a word among them such as "5+", are categories
MOSTLY = 0.8  # the share of numbers or dates from which the other values are taken for mistakes
CODE = r"[A-Za-z]{1,4}[-_]?\d[-\w.]*"
SETTLE_MARK = 'Say which is the decimal mark with --decimal "." or --decimal ",".'


class Reader:
    """Reads the columns of one table. Where a column is in doubt, the others are its evidence."""

    def __init__(self, frame: pd.DataFrame, spec: DataSpec, separator: str | None = None) -> None:
        self.frame, self.spec, self.separator = frame, spec, separator
        self.beside: list[pd.Series] = []
        """Columns of the same file that are not in the frame: the target."""
        self.notes: list[str] = []
        """Decisions that the user may not expect."""

    def read(self, name: str, values: pd.Series, as_category: bool = False) -> Parsed:
        """What the column is, and its parsed values."""
        values = cells.typed(values)
        if as_category:
            return self._words(name, values, prose=False)
        column, parsed = self._read(name, values)
        if column.kind == "number" and names_a_date(name) and could_be_serials(parsed):
            return column.model_copy(update={"kind": "date", "serial": True}), from_serials(parsed)
        return column, parsed

    def _read(self, name: str, values: pd.Series) -> Parsed:
        kinds: dict[str, Any] = {"b": "boolean", "M": "date", **dict.fromkeys("fiu", "number")}
        if kind := kinds.get(values.dtype.kind):
            column = Column(name=name, kind=kind, missing=self.spec.missing)
            return column, column.parse(values)
        if cells.is_text(values):
            some = self._sample(values)
            found = self._numbers(name, values, some) or self._dates(name, values, some)
            if found := found or self._booleans(name, values, some):
                return found
        return self._words(name, values, prose=True)

    def number(self, name: str, values: pd.Series) -> Parsed:
        """Read a column that has to hold numbers."""
        column, parsed = self._read(name, cells.typed(values))
        if column.kind != "number":
            column = Column(name=name, kind="number", decimal=self.spec.decimal or self.mark)
            parsed = column.parse(values)
        return column, parsed

    def numbers_in(self, name: str, values: pd.Series) -> Parsed | None:
        """Read a text column if it holds numbers."""
        return self._numbers(name, values, self._sample(values))

    @cached_property
    def mark(self) -> Any:
        """The decimal mark that the table's numbers agree on, or None."""
        shown = set[str]()
        for _, some in self._number_columns():
            shown.update(_marks_shown(spelled_with(some, "."), spelled_with(some, ",")))
        return shown.pop() if len(shown) == 1 else None

    def among_numbers(self, word: str) -> bool:
        """Whether a column of numbers has this word in place of a value."""
        return any(
            pc.any(pc.equal(pc.utf8_trim_whitespace(text), word.strip())).as_py()
            for text, _ in self._number_columns()
        )

    def _number_columns(self) -> Iterator[tuple[Text, Text]]:
        for values in map(cells.typed, chain(self.beside, map(self.frame.get, self.frame))):
            if cells.is_text(values):
                some = self._sample(values)
                if len(some) and _look_like_numbers(some).mean() >= MOSTLY:
                    yield as_text(values), some

    def _sample(self, values: pd.Series) -> Text:
        text = as_text(values)
        return sample(cells.without(text, self.spec.missing) if self.spec.missing else text)

    def _numbers(self, name: str, values: pd.Series, some: Text) -> Parsed | None:
        point, comma = spelled_with(some, "."), spelled_with(some, ",")
        if not len(some) or (point | comma).mean() < 0.5:
            return None
        text = as_text(values)
        if not cells.holds(some, b".,") and has_padded_codes(text):
            return None
        mark, read = self._mark_and_numbers(name, values, text, _marks_shown(point, comma))
        if read.wrong is not None:
            if _look_like_numbers(text.filter(read.wrong)).all():
                raise wrong_cell(
                    name, f'numbers whose decimal mark is "{mark}"', values, read.wrong
                )
            self._refuse_strays(name, "numbers", values, read.values, read.wrong)
            return None
        if len(read.units) > 1 and _few(read.values):
            return None
        unit, largest = read.units[0] if read.units else "", None
        if unit == "%":
            largest = max(1.0, 2 * float(np.abs(read.values[read.unit_of_row == 0]).max()))
        column = Column(
            name=name,
            kind="number",
            missing=self.spec.missing,
            decimal=mark,
            unit=unit,
            largest_share=largest,
        )
        return column, column.numbers(read, values)

    def _mark_and_numbers(
        self, name: str, values: pd.Series, text: Text, shown: list[str]
    ) -> tuple[Any, Numbers]:
        missing = self.spec.missing
        if mark := self.spec.decimal or (shown[0] if len(shown) == 1 else None):
            return mark, read_numbers(text, mark, missing)
        if not cells.holds(text, b".,"):
            return None, read_numbers(text, ".", missing)
        read = {mark: read_numbers(text, mark, missing) for mark in ".,"}
        point, comma = read.values()
        if point.mistakes != comma.mistakes:
            mark = "." if point.mistakes < comma.mistakes else ","
            return mark, read[mark]
        doubted = np.abs(point.values - comma.values) > 0
        if not doubted.any():
            return None, point
        # With no other sign, 1.234 is a fraction and 1,234 a whole number, except in the kinds of
        # file that are written where a comma is the decimal mark.
        dotted = "." in text[int(doubted.argmax())].as_py()
        usual = self.separator in (None, ",") or (dotted and self.separator != ";")
        if mark := self.mark or ("." if usual else None):
            return mark, read[mark]
        wanted = "numbers that can be read in one way only"
        raise wrong_cell(name, wanted, values, doubted, SETTLE_MARK)

    def _dates(self, name: str, values: pd.Series, some: Text) -> Parsed | None:
        if not len(some) or look_like_dates(some).mean() < 0.5:
            return None
        text, missing = as_text(values), self.spec.missing
        moments, wrong = read_dates(text, self.spec.date_order, missing)
        orders: list[Any] = [self.spec.date_order]
        if wrong.any() and not self.spec.date_order and (likeliest := likeliest_orders(text)):
            orders = likeliest
            moments, wrong = read_dates(text, orders[0], missing)
        # Dates in two orders are no set of labels. Parsing them names the first that differs.
        mixed = wrong.any() and np.array_equal(wrong, wrong & _dates_in_some_order(text))
        if wrong.any() and not mixed:
            self._refuse_strays(name, "dates", values, moments, wrong)
            return None
        order = orders[0] if len(orders) == 1 else None
        column = Column(name=name, kind="date", missing=missing, date_order=order)
        return column, moments if len(orders) == 1 and not mixed else column.parse(values)

    def _booleans(self, name: str, values: pd.Series, some: Text) -> Parsed | None:
        if not len(some) or not matches(some, "(?i:true|false)").all():
            return None
        words = cells.without(pc.unique(as_text(values)), NOT_AVAILABLE.union(self.spec.missing))
        if not matches(words.drop_null(), "(?i:true|false)").all():
            return None
        column = Column(name=name, kind="boolean", missing=self.spec.missing)
        return column, column.parse(values)

    def _refuse_strays(
        self, name: str, wanted: str, values: pd.Series, parsed: Array, wrong: Array
    ) -> None:
        """Raise, unless the values that did not parse show the column to hold labels or codes."""
        good, strays = np.count_nonzero(~np.isnan(parsed)), as_text(values).filter(wrong)
        one_word = len(pc.unique(strays)) <= 3
        labels = _few(parsed) or matches(strays, CODE).all()
        if not labels and (one_word or good >= MOSTLY * (good + len(strays))):
            raise wrong_cell(
                name,
                f"{wanted}, as {good:,} of its rows do",
                values,
                wrong,
                f'Correct it, or give --missing "{strays[0].as_py().strip():.80}" if it means no '
                f'value, or --category "{name}" if the column holds labels.',
            )
        if good >= MOSTLY * (good + len(strays)):
            example = strays[0].as_py()
            self.notes.append(
                f'Read "{name}" as labels, since it has "{example:.80}" among {wanted}.'
            )

    def _words(self, name: str, values: pd.Series, prose: bool) -> Parsed:
        missing = self.spec.missing
        found, codes = text_levels(values)
        long = cells.flags(pc.greater(pc.binary_length(found), LONGEST_CELL))
        if long.any():
            wanted = f"at most {LONGEST_CELL:,} bytes in a cell"
            raise wrong_cell(name, wanted, values, np.append(long, False)[codes])
        if prose and is_prose(found, int(np.count_nonzero(codes >= 0))):
            column = Column(name=name, kind="text", missing=missing)
            return column, passages(found, codes, missing)
        words = found.to_pylist()
        # NA is missing where the file writes it so, unless that would merge it with empty cells,
        # or it stands among codes like itself.
        marker = next((word for word in words if self.may_be_missing(word)), None)
        among_codes = matches(found, "[A-Z]{2}").sum() > 1
        if marker and not among_codes and codes.min() >= 0 and self.among_numbers(marker):
            missing = (*missing, marker)
        numeric = found.filter(matches(found, r"\d+"))
        lengths = pc.unique(pc.binary_length(numeric)).to_pylist()
        column = Column(
            name=name,
            kind="category",
            missing=missing,
            folded=not names_a_code(name) and not case_matters(words),
            digits=lengths[0] if len(lengths) == 1 and has_padded_codes(numeric) else 0,
        )
        return column, column.categories(words, codes)

    def may_be_missing(self, word: str) -> bool:
        word = word.strip()
        return bool(word) and word.lower() in NOT_AVAILABLE and word not in self.spec.not_missing


def infer_column(name: str, values: pd.Series, spec: DataSpec | None = None) -> Column:
    """What one column is, judged alone."""
    return Reader(pd.DataFrame(), spec or DataSpec()).read(name, values)[0]


def are_words(levels: pd.Index) -> bool:
    """Whether text with these values can only be labels or prose, however often each occurs."""
    text = cells.without(as_text(pd.Series(levels)), cells.MARKERS).drop_null()
    others = _look_like_numbers(text) | look_like_dates(text) | matches(text, "(?i:true|false)")
    return not others.any()


def _dates_in_some_order(text: Text) -> Array:
    return ~(read_dates(text, "dmy")[1] & read_dates(text, "mdy")[1])


def _look_like_numbers(text: Text) -> Array:
    return spelled_with(text, ".") | spelled_with(text, ",")


def _marks_shown(point: Array, comma: Array) -> list[str]:
    """From which values are numbers under each decimal mark."""
    return [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]


def _few(parsed: Array) -> bool:
    known = parsed[~np.isnan(parsed)]
    return len(pd.unique(known)) <= min(FEW_LEVELS, len(known) / 2)
