"""Describes the development inputs, so that later rows can be compared with them."""

import re

import numpy as np
import pandas as pd

from outsample.api import Array, Histogram
from outsample.data.dataset import TrainingSet, units_of

ROWS = 5000
COLUMNS = 200
BINS = 8
PERIODS = 8
CALENDAR = re.compile(r"(^|[\W_])(year|yr|quarter|month|week|season|date|timestamp)$", re.I)


def profile(development: TrainingSet) -> tuple[Histogram, ...]:
    """Dates, and columns that only count the calendar, are left out: they are meant to move."""
    rows, schema = development.rows.sample(ROWS), development.problem.schema
    times, units = rows.roles.get("time"), None
    order = None if times is None else np.argsort(times.to_numpy(), kind="stable")
    if times is not None:
        units = (times.rank(method="min").to_numpy(np.int64) - 1) * PERIODS // len(rows)
    elif (found := units_of(rows)).max() + 1 < len(rows):  # groups, or copies of a row
        units = found
    histograms = []
    for column in schema.given[:COLUMNS]:
        if column.kind not in ("number", "boolean", "category") or CALENDAR.search(column.name):
            continue
        values = rows.inputs[column.name]
        if order is None or column.kind != "number" or not _counts_up(values.to_numpy()[order]):
            histograms.append(_histogram(column.name, values, units))
    return tuple(histograms)


def _counts_up(values: Array) -> bool:
    steps = np.diff(values)
    return bool(np.all(steps >= 0) and np.count_nonzero(steps) > 2)


def _histogram(name: str, values: pd.Series, units: Array | None) -> Histogram:
    if isinstance(values.dtype, pd.CategoricalDtype):
        histogram = Histogram(column=name)
    else:
        known = np.sort(values.dropna().to_numpy())
        places = len(known) * np.arange(1, BINS) // BINS
        histogram = Histogram(
            column=name, edges=np.unique(known[places]).tolist() if len(known) else []
        )
    bins = histogram.bins(values)
    counts = np.bincount(bins, minlength=histogram.size)
    measured: dict[str, object] = {"counts": counts.tolist()}
    if units is not None and (filled := int(np.count_nonzero(counts))) > 1:
        distinct, unit = np.unique(units, return_inverse=True)
        cells = np.bincount(unit * histogram.size + bins, minlength=len(distinct) * histogram.size)
        table = cells.reshape(len(distinct), -1)
        expected = np.outer(table.sum(axis=1), counts) / len(bins)
        # Chi-square over its degrees of freedom is 1 where units differ by chance alone.
        excess = np.sum((table - expected) ** 2 / np.maximum(expected, 1e-12))
        inflation = excess / max(1, (len(distinct) - 1) * (filled - 1))
        # That is for a unit of the mean size, but a typical row is in a larger one.
        sizes = table.sum(axis=1)
        alike = np.clip((inflation - 1) / max(sizes.mean() - 1, 1e-9), 0, 1)
        inflation = 1 + alike * (sizes @ sizes / len(bins) - 1)
        measured |= {"inflation": float(inflation), "units": len(distinct)}
    return histogram.model_copy(update=measured)
