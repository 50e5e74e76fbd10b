"""What was decided about one column in training, and the parsing that follows from it."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from outsample.api import Array, ColumnKind
from outsample.api.tables.dtypes import typed
from outsample.api.tables.markers import MARKERS
from outsample.data.parsing import dates, items
from outsample.data.parsing.cells import as_text, matches, wrong_cell
from outsample.data.parsing.clocks import Pairs
from outsample.data.parsing.numbers import Numbers, read_numbers, with_other_mark_only, wrong_mark
from outsample.data.parsing.quantities import assign
from outsample.data.parsing.sentinels import numbers_among
from outsample.data.parsing.truths import truth_of
from outsample.data.parsing.units import ONES, PAIR, is_currency
from outsample.data.parsing.words import (
    LONGEST_LEVEL,
    key,
    levels_of,
    passages,
    recoded,
    text_levels,
)
from outsample.spec.data import DateOrder, DecimalMark

Direction = Literal["increasing", "decreasing"]
SETTLE_ORDER = "Say which comes first with --date-order dmy or --date-order mdy."


class Column(BaseModel):
    """One input. A table's column of numbers and words, or of several units, makes several."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: str
    """One of `PLAIN_KINDS`, or the name of the `plugin`."""
    plugin: ColumnKind | None = Field(default=None, exclude=True)
    source: str | None = None
    """The table's column that it is read from, where that has another name."""
    missing: tuple[str, ...] = ()
    """Texts that mean no value here, besides those that always do among numbers and dates."""
    decimal: DecimalMark | None = None
    """None if no value showed it."""
    decimal_given: bool = False
    """Whether the user named the mark of the rows being read, which leaves no doubt."""
    separator: str | None = None
    """That of the file in which the decimal mark was settled."""
    unit: str = ""
    """The currency or unit of the numbers. Others are converted to it, where they can be."""
    units: tuple[str, ...] = ()
    """Where units are kept apart, those of all the inputs that the table's column makes."""
    mixes: Literal["number", "date"] | None = None
    """What the table's column holds among words. A cell is missing in the part that it is not."""
    largest_share: float | None = None
    """In a column of percentages, above which a bare number cannot be a fraction."""
    pairs: Pairs = None
    date_order: DateOrder | None = None
    serial: bool = False
    """Whether dates may come as a spreadsheet's counts of days."""
    folded: bool = False
    """Whether words that differ only in letter case are one category."""
    digits: int = 0
    """The length of codes such as 00123, whose zeros a spreadsheet drops."""
    truths: tuple[str, str] | None = None
    """The values that every spelling of no, and of yes, is read as. In a checkbox one is blank."""
    monotone: Direction | None = None
    """How the scores must move as it rises. Of two classes, the score is the second's."""

    @property
    def read_from(self) -> str:
        """The name of the table's column."""
        return self.source or self.name

    def alone(self) -> Self:
        """For values that hold this part only, as parsed rows do."""
        return self.model_copy(update={"source": None, "units": (), "mixes": None})

    def parse(self, values: pd.Series) -> Array:
        """The values in the form that encoders take. Raises InputError for one that cannot be."""
        if self.plugin:
            return items.parse(self.name, values, self.plugin)
        values = typed(values)
        if self.kind == "category":
            if self.mixes:
                return self.words(values, self._parsed(values, self.mixes)[1])
            return self.categories(*levels_of(values))
        if self.kind == "text":
            return passages(*text_levels(values), self.missing)
        if self.kind == "boolean" and values.dtype.kind not in "fiub":
            parsed = self._booleans(values)
        else:
            parsed = self._parsed(values, self.kind)[0]
        if self.truths and "" in self.truths:
            return np.where(parsed == self.truths.index(""), np.nan, parsed)
        return parsed

    def _parsed(self, values: pd.Series, kind: str) -> tuple[Array, Array | None]:
        if kind == "date":
            return self._dates(values)
        if values.dtype.kind in "fiub":
            return self.numbers(Numbers(_floats(values)), values)
        read = read_numbers(as_text(values), self.decimal or ".", self.missing, self.pairs)
        if self.truths and self.kind == "number" and read.wrong is not None:
            truths: Array = np.where(read.wrong, self._truths(values), read.values)
            wrong = read.wrong & ~(truths >= 0)
            read = Numbers(truths, wrong if wrong.any() else None, read.units, read.unit_of_row)
        return self.numbers(read, values)

    def categories(self, words: list[str], codes: Array) -> pd.Categorical:
        missing = {marker.strip().lower() for marker in self.missing}

        def spell(word: str) -> str:
            word = key(word[:LONGEST_LEVEL], self.folded)
            if missing and word.lower() in missing:
                return ""
            if self.truths and (truth := truth_of(word)) is not None:
                return self.truths[truth]
            return word.zfill(self.digits) if word.isdigit() else word

        return recoded(words, codes, spell)

    def words(self, values: pd.Series, worded: Array | None) -> pd.Categorical:
        """The word part of a column: the cells in these rows."""
        codes = np.full(len(values), -1, np.int32)
        if worded is None:
            return self.categories([], codes)
        words, codes[worded] = levels_of(values[worded])
        return self.categories(words, codes)

    def numbers(self, read: Numbers, values: pd.Series) -> tuple[Array, Array | None]:
        """This part of the numbers that were read from `values`, and which rows hold words.

        An infinite number counts as missing.
        """
        numbers, worded, name = read.values, read.wrong, self.read_from
        if worded is not None:
            if not self.mixes:
                raise wrong_cell(name, "numbers", values, worded)
            mark = self.decimal or "."
            if (wrong := with_other_mark_only(as_text(values), read, mark)).any():
                raise wrong_mark(name, mark, values, wrong)
        units = self.units or (self.unit,)
        if read.units:
            places, numbers = assign(read, units)
            if units in (("",), (ONES,)):  # a spreadsheet may add a currency's sign
                places[np.array([*map(is_currency, read.units), False])[read.unit_of_row]] = 0
            if (foreign := places < 0).any():
                if not self.mixes:
                    named = " or ".join(f'"{unit}"' for unit in units if unit not in ("", ONES))
                    wanted = f"numbers in {named}" if named else "plain numbers"
                    if read.units[read.unit_of_row[foreign.argmax()]] == PAIR:
                        wanted = "hours, minutes and seconds, such as 0:48:13"
                    raise wrong_cell(name, wanted, values, foreign)
                worded = foreign if worded is None else worded | foreign
            numbers = np.where(places == units.index(self.unit), numbers, np.nan)
        elif self.unit != units[0]:
            numbers = np.full(len(numbers), np.nan)
        void = np.isinf(numbers)
        if self.missing:
            void |= np.isin(read.values, numbers_among(self.missing))
        if self.largest_share is not None:
            bare = True if read.unit_of_row is None else read.unit_of_row < 0
            if (wrong := bare & ~void & (np.abs(read.values) > self.largest_share)).any():
                if not self.mixes:
                    raise wrong_cell(name, "shares, such as 45% or 0.45", values, wrong)
                worded = wrong if worded is None else worded | wrong
                numbers = np.where(wrong, np.nan, numbers)
        return np.where(void, np.nan, numbers) if void.any() else numbers, worded

    def _truths(self, values: pd.Series) -> Array:
        """1 or 0, and -1 for any other word."""
        words, codes = levels_of(values)
        missing = MARKERS.union(marker.strip().lower() for marker in self.missing)
        truths = [
            np.nan if word.strip().lower() in missing else -1 if truth is None else truth
            for word, truth in zip(words, map(truth_of, words), strict=True)
        ]
        return np.array([*truths, np.nan])[codes]

    def _booleans(self, values: pd.Series) -> Array:
        if ((parsed := self._truths(values)) < 0).any():
            raise wrong_cell(self.name, "true or false", values, parsed < 0)
        return parsed

    def _dates(self, values: pd.Series) -> tuple[Array, Array | None]:
        if values.dtype.kind == "M":
            return dates.in_utc(values), None
        text, name = dates.separated(as_text(values)), self.read_from
        if self.serial:
            days = read_numbers(text, self.decimal or ".", self.missing)
            if days.wrong is None:
                return dates.from_serials(self.numbers(days, values)[0]), None
        # Where training saw no date such as 01/02/2024, only the values can prove an order.
        orders = [self.date_order] if self.date_order else dates.likeliest_orders(text)
        moments, wrong = dates.read_dates(text, orders[0] if orders else None, self.missing)
        if len(orders) > 1:
            other = dates.read_dates(text, orders[1], self.missing)[0]
            if (doubted := ~np.isnat(moments) & (moments != other)).any():
                wanted = "dates whose day and month can be told apart"
                raise wrong_cell(name, wanted, values, doubted, SETTLE_ORDER)
        worded = None
        if self.mixes and wrong.any():
            worded = wrong & ~dates.dates_in_some_order(text)
            wrong = wrong & ~worded
        if wrong.any():
            ordered = orders and matches(text.slice(wrong.argmax(), 1), dates.IN_DOUBT)[0]
            wanted = f"dates in the order {orders[0]}" if ordered else "dates"
            raise wrong_cell(name, wanted, values, wrong, SETTLE_ORDER if ordered else "")
        return moments, worded


def _floats(values: pd.Series) -> Array:
    if isinstance(values.dtype, np.dtype):
        return values.to_numpy().astype(np.float64, copy=False)
    return values.to_numpy(np.float64, na_value=np.nan)
