"""Decides what the values of each column mean."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api import Array, DataSpec
from outsample.errors import listed
from outsample.table import cells, dates, mixed, units
from outsample.table.cells import NOT_AVAILABLE, Text, as_text, matches, sample, wrong_cell
from outsample.table.column import Column
from outsample.table.limits import LONGEST_CELL
from outsample.table.names import match, mentions_a_date, names_a_code, names_a_date
from outsample.table.numbers import (
    Numbers,
    has_padded_codes,
    read_numbers,
    spelled_with,
    with_other_mark_only,
    wrong_mark,
)
from outsample.table.quantities import assign, choose_units
from outsample.table.truths import truth_levels
from outsample.table.words import case_matters, is_prose, passages, text_levels

Parsed = tuple[Column, Array]
MOSTLY = 0.8  # the share of numbers from which a column is evidence about the others
HANDFUL = 8  # so few numbers beside an unknown word, as in "3 Series", are labels
ONE_WAY = "numbers that can be read in one way only"
SETTLE_MARK = 'Say which is the decimal mark with --decimal "." or --decimal ",".'


class Reader:
    """Reads the columns of one table. Where a column is in doubt, the others are its evidence."""

    def __init__(self, frame: pd.DataFrame, spec: DataSpec, separator: str | None = None) -> None:
        self.frame, self.spec, self.separator = frame, spec, separator
        self.beside: list[pd.Series] = []
        """Columns of the same file that are not in the frame: the target."""
        self.notes: list[str] = []
        """Decisions that the user may not expect."""

    def parts(self, name: str, values: pd.Series, as_category: bool = False) -> list[Parsed]:
        """The inputs that a column makes. The first has its name, and any words come last."""
        values = cells.typed(values)
        if as_category:
            return [self._words(name, values, prose=False)]
        found = self._bare_dates(name, values) or self._read(name, values)
        column, parsed = found[0]
        plain = len(found) == 1 and column.kind == "number"
        if plain and names_a_date(name) and dates.could_be_serials(parsed):
            column = column.model_copy(update={"kind": "date", "serial": True})
            return [(column, dates.from_serials(parsed))]
        return found

    def read(self, name: str, values: pd.Series, as_category: bool = False) -> Parsed:
        """What a column of one kind is, and its parsed values."""
        return self._single(values, self.parts(name, values, as_category))

    def number(self, name: str, values: pd.Series) -> Parsed:
        """Read a column that has to hold numbers."""
        values = cells.typed(values)
        if values.dtype.kind in "fiub":
            return self._typed(name, values, "number")
        values = values if cells.is_text(values) else as_text(values).to_pandas()
        return self._single(values, self._numbers(name, values, self._sample(values), True))

    def numbers_in(self, name: str, values: pd.Series) -> Parsed | None:
        """Read a text column if it holds numbers."""
        found = self._numbers(name, values, self._sample(values))
        return self._single(values, found) if found else None

    def _read(self, name: str, values: pd.Series) -> list[Parsed]:
        kinds: dict[str, Any] = {"b": "boolean", "M": "date", **dict.fromkeys("fiu", "number")}
        if kind := kinds.get(values.dtype.kind):
            return [self._typed(name, values, kind)]
        if cells.is_text(values):
            some = self._sample(values)
            found = self._dates(name, values, some) or self._numbers(name, values, some)
            if found := found or self._booleans(name, values, some):
                return found
        return [self._words(name, values, prose=True)]

    def _typed(self, name: str, values: pd.Series, kind: Any) -> Parsed:
        column = Column(name=name, kind=kind, missing=self.spec.missing)
        parsed = column.parse(values)
        if kind == "number" and (np.modf(parsed[:1000])[0] > 0).any():
            column = column.model_copy(update={"decimal": "."})
        return _with_truths(column, parsed), parsed

    def _single(self, values: pd.Series, parts: list[Parsed]) -> Parsed:
        """The first part, unless the cells of the others would be lost."""
        column, parsed = parts[0]
        if len(column.units) > 1:
            other = ~np.isnan(parts[1][1])
            fix = f"It has {listed(column.units)}, which do not convert. Write all in one."
            raise wrong_cell(column.name, "numbers in one unit", values, other, fix)
        is_target = column.name not in self.frame.columns and column.kind == "number"
        if column.mixes and not (is_target and self.spec.numeric_target):
            worded, flag = parts[-1][1].codes >= 0, "--numeric-target" * is_target
            raise mixed.refusal(column.name, f"{column.kind}s", values, worded, flag)
        return column, parsed

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the table's numbers show."""
        shown = set[str]()
        for _, some in self._number_columns():
            shown.update(_marks_shown(spelled_with(some, "."), spelled_with(some, ",")))
        return shown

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

    def _numbers(
        self, name: str, values: pd.Series, some: Text, forced: bool = False
    ) -> list[Parsed]:
        """No parts if the column holds labels, unless it is `forced`."""
        point, comma = spelled_with(some, "."), spelled_with(some, ",")
        text = as_text(values)
        if not forced and (
            not _are_common(some, point | comma)
            or (not cells.holds(some, b".,") and has_padded_codes(text))
        ):
            return []
        mark, read = self._mark_and_numbers(name, values, text, _marks_shown(point, comma))
        other = with_other_mark_only(text, read, mark or ".")
        if other.any() and np.array_equal(other, read.wrong):
            raise wrong_mark(name, mark, values, other)
        chosen, numbers = choose_units(read), read.values
        worded = np.zeros(len(text), bool) if read.wrong is None else read.wrong
        if read.units:
            places, numbers = assign(read, chosen)
            worded, numbers = worded | (places < 0), np.where(places < 0, np.nan, numbers)
        if not forced and self._labelled(name, text, read.units, len(chosen), numbers, worded):
            return []
        largest = None
        if chosen[0] == "%":
            shares = read.values[read.unit_of_row == read.units.index("%")]
            largest = max(1.0, 2 * float(np.abs(shares).max()))
        column = Column(
            name=name,
            kind="number",
            missing=self.spec.missing,
            decimal=mark,
            separator=self.separator,
            unit=chosen[0],
            units=chosen if len(chosen) > 1 else (),
            mixes="number" if worded.any() else None,
            largest_share=largest,
        )
        apart = (mixed.part_of(column, unit, self.frame.columns, unit=unit) for unit in chosen[1:])
        parts = [(each, each.numbers(read, values)[0]) for each in (column, *apart)]
        parts[0] = _with_truths(*parts[0]), parts[0][1]
        for unit in chosen:
            sizes = {each: units.factor(each, unit) for each in read.units}
            if converted := [each for each, size in sizes.items() if size not in (None, 1)]:
                into = "plain numbers" if unit == units.ONES else f'"{unit}"'
                self.notes.append(f'Converted {listed(converted)} in "{name}" to {into}.')
        return parts + self._word_part(column, values, worded)

    def _labelled(
        self,
        name: str,
        text: Text,
        written: tuple[str, ...],
        parts: int,
        numbers: Array,
        worded: Array,
    ) -> bool:
        if worded.any():
            return self._among_labels(name, "numbers", text, numbers, worded)
        if parts > 1:
            return mixed.are_few(numbers) or names_a_code(name)
        if (
            len(written) == 1
            and mixed.are_few(numbers)
            and matches(sample(text), r"\d+[A-Za-z]").all()
        ):
            return True  # such as the decades 80s and 90s
        unknown = written and not any(map(units.is_known, written))
        return bool(unknown and (mixed.are_few(numbers, HANDFUL) or names_a_code(name)))

    def _among_labels(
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

    def _word_part(self, column: Column, values: pd.Series, worded: Array) -> list[Parsed]:
        if not column.mixes:
            return []
        part = mixed.part_of(column, "words", self.frame.columns, kind="category", folded=True)
        return [(part, part.words(values, worded))]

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
        sign = "." if "." in text[int(doubted.argmax())].as_py() else ","
        agreed = next(iter(self.marks)) if len(self.marks) == 1 else None
        if mark := agreed or ("." if is_usual(sign, self.separator) else None):
            return mark, read[mark]
        raise wrong_cell(name, ONE_WAY, values, doubted, SETTLE_MARK)

    def _bare_dates(self, name: str, values: pd.Series) -> list[Parsed]:
        """Numbers such as 20220629 are dates in a column that is said to hold dates."""
        said = mentions_a_date(name) or match(getattr(self.spec, "time", None) or "", [name])
        if not said or not (cells.is_text(values) or values.dtype.kind in "fiu"):
            return []
        some = self._sample(
            values if cells.is_text(values) else values.dropna().iloc[:: 1 + len(values) // 100]
        )
        if not len(some) or dates.look_like_bare_dates(some).mean() < 0.5:
            return []
        text = dates.separated(as_text(values))
        # A stand-in such as 0 or 99999999 may be among dates, but not just any number.
        different = pc.unique(text)
        odd = ~dates.dates_in_some_order(different) & matches(different, r"[-\d./]+")
        if odd.sum() > max(2, len(different) / 50):
            return []
        return self._dates(name, text.to_pandas(), dates.separated(some))

    def _dates(self, name: str, values: pd.Series, some: Text) -> list[Parsed]:
        if not _are_common(some, dates.look_like_dates(some)):
            return []
        text, missing = dates.separated(as_text(values)), self.spec.missing
        moments, wrong = dates.read_dates(text, self.spec.date_order, missing)
        orders: list[Any] = [self.spec.date_order]
        if wrong.any() and not self.spec.date_order and (likeliest := dates.likeliest_orders(text)):
            orders = likeliest
            moments, wrong = dates.read_dates(text, orders[0], missing)
        # Dates in two orders are no words. Parsing them names the first that differs.
        worded = wrong & ~dates.dates_in_some_order(text) if wrong.any() else wrong
        if worded.any() and self._among_labels(name, "dates", text, moments, worded):
            return []
        column = Column(
            name=name,
            kind="date",
            missing=missing,
            date_order=orders[0] if len(orders) == 1 else None,
            mixes="date" if worded.any() else None,
        )
        settled = len(orders) == 1 and np.array_equal(wrong, worded)
        parsed = moments if settled else column.parse(values)
        return [(column, parsed), *self._word_part(column, values, worded)]

    def _booleans(self, name: str, values: pd.Series, some: Text) -> list[Parsed]:
        if not len(some) or not matches(some, "(?i:true|false)").all():
            return []
        words = cells.without(pc.unique(as_text(values)), NOT_AVAILABLE.union(self.spec.missing))
        if not matches(words.drop_null(), "(?i:true|false)").all():
            return []
        column = Column(name=name, kind="boolean", missing=self.spec.missing)
        return [(column, column.parse(values))]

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
        parsed = column.categories(words, codes)
        if len(words) <= mixed.FEW_LEVELS and (truths := truth_levels(parsed.categories.tolist())):
            column = column.model_copy(update={"truths": truths})
            parsed = column.categories(words, codes)
        return column, parsed

    def may_be_missing(self, word: str) -> bool:
        word = word.strip()
        return bool(word) and word.lower() in NOT_AVAILABLE and word not in self.spec.not_missing


def infer_column(name: str, values: pd.Series, spec: DataSpec | None = None) -> Column:
    """What one column is, judged alone."""
    return Reader(pd.DataFrame(), spec or DataSpec()).read(name, values)[0]


def are_words(levels: pd.Index) -> bool:
    """Whether text with these values can only be labels or prose, however often each occurs."""
    text = cells.without(as_text(pd.Series(levels)), cells.MARKERS).drop_null()
    others = (
        _look_like_numbers(text) | dates.look_like_dates(text) | matches(text, "(?i:true|false)")
    )
    return not others.any()


def is_usual(sign: str, separator: str | None) -> bool:
    """Whether, with no other sign, 1.234 is a fraction or 1,234 a whole number.

    They are, except in the kinds of file that are written where a comma is the decimal mark.
    """
    return separator in (None, ",") or (sign == "." and separator != ";")


def _are_common(some: Text, found: Array) -> bool:
    """Whether these are half of the cells, or of the different values."""
    if not found.any():
        return False
    return bool(found.mean() >= 0.5) or 2 * len(pc.unique(some.filter(found))) >= len(
        pc.unique(some)
    )


def _with_truths(column: Column, parsed: Array) -> Column:
    """Numbers that are all 0 or 1 may come as no and yes later."""
    if column.kind != "number" or column.unit or column.mixes:
        return column
    for numbers in (parsed[:50], parsed):
        if not ((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all():
            return column
    return column.model_copy(update={"truths": ("0", "1")})


def _look_like_numbers(text: Text) -> Array:
    return spelled_with(text, ".") | spelled_with(text, ",")


def _marks_shown(point: Array, comma: Array) -> list[str]:
    """From which values are numbers under each decimal mark."""
    return [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
