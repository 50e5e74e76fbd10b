"""The made-up rows between a background row and one to explain, and what their answers show."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from outsample.api import Array
from outsample.api.tables.frames import frame_of


class RowPool:
    """Parsed rows, from which others are made a column at a time."""

    def __init__(
        self, frames: Sequence[pd.DataFrame], columns: Mapping[str, Sequence[str]]
    ) -> None:
        """`columns` has, for each that is explained, the inputs that move with it."""
        self._inputs = [
            (name, at, _joined([frame[name] for frame in frames]))
            for at, names in enumerate(columns.values())
            for name in names
        ]

    def mixed(self, picks: Array) -> pd.DataFrame:
        """`picks` is (rows, columns): the row of the pool that each cell comes from."""
        return frame_of({name: cells.take(picks[:, at]) for name, at, cells in self._inputs})


def _joined(parts: Sequence[pd.Series]) -> Array:
    if isinstance(parts[0].dtype, pd.CategoricalDtype):
        used = (part.array.remove_unused_categories() for part in parts)
        return union_categoricals([a.rename_categories(a.categories.astype("str")) for a in used])
    return np.concatenate([part.to_numpy() for part in parts])


def path_masks(orders: Array) -> Array:
    """(paths, 2, columns - 1, columns): which columns have the explained row's value at each step.

    A path takes on those values in its order, and then gives them up in the same order. Its two
    ends are left out. Going both ways makes it exact for columns that interact only in pairs.

    >>> path_masks(np.array([[2, 0, 1]]))[0].astype(int).tolist()
    [[[0, 0, 1], [1, 0, 1]], [[1, 1, 0], [0, 1, 0]]]
    """
    there = np.argsort(orders)[:, None, :] < np.arange(1, orders.shape[1])[:, None]
    return np.stack([there, ~there], axis=1)


def credited(between: Array, start: Array, end: Array, orders: Array) -> Array:
    """(..., paths, columns): the change that each column made, as the mean of both ways.

    `between` has the answers at the steps of `path_masks`, and `start` and `end` those of the
    background row and the explained one. They broadcast to (..., paths).
    """
    half = np.broadcast_to((end - start) / 2, between.shape[:-2])[..., None]
    steps = np.diff((between[..., 0, :] - between[..., 1, :]) / 2, prepend=-half, append=half)
    return np.take_along_axis(steps, np.broadcast_to(np.argsort(orders), steps.shape), axis=-1)
