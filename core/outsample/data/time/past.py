"""Inputs made from a row's place in time. Training and prediction share this one computation."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from outsample.api import Array, BarReader, as_numbers
from outsample.data.parsing.cells import CellError
from outsample.errors import InputError, RowsError

CALENDAR = {"hour": 1, "day_of_week": 7, "day": 31, "day_of_year": 366}
"""Each field, and the days in which it goes round."""
STEP_MARGIN = 1.5  # months, clock changes and holidays make a step a little longer
LEFT_BEHIND = 2  # mean changes; normal noise puts two values in a row so far out 0.03% of the time
Named: TypeAlias = Iterator[tuple[str, pd.Series]]


def require_times(name: str, times: Array) -> None:
    if (absent := np.isnan(times)).any():
        raise CellError("Every row needs its time, but", int(absent.argmax()), f'has no "{name}".')


class Ordered:
    """Looks back along each series, in values that are sorted by series and time."""

    def __init__(self, order: Array, series: Array) -> None:
        self.order, self.series = order, series
        """The rows' positions in that order, and the series' code at each."""

    def sorted(self, values: Array) -> pd.Series:
        return pd.Series(values[self.order])

    def unsorted(self, values: pd.Series) -> Array:
        restored = np.empty(len(self.order))
        restored[self.order] = values.to_numpy()
        return restored

    def earlier(self, values: pd.Series, rows: int) -> pd.Series:
        return values.groupby(self.series).shift(rows)

    def rolling(self, values: pd.Series, rows: int, statistic: str = "mean") -> pd.Series:
        window = values.groupby(self.series).rolling(rows, min_periods=(rows + 1) // 2)
        return pd.Series(getattr(window, statistic)().to_numpy())


class Naive(BaseModel):
    """A forecast that needs no learning: the value `rows` before, or the `mean` of so many."""

    model_config = ConfigDict(frozen=True)

    rows: int = 1
    mean: bool = False

    def of(self, values: pd.Series, ordered: Ordered) -> pd.Series:
        """Where the series lacks what it reads, the last value that is known stands in."""
        last = ordered.earlier(values.groupby(ordered.series).ffill(), 1)
        if self.mean:
            return ordered.rolling(ordered.earlier(values, 1), self.rows).fillna(last)
        return ordered.earlier(values, self.rows).fillna(last)

    def __str__(self) -> str:
        if self.mean:
            return f"taking the mean of the last {self.rows} values"
        return (
            f"repeating the {'last value' if self.rows == 1 else f'value {self.rows} rows before'}"
        )


class Level(BaseModel):
    """What a lagged target is learned relative to."""

    model_config = ConfigDict(frozen=True)

    column: str
    naive: Naive
    typical: float
    """For a row with no past at all."""
    catches_up: bool = False
    """Whether the last value stands in for a mean that the series has left, as in a trend."""

    @property
    def input(self) -> str:
        return f"{self.column} (level)"

    def of(self, values: pd.Series, ordered: Ordered) -> pd.Series:
        level = self.naive.of(values, ordered)
        if not self.catches_up:
            return level
        last, before = (ordered.earlier(values, rows) for rows in (1, 2))
        usual = ordered.rolling((last - before).abs(), self.naive.rows)
        above = np.minimum(last, before) - level
        below = level - np.maximum(last, before)
        return level.mask(np.maximum(above, below) > LEFT_BEHIND * usual, last)


class Past(BaseModel):
    """A feature reads earlier rows of its own series, and of bars also its own bar."""

    model_config = ConfigDict(frozen=True)

    time: str
    series: str | None = None
    calendar: tuple[str, ...] = ()
    lagged: tuple[str, ...] = ()
    bars: dict[str, str] = {}
    """The columns that the `bar_reader` is given, by role."""
    bar_reader: BarReader | None = Field(default=None, exclude=True)
    lags: tuple[int, ...] = ()
    windows: tuple[int, ...] = ()
    level: Level | None = None
    season: int | None = None
    """In rows, of the column that has the `level`."""
    required: tuple[str, ...] = ()
    """Lagged columns in which a series' last blanks lie in the future: they are no mere gaps."""
    longest_step: float = 0.0
    """The longest usual time between two rows of a series, in days or its own unit. 0: unknown."""
    made: tuple[str, ...] = ()
    """The names of the features."""

    @property
    def reach(self) -> int:
        """How many earlier rows a row's features read."""
        return max((*self.lags, *self.windows, self.season + 1 if self.season else 0))

    def source_of(self, feature: str) -> str | None:
        """What to call all that is made from the same column. None if it is no such feature."""
        if feature not in self.made:
            return None
        if feature in [f"{self.time} ({field})" for field in self.calendar]:
            return f"{self.time} (calendar)"
        lagged = [name for name in self.lagged if feature.startswith(f"{name} (")]
        return f"{max(lagged, key=len)} (past)" if lagged else feature

    def in_order(self, columns: Mapping[str, Array]) -> Ordered:
        times = columns[self.time]
        require_times(self.time, times)
        series = columns[self.series].codes if self.series else np.zeros(len(times), np.int64)
        order = np.lexsort([times, series])
        times, series = times[order], series[order]
        if (tied := (times[1:] == times[:-1]) & (series[1:] == series[:-1])).any():
            advice = "Keep one" if self.series else "If they are of different series, use --series"
            raise RowsError(
                order[tied.argmax() :][:2].tolist(),
                f'have the same "{self.time}", so neither comes first. {advice}.',
            )
        return Ordered(order, series)

    def steps(self, columns: Mapping[str, Array], ordered: Ordered) -> pd.Series:
        """In order: the time since each row's previous one."""
        return ordered.sorted(as_numbers(columns[self.time])).groupby(ordered.series).diff()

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
        ordered = self.in_order(columns)
        lengths = np.unique(ordered.series, return_counts=True)[1]
        if len(lengths) and lengths.max() <= self.reach:
            raise InputError(
                f"The model reads the {self.reach} rows before each one that it answers, but the "
                f"longest series here has {lengths.max()} in all. Put each series' earlier rows in "
                "too."
            )
        for name in self.required if to_answer and len(lengths) else ():
            self._require_known(name, columns, ordered)
        for name, values in chain(self._lagged(columns, ordered), self._bars(columns, ordered)):
            made[name] = ordered.unsorted(values)
        return made

    def _require_known(self, name: str, columns: Mapping[str, Array], ordered: Ordered) -> None:
        """Raise InputError for a row that is more than one step past its series' last value."""
        places = pd.Series(np.arange(len(ordered.order)))
        known = places.where(ordered.sorted(columns[name]).notna())
        last = known.groupby(ordered.series).transform("max")
        leap = self.steps(columns, ordered) > (STEP_MARGIN * self.longest_step or np.inf)
        faults = {
            f'needs the "{name}" of the row before it, which is blank': places > last + 1,
            f'comes more than one step after the last "{name}"': (places == last + 1) & leap,
            f'has no earlier "{name}" to go on': last.isna(),
        }
        for fault, wrong in faults.items():
            if wrong.any():
                row = ordered.order[wrong.to_numpy()].min()
                whose = f' ("{self.series}" {columns[self.series][row]})' if self.series else ""
                raise InputError(
                    f"Row {row + 1:,}{whose} {fault}. The model looks one step ahead: give each "
                    "series its recent rows and only the next one. Leave out any that has ended. "
                    "To look further, train with --horizon in place of --lag."
                )

    def _lagged(self, columns: Mapping[str, Array], ordered: Ordered) -> Named:
        for name in self.lagged:
            values = ordered.sorted(columns[name])
            before, base, less = ordered.earlier(values, 1), 0.0, ""
            level = self.level if self.level and self.level.column == name else None
            if level:
                base, less = level.of(values, ordered), ", less the level"
                yield level.input, base
            if level and (rows := self.season):
                then, just_before = (ordered.earlier(values, n) for n in (rows, rows + 1))
                yield f"{name} (change {rows} before)", then - just_before
                yield f"{name} (change over {rows})", before - just_before
            for rows in self.lags:
                if not level or level.naive != Naive(rows=rows):
                    yield f"{name} ({rows} before{less})", ordered.earlier(values, rows) - base
            for rows in self.windows:
                yield (
                    f"{name} (mean of {rows} before{less})",
                    ordered.rolling(before, rows) - base,
                )
                yield f"{name} (spread of {rows} before)", ordered.rolling(before, rows, "std")

    def _bars(self, columns: Mapping[str, Array], ordered: Ordered) -> Named:
        if self.bar_reader:
            bars = {role: ordered.sorted(columns[n]).rename(n) for role, n in self.bars.items()}
            yield from self.bar_reader.features(bars, ordered, self.lags, self.windows)
