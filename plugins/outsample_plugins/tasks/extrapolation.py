"""How far rows lie outside the training inputs, and how far that could move their answers."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from outsample.api import Array, as_numbers

Range: TypeAlias = tuple[float, float, float]
"""An input's least and greatest training value, and how far predictions move between them."""
BINS = 8
MARGIN = 1.25  # on the change that a line would give, whose slope is only estimated
CHANCE = 2.85  # standard errors: the expected range of eight normal draws
LARGEST = 1e150  # its square must fit a float


def ranges_of(
    trained: pd.DataFrame, held_out: pd.DataFrame, predictions: Array
) -> dict[str, Range]:
    """For each number and date that varies. `predictions` are for the rows `held_out`."""
    names = [name for name, kind in trained.dtypes.items() if kind.kind in "fM"]
    ranges = {}
    for name in names:
        values = as_numbers(trained[name].to_numpy())
        low, high = np.clip([np.fmin.reduce(values), np.fmax.reduce(values)], -LARGEST, LARGEST)
        if high > low:
            slope = _slope(np.clip(as_numbers(held_out[name].to_numpy()), low, high), predictions)
            ranges[name] = float(low), float(high), slope * float(high - low)
    return ranges


def beyond(ranges: Mapping[str, Range], inputs: pd.DataFrame) -> tuple[Array, Array]:
    """For each row: by how many ranges it lies outside, and the change that a line would give."""
    columns = inputs.take(list(map(inputs.columns.get_loc, ranges)), axis=1)
    if any(kind.kind == "M" for kind in columns.dtypes):
        values = np.column_stack([as_numbers(column.to_numpy()) for _, column in columns.items()])
    else:
        values = columns.to_numpy(np.float64)
    low, high, change = np.array(list(ranges.values())).T
    values = np.clip(values, -LARGEST, LARGEST)
    outside = np.fmax(np.fmax(low - values, values - high), 0) / (high - low)
    return outside.max(axis=1), MARGIN * np.hypot.reduce(outside * change, axis=1)


def _slope(values: Array, predictions: Array) -> float:
    """The span of the mean prediction among bins of the values, over the span of the bins."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2:
        return 0.0
    starts = np.unique(len(order) * np.arange(BINS) // BINS)
    sizes = np.diff(starts, append=len(order))
    x, y = (np.add.reduceat(each[order], starts) / sizes for each in (values, predictions))
    within = np.std(predictions[order] - np.repeat(y, sizes))
    rise = max(0.0, np.ptp(y) - CHANCE * within / np.sqrt(sizes.mean()))
    # A column that is mostly one value would otherwise seem very steep.
    return float(rise / (max(np.ptp(x), np.ptp(values[order]) / BINS) or np.inf))
