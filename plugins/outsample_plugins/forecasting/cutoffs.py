"""The dates from which backtests are counted back, so that no series learns one from another."""

from dataclasses import dataclass

import numpy as np

from outsample.api import Array
from outsample_plugins.forecasting.panel import Panel

# The share of the series that must end near a date for it to be a cutoff. Series of months or of
# whole numbers are often unrelated, and have no day's calendar by which to recognise a period.
SHARE_BY_DAYS, SHARE_OTHERWISE = 0.15, 0.5


def usual_end(ends: Array) -> int:
    """The latest period that a fair share of the series reach."""
    return int(np.quantile(ends, 1 - SHARE_BY_DAYS, method="higher"))


@dataclass(frozen=True)
class Cutoffs:
    periods: Array
    """In order. Each is the first after a test. Empty if each series has only its own end."""
    ends: Array
    """For each series: how many periods lie from its first to its cutoff."""
    firsts: Array

    @staticmethod
    def of(panel: Panel, held_back: int) -> "Cutoffs":
        """So many periods before a cutoff are `held_back`, and no other cutoff lies among them."""
        own, layout, found = panel.firsts + panel.ends, panel.layout, list[int]()
        share = SHARE_BY_DAYS if 0 < layout.frequency.days < 25 else SHARE_OTHERWISE
        ordered, distinct, near = np.sort(own), np.unique(own), 1 + layout.horizon // 5
        upto, before = (np.searchsorted(ordered, distinct - back, "right") for back in (0, near))
        for end in distinct[upto - before >= share * len(own)][::-1]:
            if not found or end <= found[-1] - held_back:
                found.append(end)
        if found and usual_end(own) > found[0] + layout.horizon:
            found = []  # the series that go on would be tested only on old periods
        periods = np.array(found[::-1], np.int64)
        if found:
            own = periods[np.minimum(np.searchsorted(periods, own), len(periods) - 1)]
        return Cutoffs(periods, own - panel.firsts, panel.firsts)

    def left(self, series: Array, places: Array) -> Array:
        """How many periods lie between each of these and the next cutoff. 0 after the last."""
        if not len(self.periods):
            return self.ends[series] - 1 - places
        periods = self.firsts[series] + places
        following = np.searchsorted(self.periods[:-1], periods, "right")
        return np.maximum(self.periods[following] - 1 - periods, 0)
