"""Rows in time: their moments, the overlap of their labels, and blocks that hardly overlap."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.splitter import start_of_last
from outsample.data.parsing.inference import infer_column
from outsample.data.time.past import require_times
from outsample.errors import InputError, RowsError
from outsample.spec import Spec

FEWEST_BLOCKS = 5
SPANS_IN_A_BLOCK = 4


def moments(values: pd.Series) -> pd.Series:
    """A column of times as dates or numbers. Raises InputError unless every row has one."""
    name = str(values.name)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.dtype.categories.dtype)
    column = infer_column(name, values)
    if column.kind not in ("date", "number"):
        raise InputError(
            f'Column "{name}" must hold dates or numbers to put the rows in order, but has values '
            f'such as "{values.iloc[0]}".'
        )
    parsed = pd.Series(column.parse(values), name=name)
    require_times(name, parsed.to_numpy())
    return parsed


def with_moments(roles: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    """The roles with "time" and "label_end" parsed."""
    parsed = {role: moments(roles[role]) for role in ("time", "label_end") if role in roles}
    if (ends := parsed.get("label_end")) is not None:
        times = parsed["time"]
        if (ends.dtype.kind == "M") != (times.dtype.kind == "M"):
            raise InputError(f'"{times.name}" and "{ends.name}" must both hold dates, or numbers.')
        if (early := ends < times).any():
            row = int(early.argmax())
            raise RowsError(
                [row],
                f'has its "{ends.name}", {ends.iloc[row]}, before its '
                f'"{times.name}", {times.iloc[row]}. A label cannot end before it starts.',
            )
    return {**roles, **parsed}


def ticks(roles: Mapping[str, pd.Series]) -> tuple[Array, Array]:
    """Where each row's label starts and ends, counted in distinct timestamps."""
    distinct, starts = np.unique(roles["time"].to_numpy(), return_inverse=True)
    if "label_end" not in roles:
        return starts, starts
    return starts, np.searchsorted(distinct, roles["label_end"].to_numpy())


def uniqueness(roles: Mapping[str, pd.Series]) -> Array:
    """For each row, the mean over its label's span of 1 / how many labels of its series are open.

    >>> uniqueness({"time": pd.Series([0, 1, 5]), "label_end": pd.Series([2, 2, 6])}).tolist()
    [0.75, 0.5, 1.0]
    """
    starts, ends = ticks(roles)
    series = pd.factorize(roles["series"], use_na_sentinel=False)[0] if "series" in roles else 0
    offset = series * (starts.max() + 2)
    steps, first = np.unique(offset + starts, return_inverse=True)
    past_last = np.maximum(np.searchsorted(steps, offset + ends), first + 1)
    size = len(steps) + 1
    opened = np.cumsum(np.bincount(first, minlength=size) - np.bincount(past_last, minlength=size))
    shares = np.concatenate([[0], np.cumsum(1 / np.maximum(opened, 1))])
    return (shares[past_last] - shares[first]) / (past_last - first)


def blocks(roles: Mapping[str, pd.Series]) -> Array | None:
    """Each row's block of time, long beside a label's span. None if timestamps are too few."""
    starts, ends = ticks(roles)
    stamps = int(starts.max()) + 1
    if stamps < FEWEST_BLOCKS:
        return None
    span = max(1.0, float(np.quantile(ends - starts, 0.9)))
    count = max(FEWEST_BLOCKS, int(min(stamps**0.5, stamps / (SPANS_IN_A_BLOCK * span), 30)))
    return starts * count // stamps


def is_latest(times: Array, answered: Array, given_test: int, spec: Spec) -> Array:
    """Which rows of a table are, or are as late as, those that will be the test."""
    if given_test or not answered.any():
        return np.arange(len(times)) >= len(times) - given_test
    return times >= start_of_last(times[answered], spec.test_size)
