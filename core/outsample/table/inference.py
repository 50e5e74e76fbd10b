"""Decides what kind of values each column holds."""

import pandas as pd
from pandas.api import types

from outsample.errors import InputError
from outsample.table.schema import MISSING, Column, ColumnKind


def infer_column(name: str, values: pd.Series) -> Column:
    return Column(name=name, kind=_kind(name, values))


def _kind(name: str, values: pd.Series) -> ColumnKind:
    if types.is_bool_dtype(values):
        return "boolean"
    if types.is_numeric_dtype(values):
        return "number"
    if types.is_datetime64_any_dtype(values):
        return "date"
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "category"
    distinct = pd.Series(values.dropna().astype("str").unique())
    for kind in ("number", "boolean", "date"):
        try:
            Column(name=name, kind=kind).parse(distinct)
        except InputError:
            continue
        return kind
    wordy = distinct.head(1000).str.count(r"\s+").mean() >= 2
    return "text" if wordy and len(distinct) > min(100, len(values) / 2) else "category"


def read_target(values: pd.Series) -> pd.Series:
    """A file's target with missing values marked, and numbers as numbers."""
    if not types.is_string_dtype(values):
        return values
    values = values.mask(values.isin(MISSING))
    numbers = pd.to_numeric(values, errors="coerce", dtype_backend="numpy_nullable")
    return numbers if numbers.count() == values.count() else values
