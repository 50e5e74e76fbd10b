"""Brings the many types in which a column can be stored down to a few."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from outsample.errors import InputError

ARROW_TAKES = {"string", "floating", "integer", "mixed-integer-float", "decimal", "boolean"}
ARROW_TAKES |= {"timedelta", "time", "bytes"}


def typed(values: pd.Series) -> pd.Series:
    """As booleans, numbers, dates, categories or text. Only nested values stay objects."""
    dtype = values.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return series_of(pa.array(values))
    if isinstance(dtype, pd.SparseDtype):
        return typed(values.sparse.to_dense())
    if dtype.kind in "fiubM" or isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        return values
    if dtype.kind == "m":
        return values.dt.total_seconds()
    if dtype.kind == "c":
        raise InputError(f'Complex data not supported: column "{values.name}" holds it.')
    if isinstance(dtype, pd.PeriodDtype):
        return values.dt.to_timestamp()
    return _from_objects(values.astype(object))


def _from_objects(values: pd.Series) -> pd.Series:
    values = values.mask(values.isna(), None)
    held = types.infer_dtype(values)
    try:
        if held in ("date", "datetime", "datetime64"):
            return pd.to_datetime(values, utc=True)
        if held in ARROW_TAKES:
            return series_of(pa.array(values, from_pandas=True))
    except (pa.ArrowException, ValueError, TypeError, OverflowError):
        pass  # no one type holds them all, so they are read as text
    if any(map(types.is_list_like, values)):
        return values
    return pd.Series([_spelled(value) for value in values], dtype="str")


def _spelled(value: object) -> str | None:
    if not isinstance(value, float):
        return None if value is None else str(value).encode(errors="replace").decode()
    text = str(value).removesuffix(".0")
    # Among numbers written as text, 1.234 could be taken for a thousand and more.
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text


def series_of(array: Any) -> pd.Series:
    """An Arrow column in the form that `typed` gives. Whole numbers stay exact."""
    kind, is_a = array.type, pa.types
    if is_a.is_string_view(kind):
        array = array.cast(pa.large_string())
    elif is_a.is_decimal(kind):
        array = array.cast(pa.string())  # a direct cast is off in the last digit
        if kind.scale == 0:
            return _from_objects(pd.Series([v and int(v) for v in array.to_pylist()], dtype=object))
        array = array.cast(pa.float64())
    elif is_a.is_date(kind):
        array = array.cast(pa.timestamp("us"))
    elif is_a.is_time(kind) or is_a.is_duration(kind):
        ticks = array.cast(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pandas()
        return ticks / (np.timedelta64(1, "s") / np.timedelta64(1, kind.unit))
    elif is_a.is_null(kind):
        array = array.cast(pa.float64())
    elif is_a.is_dictionary(kind):
        plain = array.cast(pa.dictionary(pa.int32(), kind.value_type))
        return plain.to_pandas()
    elif is_a.is_binary(kind) or is_a.is_large_binary(kind) or is_a.is_binary_view(kind):
        cells = [cell and cell.decode(errors="backslashreplace") for cell in array.to_pylist()]
        return pd.Series([cell or None for cell in cells], dtype="str")
    elif array.null_count and (is_a.is_integer(kind) or is_a.is_boolean(kind)):
        name = str(kind).title().replace("Uint", "UInt").replace("Bool", "boolean")
        return array.to_pandas(types_mapper={kind: types.pandas_dtype(name)}.get)
    elif isinstance(kind, pa.BaseExtensionType) and kind.extension_name == "arrow.uuid":
        return pd.Series([_spelled(cell) for cell in array.to_pylist()], dtype="str")
    series = array.to_pandas()
    return series if series.dtype == object else typed(series)
