"""Hands a labeler one series' bars at a time, and puts its labels in the table's order."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from outsample.api import Array, BarReader, Bars, Labeler
from outsample.data.parsing.cells import wrong_cell
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import match
from outsample.data.time.past import Past
from outsample.errors import InputError


def bar_columns(
    bar_reader: BarReader, table: pd.DataFrame, target: str, dropped: Collection[str]
) -> dict[str, str]:
    """For `Past.bars`."""
    found = {role: name for role in bar_reader.reads if (name := match(role, list(table)))}
    kept = {role: n for role, n in found.items() if not any(match(each, [n]) for each in dropped)}
    return {**kept, "close": target}


def labelled(
    labeler: Labeler, past: Past, columns: Mapping[str, Array], table: pd.DataFrame, reader: Reader
) -> tuple[pd.Series, Array]:
    """Each row's label, and the time at which it ends. A row with no close is not a bar."""

    def find(wanted: str) -> pd.Series | None:
        found = match(wanted, list(table))
        return pd.Series(reader.number(found, table[found])[1], name=found) if found else None

    name, times = past.bars["close"], columns[past.time]
    close = high = low = columns[name]
    if (close <= 0).any():
        raise wrong_cell(name, "prices above 0", table[name], close <= 0)
    if labeler.reads_range and past.bar_reader:
        bars = {role: pd.Series(columns[each], name=each) for role, each in past.bars.items()}
        high, low = past.bar_reader.ranges(bars, find)
    ordered = past.in_order(columns)
    values, ends = np.full(len(times), None, object), times.copy()
    for rows in np.split(ordered.order, np.flatnonzero(np.diff(ordered.series)) + 1):
        if len(rows := rows[~np.isnan(close[rows])]):
            labels = labeler.label(Bars(close[rows], high[rows], low[rows]))
            given = pd.notna(labels.values)
            values[rows[given]] = labels.values[given]
            ends[rows[given]] = times[rows[labels.ends[given]]]
    if pd.isna(values).all():
        raise InputError(f"No series has enough bars for {labeler} to label one.")
    values[pd.isna(values)] = np.nan
    return pd.Series(values, table.index, name=f"{labeler} of {name}").infer_objects(), ends
