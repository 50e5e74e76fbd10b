"""Arrays as plugins see them, and their pickle-free form on disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace

Array: TypeAlias = Any
"""A NumPy array, or any other array that follows the Array API."""

Arrays: TypeAlias = dict[str, Array]


def namespace(array: Array) -> Any:
    """The Array API module that computes on `array`."""
    # NumPy follows the standard itself, and the compatibility wrappers slow a training loop.
    return np if isinstance(array, np.ndarray) else array_namespace(array)


def padded(rows: Sequence[Array], width: int = 0, fill: float = -1) -> Array:
    """Rows of unequal length as one array that is at least `width` wide.

    >>> padded([np.array([4, 2]), np.array([7])]).tolist()
    [[4.0, 2.0], [7.0, -1.0]]
    """
    width = max([width, *map(len, rows)])
    table = np.full((len(rows), width, *(np.shape(rows[0])[1:] if len(rows) else ())), float(fill))
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return table


def as_numbers(values: Array) -> Array:
    """Dates as days since 1970, with NaN where one is missing. Numbers stay as they are."""
    if values.dtype.kind == "M":
        return (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return values


def draw(rows: Array, most: int | None, seed: int = 0) -> Array:
    """At most `most` of these positions, chosen at random, in order. A seed gives one choice.

    >>> draw(np.arange(3), 5).tolist(), len(draw(np.arange(100), 5))
    ([0, 1, 2], 5)
    """
    if most is None or len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def changed_rows(matrix: Array) -> Array:
    """Which rows differ from the one before. The first does.

    >>> changed_rows(np.array([[1, np.nan], [1, np.nan], [2, np.nan]])).tolist()
    [True, False, True]
    """
    cells = matrix.view(f"u{matrix.itemsize}") if matrix.dtype.kind == "f" else matrix
    return np.append(True, (cells[1:] != cells[:-1]).any(axis=1))


def save_arrays(arrays: Arrays, path: Path) -> None:
    np.savez(path, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)
