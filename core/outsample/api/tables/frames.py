"""Turns a table in memory, of whatever library, into a pandas frame."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from outsample.api.tables.dtypes import series_of
from outsample.api.tables.limits import check_columns, check_size
from outsample.errors import InputError

T = TypeVar("T")
THREADED_ROWS = 50_000
MANY_COLUMNS = 200


def has_names(data: object) -> bool:
    """Whether it is a table with named columns, and not a bare array."""
    if hasattr(data, "toarray"):  # one kind of sparse matrix is a dict
        return False
    records = isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)
    streams = hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns")
    return records or streams or isinstance(data, pd.DataFrame | Mapping)


def as_frame(data: Any, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A frame with distinct text names and a plain index. `names` are for a bare array."""
    if isinstance(data, pd.DataFrame):
        return _tidy(data)
    if not has_names(data):
        return _tidy(_from_array(data, names))
    if isinstance(data, Mapping | list):
        one_row = isinstance(data, Mapping) and not any(
            map(pd.api.types.is_list_like, data.values())
        )
        return _tidy(pd.DataFrame([data] if one_row else data, dtype=object))
    table = pa.table(data)
    check_names(table.column_names)
    columns = each_column(series_of, table.columns, len(table))
    return pd.DataFrame(dict(zip(table.column_names, columns, strict=True)), copy=False)


def frame_of(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Many columns are copied into one block, or taking any rows would cost a step for each."""
    return pd.DataFrame(columns, copy=len(columns) > MANY_COLUMNS)


def each_column(work: Callable[[Any], T], columns: Iterable[Any], rows: int) -> list[T]:
    """Do the work for each column: side by side, if there are rows enough to repay it."""
    if rows < THREADED_ROWS:
        return list(map(work, columns))
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(work, columns))


def _from_array(data: Any, names: Sequence[str] | None) -> pd.DataFrame:
    if hasattr(data, "toarray"):
        rows, columns = data.shape if data.ndim == 2 else (1, data.shape[0])
        check_columns(columns, "the sparse matrix")
        check_size(8 * rows * columns, f"the sparse matrix of {rows:,} by {columns:,}, made dense,")
        data = data.astype(np.float64).toarray(order="F")
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.ndim != 2 or (names is not None and array.shape[1] != len(names)):
        wanted = "columns" if names is None else f"{len(names)} columns"
        raise InputError(f"Expected rows of {wanted}, but the data has the shape {array.shape}.")
    return pd.DataFrame(array, columns=names, copy=False)


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame.columns.dtype, pd.StringDtype) or frame.columns.hasnans:
        levels = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
        frame = frame.set_axis([" ".join(map(str, name)).strip() for name in levels], axis=1)
    check_names(frame.columns.tolist())
    plain = isinstance(frame.index, pd.RangeIndex) and frame.index.equals(pd.RangeIndex(len(frame)))
    return frame if plain else frame.reset_index(drop=True)


def check_names(names: list[str]) -> None:
    check_columns(len(names), "the table")
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f'{count} columns are named "{name}". Give each its own name.')
