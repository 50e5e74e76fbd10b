"""Which series, origins and steps ahead become rows."""

from dataclasses import dataclass

import numpy as np

from outsample.api import Array, draw
from outsample_plugins.forecasting.cutoffs import Cutoffs
from outsample_plugins.forecasting.panel import Panel

ENOUGH_SERIES = 60  # for one origin to do as the test
MOST_BACKTESTED = 0.17  # of the usual series' length, for the test and again for validation
ENOUGH_VALIDATED, MOST_ORIGINS = 12_000, 400
STEPS_FROM_AN_ORIGIN = 4  # in training; rows from one origin are much alike
LEAST_HORIZONS = 12  # back from the end, from which training origins are drawn


@dataclass(frozen=True)
class Windows:
    """Origins, and for each row its origin and its step ahead."""

    series: Array
    ends: Array
    """For each origin, as is the above: how many of the series' periods lie up to it."""
    origin: Array
    step: Array

    @staticmethod
    def whole(series: Array, ends: Array, horizon: int) -> "Windows":
        origin, step = np.divmod(np.arange(len(series) * horizon), horizon)
        return Windows(series, ends, origin, step + 1)

    @property
    def places(self) -> Array:
        """Of each row's period, counted from its series' first."""
        return self.ends[self.origin] + self.step - 1

    def slots(self, panel: Panel) -> Array:
        return panel.starts[self.series[self.origin]] + self.places

    def only(self, rows: Array) -> "Windows":
        used, origin = np.unique(self.origin[rows], return_inverse=True)
        return Windows(self.series[used], self.ends[used], origin, self.step[rows])

    def __add__(self, other: "Windows") -> "Windows":
        return Windows(
            np.append(self.series, other.series),
            np.append(self.ends, other.ends),
            np.append(self.origin, other.origin + len(self.series)),
            np.append(self.step, other.step),
        )


def backtest_origins(panel: Panel) -> tuple[int, int]:
    """How many the test has, and how many validation has before those."""
    horizon = panel.layout.horizon
    most = int(np.clip(MOST_BACKTESTED * np.median(panel.ends) // horizon, 1, MOST_ORIGINS))
    tested = min(most, -(-ENOUGH_SERIES // len(panel)))
    return tested, min(most, max(tested, -(-ENOUGH_VALIDATED // (len(panel) * horizon))))


def backtests(panel: Panel, cutoffs: Cutoffs, origins: int, most_rows: int) -> Windows:
    """Every step from origins that lie whole horizons before each series' cutoff."""
    horizon = panel.layout.horizon
    reaching = np.flatnonzero(panel.ends > np.maximum(cutoffs.ends - origins * horizon, 0))
    chosen = draw(reaching, max(1, most_rows // (origins * horizon)))
    series, back = np.repeat(chosen, origins), np.tile(np.arange(1, origins + 1), len(chosen))
    ends = cutoffs.ends[series] - back * horizon
    windows = Windows.whole(series[ends > 0], ends[ends > 0], horizon)
    return windows.only(windows.places < panel.ends[windows.series[windows.origin]])


def drawn(panel: Panel, held_back: int, rows: int) -> Windows:
    """About so many training rows, from origins in each series' latest periods."""
    layout, random = panel.layout, np.random.default_rng(0)
    steps = min(layout.horizon, STEPS_FROM_AN_ORIGIN)
    wanted = rows // steps
    back = max(
        LEAST_HORIZONS * layout.horizon, 2 * max(layout.seasons, default=0), wanted / len(panel)
    )
    offered = np.clip(panel.ends - 1, 0, held_back + int(back))
    if (total := offered.sum()) < wanted:
        steps = min(layout.horizon, -(-rows // max(total, 1)))
    picks = np.sort(random.choice(total, min(total, wanted), replace=False))
    series = np.searchsorted(np.cumsum(offered), picks, side="right")
    ends = panel.ends[series] - (np.cumsum(offered)[series] - picks)
    # Evenly spread over the horizon, from a random start.
    spread = (random.random((len(series), 1)) + np.arange(steps)) * layout.horizon / steps
    origin = np.repeat(np.arange(len(series)), steps)
    windows = Windows(series, ends, origin, 1 + spread.astype(np.int64).ravel())
    return windows.only(windows.places < panel.ends[series[origin]])
