"""How far rows lie outside the training inputs, and how far that could move their answers."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from outsample.api import Array, as_numbers

Range: TypeAlias = tuple[float, float, float]
"""An input's least and greatest training value, and how far predictions move between them."""
BINS = 8
BLOCK_CELLS = 2_000_000
MARGIN = 1.25  # on the change that a line would give, whose slope is only estimated
CHANCE = 2.85  # standard errors: the expected range of eight normal draws
LARGEST = 1e150  # its square must fit a float


def ranges_of(
    trained: pd.DataFrame, held_out: pd.DataFrame, predictions: Array
) -> dict[str, Range]:
    """For each number and date that varies. `predictions` are for the rows `held_out`."""
    names = [name for name, kind in trained.dtypes.items() if kind.kind in "fM"]
    ranges: dict[str, Range] = {}
    # A block of columns at a time, since there may be thousands, or millions of rows.
    size = max(1, BLOCK_CELLS // len(trained))
    for block in (names[first : first + size] for first in range(0, len(names), size)):
        values = _numbers(trained[block])
        low, high = np.clip([np.fmin.reduce(values), np.fmax.reduce(values)], -LARGEST, LARGEST)
        slopes = _slopes(np.clip(_numbers(held_out[block]), low, high).T, predictions)
        found = np.column_stack([low, high, slopes * (high - low)]).tolist()
        ranges |= {name: (a, b, c) for name, (a, b, c) in zip(block, found, strict=True) if b > a}
    return ranges


def _numbers(columns: pd.DataFrame) -> Array:
    if any(kind.kind == "M" for kind in columns.dtypes):
        return np.column_stack([as_numbers(column.to_numpy()) for _, column in columns.items()])
    return columns.to_numpy(np.float64)


def beyond(ranges: Mapping[str, Range], inputs: pd.DataFrame) -> tuple[Array, Array]:
    """For each row: by how many ranges it lies outside, and the change that a line would give."""
    values = _numbers(inputs.take(list(map(inputs.columns.get_loc, ranges)), axis=1))
    low, high, change = np.array(list(ranges.values())).T
    values = np.clip(values, -LARGEST, LARGEST)
    outside = np.fmax(np.fmax(low - values, values - high), 0) / (high - low)
    return outside.max(axis=1), MARGIN * np.hypot.reduce(outside * change, axis=1)


def _slopes(columns: Array, predictions: Array) -> Array:
    """For each: the span of the mean prediction among its bins, over the span of the bins."""
    order, known = np.argsort(columns, kind="stable"), np.sum(~np.isnan(columns), axis=1)
    slopes = np.zeros(len(columns))
    for rows in np.unique(known[known > 1]):
        alike = order[known == rows, :rows]
        values, answers = np.take_along_axis(columns[known == rows], alike, 1), predictions[alike]
        starts = np.unique(rows * np.arange(BINS) // BINS)
        sizes = np.diff(starts, append=rows)
        x, y = (np.add.reduceat(each, starts, axis=1) / sizes for each in (values, answers))
        within = np.std(answers - np.repeat(y, sizes, axis=1), axis=1)
        rise = np.maximum(0, np.ptp(y, axis=1) - CHANCE * within / np.sqrt(sizes.mean()))
        # A column that is mostly one value would otherwise seem very steep.
        run = np.maximum(np.ptp(x, axis=1), np.ptp(values, axis=1) / BINS)
        slopes[known == rows] = rise / np.where(run, run, np.inf)
    return slopes
