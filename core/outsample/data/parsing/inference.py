"""Decides what the values of each column mean."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api.tables.dtypes import typed
from outsample.api.tables.limits import LONGEST_CELL
from outsample.api.tables.markers import MARKERS, NOT_AVAILABLE
from outsample.data.parsing import cells, dates, mixed, units
from outsample.data.parsing.cells import Text, as_text, matches, wrong_cell
from outsample.data.parsing.column import Column
from outsample.data.parsing.context import Context, Parsed, look_like_numbers
from outsample.data.parsing.date_columns import bare_date_parts, date_parts
from outsample.data.parsing.names import names_a_code, names_a_date
from outsample.data.parsing.number_columns import number_parts
from outsample.data.parsing.numbers import (
    has_padded_codes,
)
from outsample.data.parsing.truths import truth_levels, truth_numbers
from outsample.data.parsing.words import case_matters, is_prose, passages, text_levels
from outsample.spec.data import TableSpec

TRUE_OR_FALSE = "(?i:true|false)"


class Reader(Context):
    """Reads the columns of one table."""

    def parts(self, name: str, values: pd.Series, as_category: bool = False) -> list[Parsed]:
        """The inputs that a column makes. The first has its name, and any words come last."""
        values = typed(values)
        if as_category:
            return [self._words(name, values, prose=False)]
        found = bare_date_parts(self, name, values) or self._read(name, values)
        column, parsed = found[0]
        plain = len(found) == 1 and column.kind == "number"
        if plain and names_a_date(name) and dates.could_be_serials(parsed):
            column = column.model_copy(update={"kind": "date", "serial": True})
            return [(column, dates.from_serials(parsed))]
        if (plain and not column.unit) or column.kind == "boolean":
            return [(column.model_copy(update={"truths": truth_numbers(parsed)}), parsed)]
        return found

    def read(self, name: str, values: pd.Series, as_category: bool = False) -> Parsed:
        """What a column of one kind is, and its parsed values."""
        return self._single(values, self.parts(name, values, as_category))

    def number(self, name: str, values: pd.Series) -> Parsed:
        """Read a column that has to hold numbers."""
        values = typed(values)
        if values.dtype.kind in "fiub":
            return self._typed(name, values, "number")
        values = values if cells.is_text(values) else as_text(values).to_pandas()
        return self._single(values, number_parts(self, name, values, self.sample(values), True))

    def numbers_in(self, name: str, values: pd.Series) -> Parsed | None:
        """Read a text column if it holds numbers."""
        found = number_parts(self, name, values, self.sample(values))
        return self._single(values, found) if found else None

    def _read(self, name: str, values: pd.Series) -> list[Parsed]:
        kinds: dict[str, Any] = {"b": "boolean", "M": "date", **dict.fromkeys("fiu", "number")}
        if kind := kinds.get(values.dtype.kind):
            return [self._typed(name, values, kind)]
        if cells.is_text(values):
            some = self.sample(values)
            found = date_parts(self, name, values, some) or number_parts(self, name, values, some)
            if found := found or self._booleans(name, values, some):
                return found
        return [self._words(name, values, prose=True)]

    def _typed(self, name: str, values: pd.Series, kind: Any) -> Parsed:
        column = Column(name=name, kind=kind, missing=self.missing_numbers)
        parsed = column.parse(values)
        if kind == "number" and (np.modf(parsed[:1000])[0] > 0).any():
            column = column.model_copy(update={"decimal": "."})
        return column, parsed

    def _single(self, values: pd.Series, parts: list[Parsed]) -> Parsed:
        """The first part, unless the cells of the others would be lost."""
        column, parsed = parts[0]
        if len(column.units) > 1:
            other = ~np.isnan(parts[1][1])
            held = ", ".join(map(units.shown, column.units))
            fix = f"It has {held}, which do not convert. Write all in one."
            raise wrong_cell(column.name, "numbers in one unit", values, other, fix)
        is_target = self.is_target(column.name) and column.kind == "number"
        if column.mixes and not (is_target and self.spec.numeric_target):
            worded, flag = parts[-1][1].codes >= 0, "--numeric-target" * is_target
            raise mixed.refusal(column.name, f"{column.kind}s", values, worded, flag)
        return column, parsed

    def _booleans(self, name: str, values: pd.Series, some: Text) -> list[Parsed]:
        if not len(some) or not matches(some, TRUE_OR_FALSE).all():
            return []
        words = cells.without(pc.unique(as_text(values)), NOT_AVAILABLE.union(self.spec.missing))
        if not matches(words.drop_null(), TRUE_OR_FALSE).all():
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
        if len(words) <= mixed.FEW_LEVELS and not self.as_of:
            levels = parsed.categories.tolist()
            blanks = len(levels) == 1 and parsed.codes.min() < 0
            if truths := truth_levels(levels, blanks):
                column = column.model_copy(update={"truths": truths})
                parsed = column.categories(words, codes)
        return column, parsed

    def may_be_missing(self, word: str) -> bool:
        word = word.strip()
        return bool(word) and word.lower() in NOT_AVAILABLE and word not in self.spec.not_missing


def infer_column(name: str, values: pd.Series, spec: TableSpec | None = None) -> Column:
    """What one column is, judged alone."""
    return Reader(pd.DataFrame(), spec or TableSpec()).read(name, values)[0]


def are_words(levels: pd.Index) -> bool:
    """Whether text with these values can only be labels or prose, however often each occurs."""
    text = cells.without(as_text(pd.Series(levels)), MARKERS).drop_null()
    others = look_like_numbers(text) | dates.look_like_dates(text) | matches(text, TRUE_OR_FALSE)
    return not others.any()
