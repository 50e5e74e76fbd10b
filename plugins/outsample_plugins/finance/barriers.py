"""The triple barrier."""

from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from outsample.api import Bars, Labeler, Labels


class TripleBarrier(Labeler):
    """Says "up" if the profit barrier is met first, "down" if the stop; else goes by the return.

    A bar that touches both barriers counts as a stop, since its high and low do not say which
    came first. The last `horizon` bars get no label: only their quick endings would be known.
    """

    name = "triple_barrier"
    reads_range: ClassVar[bool] = True

    horizon: PositiveInt = 10
    profit: PositiveFloat = 1.0
    stop: PositiveFloat = 1.0
    """Both are distances in log price, in units of the volatility over `horizon` bars."""
    window: int = Field(default=20, ge=2)
    """How many past returns measure the volatility."""
    flat: bool = False
    """Say "flat" at the time limit. That class can be told from past volatility, even on a random
    walk, so beating the baseline then need not mean knowing the direction."""

    def label(self, bars: Bars) -> Labels:
        returns = pd.Series(np.log(bars.close)).diff()
        unit = returns.rolling(self.window).std().to_numpy() * np.sqrt(self.horizon)
        upper = bars.close * np.exp(self.profit * unit)
        lower = bars.close * np.exp(-self.stop * unit)
        ends = np.arange(len(unit)) + self.horizon
        values = np.full(len(unit), None, object)
        waiting = np.flatnonzero((unit > 0) & (ends < len(unit)))
        rose = bars.close[ends[waiting]] > bars.close[waiting]
        values[waiting] = "flat" if self.flat else np.where(rose, "up", "down")
        for ahead in range(1, min(self.horizon, len(unit)) + 1):
            stopped = bars.low[waiting + ahead] <= lower[waiting]
            touched = stopped | (bars.high[waiting + ahead] >= upper[waiting])
            values[waiting[touched]] = np.where(stopped[touched], "down", "up")
            ends[waiting[touched]] = waiting[touched] + ahead
            waiting = waiting[~touched]
        return Labels(values, ends)
