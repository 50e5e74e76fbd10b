"""Inputs made from a row's place in time. Training and prediction share this one computation."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array
from outsample.errors import InputError

CALENDAR = {"hour": 1, "day_of_week": 7, "day": 31, "day_of_year": 366}
"""Each field, and the days in which it goes round."""


class Past(BaseModel):
    """A feature reads earlier rows of its own series, and of price bars also its own bar."""

    model_config = ConfigDict(frozen=True)

    time: str
    series: str | None = None
    calendar: tuple[str, ...] = ()
    lagged: tuple[str, ...] = ()
    bars: dict[str, str] = {}
    """The columns of "close", and those that there are of "high", "low" and "volume"."""
    lags: tuple[int, ...] = ()
    windows: tuple[int, ...] = ()
    made: tuple[str, ...] = ()
    """The names of the features."""

    @property
    def reach(self) -> int:
        """How many earlier rows a row's features read."""
        return max((*self.lags, *self.windows), default=0)

    def in_order(self, columns: Mapping[str, Array]) -> tuple[Array, Array]:
        """The positions of the rows by series and time, and the series' code at each of them."""
        times = columns[self.time]
        if (absent := np.isnan(times)).any():
            raise InputError(f'Row {absent.argmax() + 1} has no "{self.time}". It needs its time.')
        series = columns[self.series].codes if self.series else np.zeros(len(times), np.int64)
        order = np.lexsort([times, series])
        times, series = times[order], series[order]
        if (tied := (times[1:] == times[:-1]) & (series[1:] == series[:-1])).any():
            first, second = order[tied.argmax() :][:2] + 1
            advice = "Keep one" if self.series else "If they are of different series, use --series"
            raise InputError(
                f'Rows {first} and {second} have the same "{self.time}", so neither comes first. '
                f"{advice}."
            )
        return order, series

    def features(self, columns: Mapping[str, Array], to_answer: bool = False) -> dict[str, Array]:
        """From parsed columns, in the order of their rows."""
        made = {
            f"{self.time} ({field})": np.asarray(
                getattr(pd.DatetimeIndex(columns[self.time]), field), np.float64
            )
            for field in self.calendar
        }
        if not self.reach:
            return made
        order, series = self.in_order(columns)
        if len(order) and (longest := np.unique(series, return_counts=True)[1].max()) <= self.reach:
            raise InputError(
                f"The model reads the {self.reach} rows before each one that it answers, but the "
                f"longest series here has {longest} in all. Put each series' earlier rows in too."
            )
        for name in self.lagged if to_answer else ():
            self._require_known(name, columns[name][order], order, series)
        ordered = {
            name: pd.Series(columns[name][order]) for name in (*self.lagged, *self.bars.values())
        }
        for name, values in self._looking_back(ordered, series):
            made[name] = np.empty(len(order))
            made[name][order] = values.to_numpy()
        return made

    def _require_known(self, name: str, values: Array, order: Array, series: Array) -> None:
        """Raise InputError for a row that is more than one step past its series' last value."""
        places = pd.Series(np.arange(len(order)))
        last = places.where(~np.isnan(values)).groupby(series).transform("max")
        if (beyond := (places > last + 1).to_numpy()).any():
            raise InputError(
                f'Row {order[beyond.argmax()] + 1} needs the "{name}" of the row before it, which '
                "is not known yet. The model looks one step ahead: give each series one new row."
            )

    def _looking_back(
        self, ordered: Mapping[str, pd.Series], series: Array
    ) -> Iterator[tuple[str, pd.Series]]:
        def earlier(values: pd.Series, rows: int) -> pd.Series:
            return values.groupby(series).shift(rows)

        def rolling(values: pd.Series, rows: int) -> Array:
            return values.groupby(series).rolling(rows, min_periods=(rows + 1) // 2)

        for name in self.lagged:
            before = earlier(ordered[name], 1)
            for rows in self.lags:
                yield f"{name} ({rows} before)", earlier(ordered[name], rows)
            for rows in self.windows:
                yield f"{name} (mean of {rows} before)", rolling(before, rows).mean()
                yield f"{name} (spread of {rows} before)", rolling(before, rows).std()
        if not self.bars:
            return
        logs = {role: np.log(ordered[n].where(ordered[n] > 0)) for role, n in self.bars.items()}
        name, close = self.bars["close"], logs["close"]
        for rows in sorted({*self.lags, *self.windows}):
            yield f"{name} (return over {rows})", close - earlier(close, rows)
        for rows in self.windows:
            yield f"{name} (volatility over {rows})", rolling(close - earlier(close, 1), rows).std()
            yield f"{name} (above mean of {rows})", close - rolling(close, rows).mean().to_numpy()
            if "volume" in logs:
                usual = rolling(logs["volume"], rows).mean().to_numpy()
                yield f"{self.bars['volume']} (above mean of {rows})", logs["volume"] - usual
        if "high" in logs and "low" in logs:
            yield f"{name} (range)", logs["high"] - logs["low"]
