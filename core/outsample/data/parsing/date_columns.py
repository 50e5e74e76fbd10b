"""Decides whether a column holds dates, and in which order."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.data.parsing import cells, dates
from outsample.data.parsing.cells import Text, as_text, matches
from outsample.data.parsing.column import Column
from outsample.data.parsing.context import Context, Parsed, are_common
from outsample.data.parsing.names import match, mentions_a_date
from outsample.data.parsing.release_0_3 import DATE, all_spelled_as


def bare_date_parts(table: Context, name: str, values: pd.Series) -> list[Parsed]:
    """Numbers such as 20220629 are dates in a column that is said to hold dates."""
    said = mentions_a_date(name) or match(getattr(table.spec, "time", None) or "", [name])
    if table.as_of or not said or not (cells.is_text(values) or values.dtype.kind in "fiu"):
        return []
    some = table.sample(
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
    return date_parts(table, name, text.to_pandas(), dates.separated(some))


def date_parts(table: Context, name: str, values: pd.Series, some: Text) -> list[Parsed]:
    if not are_common(some, dates.look_like_dates(some)):
        return []
    if table.as_of and not all_spelled_as(DATE, as_text(values), table.spec.missing):
        return []
    text, missing = dates.separated(as_text(values)), table.spec.missing
    moments, wrong = dates.read_dates(text, table.spec.date_order, missing)
    orders: list[Any] = [table.spec.date_order]
    if wrong.any() and not table.spec.date_order and (likeliest := dates.likeliest_orders(text)):
        orders = likeliest
        moments, wrong = dates.read_dates(text, orders[0], missing)
    # Dates in two orders are no words. Parsing them names the first that differs.
    worded = wrong & ~dates.dates_in_some_order(text) if wrong.any() else wrong
    if worded.any() and (table.as_of or table.among_labels(name, "dates", text, moments, worded)):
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
    return [(column, parsed), *table.word_part(column, values, worded)]
