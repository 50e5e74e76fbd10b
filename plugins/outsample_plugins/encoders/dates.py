"""Encodes dates and times."""

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample_plugins.encoders.numbers import Numbers


class Dates(Numbers):
    """Dates: the moment itself, and its place in the year, the month, the week and the day."""

    name = "dates"
    column_kind = "date"
    width = 6

    def numbers(self, columns: pd.DataFrame) -> Array:
        moments = columns.to_numpy("datetime64[us]")

        def days_since(start: Array) -> Array:
            return (moments - start) / np.timedelta64(1, "D")

        days = days_since(np.datetime64(0, "D"))
        into_year, into_month = (days_since(moments.astype(f"datetime64[{u}]")) for u in "YM")
        weekday = np.floor(days + 3) % 7  # the epoch was a Thursday
        return np.concatenate([days, into_year, np.floor(into_month), weekday, days % 1], axis=1)
