"""The checks of a bar reader, on a random walk."""

import numpy as np
import pandas as pd

from outsample.api import BarReader
from outsample.data.time.past import Ordered
from outsample.testing.examples import require, unchanged

BARS = 100
LAGS, WINDOWS = (1, 3), (5, 10)


def _columns(part: BarReader) -> dict[str, pd.Series]:
    walk = 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, BARS).cumsum())
    return {role: pd.Series(walk, name=role) for role in (*part.reads, "close")}


def _features(part: BarReader, first: int = 0, end: int = BARS) -> pd.DataFrame:
    columns = {role: v[first:end].reset_index(drop=True) for role, v in _columns(part).items()}
    back = Ordered(np.arange(end - first), np.zeros(end - first, int))
    with unchanged(*(values.to_numpy() for values in columns.values())):
        return pd.DataFrame(dict(part.features(columns, back, LAGS, WINDOWS)))


def shapes(part: BarReader) -> None:
    require(len(_features(part)) == BARS, "it makes no feature, or lost or gained bars")
    columns = _columns(part)
    high, low = part.ranges(columns, lambda name: None)
    require(columns["close"].between(low, high).all(), "a close is outside its range")


def reach(part: BarReader) -> None:
    """A prediction is made from the latest bar and the few before it."""
    every, longest = _features(part), max(*LAGS, *WINDOWS)
    same = np.allclose(_features(part, end=BARS // 2), every[: BARS // 2], equal_nan=True)
    require(same, "a feature depends on later bars")
    same = np.allclose(_features(part, BARS - 1 - longest)[-1:], every[-1:], equal_nan=True)
    require(same, "a feature reads further back than the longest lag or window")


CHECKS = {"shapes": shapes, "reach": reach}
