"""What was decided about one column in training, and the parsing that follows from it."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array
from outsample.spec.data import DateOrder, DecimalMark
from outsample.table import items
from outsample.table.cells import MARKERS, as_text, matches, typed, without, wrong_cell
from outsample.table.dates import IN_DOUBT, from_serials, in_utc, likeliest_orders, read_dates
from outsample.table.numbers import CURRENCY, Numbers, read_numbers
from outsample.table.words import LONGEST_LEVEL, key, levels_of, passages, recoded, text_levels

ColumnKind = Literal["number", "boolean", "date", "category", "text", "image", "array"]
TRUE, FALSE = r"(?i:true|t|yes|y)|1(?:\.0)?", r"(?i:false|f|no|n)|0(?:\.0)?"
SETTLE_ORDER = "Say which comes first with --date-order dmy or --date-order mdy."


class Column(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    kind: ColumnKind
    source: str | None = None
    """The table's column that it is read from, where that has another name."""
    missing: tuple[str, ...] = ()
    """Texts that mean no value here, besides those that always do among numbers and dates."""
    decimal: DecimalMark | None = None
    """None if no value showed it."""
    unit: str = ""
    """The currency or unit that was written beside the numbers."""
    largest_share: float | None = None
    """In a column of percentages, above which a bare number cannot be a fraction."""
    date_order: DateOrder | None = None
    serial: bool = False
    """Whether dates may come as a spreadsheet's counts of days."""
    folded: bool = False
    """Whether words that differ only in letter case are one category."""
    digits: int = 0
    """The length of codes such as 00123, whose zeros a spreadsheet drops."""

    def parse(self, values: pd.Series) -> Array:
        """The values in the form that encoders take. Raises InputError for one that cannot be."""
        if self.kind in items.KINDS:
            return (items.pictures if self.kind == "image" else items.arrays)(self.name, values)
        values = typed(values)
        if self.kind == "category":
            return self.categories(*levels_of(values))
        if self.kind == "text":
            return passages(*text_levels(values), self.missing)
        if self.kind == "date":
            return self._dates(values)
        if values.dtype.kind in "fiub":
            return self.numbers(Numbers(_floats(values)), values)
        if self.kind == "boolean":
            return self._booleans(values)
        return self.numbers(
            read_numbers(as_text(values), self.decimal or ".", self.missing), values
        )

    def categories(self, words: list[str], codes: Array) -> pd.Categorical:
        missing = {marker.strip().lower() for marker in self.missing}

        def spell(word: str) -> str:
            word = key(word[:LONGEST_LEVEL], self.folded)
            if missing and word.lower() in missing:
                return ""
            return word.zfill(self.digits) if word.isdigit() else word

        return recoded(words, codes, spell)

    def numbers(self, read: Numbers, values: pd.Series) -> Array:
        """Check numbers that were read from `values`. An infinite one counts as missing."""
        numbers = read.values
        if read.wrong is not None:
            raise wrong_cell(self.name, "numbers", values, read.wrong)
        for position, unit in enumerate(read.units):
            if unit != self.unit and (
                self.unit or not matches(as_text(pd.Series([unit])), CURRENCY)[0]
            ):
                wanted = f'numbers in "{self.unit}"' if self.unit else "plain numbers"
                raise wrong_cell(self.name, wanted, values, read.unit_of_row == position)
        if self.largest_share is not None:
            bare = True if read.unit_of_row is None else read.unit_of_row < 0
            if (wrong := bare & (np.abs(numbers) > self.largest_share)).any():
                raise wrong_cell(self.name, "shares, such as 45% or 0.45", values, wrong)
        void = np.isinf(numbers)
        if self.missing:
            void |= np.isin(numbers, pd.to_numeric(list(self.missing), errors="coerce"))
        return np.where(void, np.nan, numbers) if void.any() else numbers

    def _booleans(self, values: pd.Series) -> Array:
        words, codes = levels_of(values)
        text = without(as_text(pd.Series(words, dtype="str")), MARKERS.union(self.missing))
        truths = np.select(
            [matches(text, TRUE), matches(text, FALSE), matches(text, r"[\s\S]*")],
            [1, 0, -1],
            np.nan,
        )
        parsed = np.append(truths, np.nan)[codes]
        if (parsed < 0).any():
            raise wrong_cell(self.name, "true or false", values, parsed < 0)
        return parsed

    def _dates(self, values: pd.Series) -> Array:
        if values.dtype.kind == "M":
            return in_utc(values)
        text = as_text(values)
        if (
            self.serial
            and (days := read_numbers(text, self.decimal or ".", self.missing)).wrong is None
        ):
            return from_serials(self.numbers(days, values))
        # Where training saw no date such as 01/02/2024, only the values can prove an order.
        orders = [self.date_order] if self.date_order else likeliest_orders(text)
        moments, wrong = read_dates(text, orders[0] if orders else None, self.missing)
        if len(orders) > 1:
            other = read_dates(text, orders[1], self.missing)[0]
            if (doubted := ~np.isnat(moments) & (moments != other)).any():
                wanted = "dates whose day and month can be told apart"
                raise wrong_cell(self.name, wanted, values, doubted, SETTLE_ORDER)
        if wrong.any():
            ordered = orders and matches(text.slice(wrong.argmax(), 1), IN_DOUBT)[0]
            wanted = f"dates in the order {orders[0]}" if ordered else "dates"
            raise wrong_cell(self.name, wanted, values, wrong, SETTLE_ORDER if ordered else "")
        return moments


def _floats(values: pd.Series) -> Array:
    if isinstance(values.dtype, np.dtype):
        return values.to_numpy().astype(np.float64, copy=False)
    return values.to_numpy(np.float64, na_value=np.nan)
