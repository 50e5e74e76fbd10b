"""The newer history and the future that a user gives, set beside the rows that a model keeps."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from outsample.api import Array, InputError, listed
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.panel import (
    without_repeats,
    written,
)


def is_a_plan(table: pd.DataFrame, layout: Layout) -> bool:
    """A served model gets one table. With no target it is the future, if the model needs one."""
    return table[layout.target].isna().all() if layout.target in table else bool(layout.known)


def checked(
    table: pd.DataFrame | None, layout: Layout, word: str, needed: Array
) -> pd.DataFrame | None:
    if table is None:
        return None
    if absent := [name for name in (*layout.series, layout.time, *needed) if name not in table]:
        raise InputError(f"The {word} needs the column {listed(absent)}, which it lacks.")
    if not len(table):
        raise InputError(f"The {word} has no rows.")
    if word == "history" and table[layout.target].isna().all():
        raise InputError(f'No row of the history has a value for "{layout.target}".')
    frequency, times = layout.frequency, table[layout.time].to_numpy()
    if (
        frequency.unit == "workday"
        and not (on := np.is_busday(times.astype("datetime64[D]"), frequency.workdays)).all()
    ):
        raise InputError(
            f"The model knows only {frequency}, and the {word} has {written(times[on.argmin()])}."
        )
    return without_repeats(table, layout)[0]


def respelled(table: pd.DataFrame | None, kept: pd.DataFrame, layout: Layout) -> Any:
    """A spreadsheet drops leading zeros, and people change case. Where that leaves no doubt, a
    series gets back the name that the model knows."""
    if table is None:
        return None

    def plain(names: pd.Index) -> pd.Series:
        return pd.Series(names, names.str.casefold().str.replace(r"^0+(?=\d)", "", regex=True))

    for name in layout.series:
        ours, theirs = (each[name].cat.categories.astype("str") for each in (kept, table))
        if len(new := theirs.difference(ours)):
            old, new = plain(ours), plain(new)
            old = old[~old.index.duplicated(keep=False) & ~old.isin(theirs)]
            new = new[~new.index.duplicated(keep=False) & new.index.isin(old.index)]
            names = dict(zip(new, old[new.index], strict=True))
            table = table.assign(**{name: table[name].cat.rename_categories(names)})
    return table


def stacked(parts: list[pd.DataFrame | None]) -> tuple[pd.DataFrame, Array]:
    """And for each row, the number of its part."""
    given = {number: part for number, part in enumerate(parts) if part is not None}
    source = np.repeat(list(given), [len(part) for part in given.values()])
    if len(given) == 1:
        return given[0], source
    columns = {}
    for name, like in given[0].items():
        each = [
            part[name] if name in part else like[:0].reindex(part.index) for part in given.values()
        ]
        coded = isinstance(like.dtype, pd.CategoricalDtype)
        if coded:
            each = [
                cells.array.rename_categories(cells.array.categories.astype("str"))
                for cells in each
            ]
        columns[name] = union_categoricals(each) if coded else np.concatenate(each)
    return pd.DataFrame(columns, copy=False), source
