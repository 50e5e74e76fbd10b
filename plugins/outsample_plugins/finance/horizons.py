"""Labels that read the close a fixed number of bars ahead."""

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from outsample.api import Bars, Labeler, Labels


class Return(Labeler):
    """The return from this close to the one `horizon` bars later: 0.01 is a rise of 1%."""

    name = "return"

    horizon: PositiveInt = 5

    def label(self, bars: Bars) -> Labels:
        later = pd.Series(bars.close).shift(-self.horizon).to_numpy()
        return Labels(later / bars.close - 1, np.arange(len(later)) + self.horizon)


class Direction(Labeler):
    """Whether the next close is higher: "up", or else "down"."""

    name = "direction"

    horizon: PositiveInt = 1

    def label(self, bars: Bars) -> Labels:
        returns = Return(horizon=self.horizon).label(bars)
        sides = np.where(returns.values > 0, "up", "down").astype(object)
        return Labels(np.where(np.isnan(returns.values), None, sides), returns.ends)  # type: ignore[call-overload]
