"""The checks of a labeler, on a random walk."""

import numpy as np
import pandas as pd

from outsample.api import Array, Bars, Labeler
from outsample.testing.examples import require, unchanged

BARS = 300


def _bars(steps: Array) -> Bars:
    close = 100 * np.exp(np.cumsum(steps))
    return Bars(close, close * (1 + np.abs(steps)), close / (1 + np.abs(steps)))


def shapes(part: Labeler) -> None:
    for size in (BARS, 1):
        bars = _bars(np.random.default_rng(0).normal(0, 0.01, size))
        with unchanged(bars.close, bars.high, bars.low):
            labels = part.label(bars)
        require(len(labels.values) == len(labels.ends) == size, "it lost or gained bars")
        given = np.flatnonzero(pd.notna(labels.values))
        require(len(given) or size == 1, f"it labels none of {size} bars")
        inside = (labels.ends[given] >= given) & (labels.ends[given] < size)
        require(inside.all(), "a label ends before its own bar, or after the last")


def honest_ends(part: Labeler) -> None:
    """Purging trusts `ends`, so no label may change with the bars after its end."""
    steps, others = np.random.default_rng(0).normal(0, 0.01, (2, BARS))
    labels = part.label(_bars(steps))
    for last in range(BARS // 3, BARS // 2):
        changed = part.label(_bars(np.where(np.arange(BARS) > last, 5 * others, steps)))
        settled = pd.notna(labels.values) & (labels.ends <= last)
        same = np.array_equal(labels.values[settled], changed.values[settled])
        require(same, "a label depends on bars after the end that it states")


CHECKS = {"shapes": shapes, "honest ends": honest_ends}
