"""The series of a long table, each laid out period by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from outsample.api import Array, InputError, RowsError
from outsample_plugins.forecasting.frequency import Frequency
from outsample_plugins.forecasting.layout import Layout

NOTHING = -(2**52)
SAMPLED_PAIRS = 300_000
MOST_ABSENT, ALWAYS_ALLOWED = 200, 20_000_000  # periods: for each row, and in all


def series_codes(table: pd.DataFrame, series: Sequence[str]) -> Array:
    """In the order in which the series first come."""
    codes = np.zeros(len(table), np.int64)
    for name in series:
        own = table[name].array
        codes = codes * (len(own.categories) + 1) + own.codes + 1
        codes = pd.factorize(codes)[0]
    return codes.astype(np.int32)


def latest_of(values: Array, codes: Array, count: int) -> Array:
    """Each series' greatest, or NOTHING. Grouping a long table takes several times its memory."""
    latest = np.full(count, NOTHING)
    np.maximum.at(latest, codes, values)
    return latest


def frequency_of(table: pd.DataFrame, time: str, series: Sequence[str]) -> Frequency:
    """From a sample of whole series, if the table is long."""
    codes, times = series_codes(table, series), table[time].to_numpy()
    if len(codes) > SAMPLED_PAIRS:
        some = codes % min(codes.max() + 1, len(codes) // SAMPLED_PAIRS) == 0
        codes, times = codes[some], times[some]
    order = np.lexsort([times, codes])
    codes, times = codes[order], times[order]
    follows = np.flatnonzero((codes[1:] == codes[:-1]) & (times[1:] != times[:-1]))
    return Frequency.of(times[follows + 1], times[follows], time)


@dataclass(frozen=True)
class Panel:
    """Every period of a series, from its first row to its last, has a slot. Series follow in turn.

    Where several rows have one slot, the last that has a value counts.
    """

    table: pd.DataFrame
    layout: Layout
    codes: Array
    slots: Array
    """For each row of the table, as is the above."""
    starts: Array
    """For each series, as are those below: its first slot. One more ends the last series."""
    firsts: Array
    """The number of its first period."""
    ends: Array
    """How many of its periods lie up to its origin."""

    @staticmethod
    def of(table: pd.DataFrame, layout: Layout, ends: Array = None) -> "Panel":
        """`ends` has the origins' periods, if the table does not tell them."""
        codes = series_codes(table, layout.series)
        periods = layout.frequency.periods(table[layout.time].to_numpy())
        count = codes.max() + 1
        firsts, lasts = -latest_of(-periods, codes, count), latest_of(periods, codes, count)
        if ends is None:
            ends = origins(codes, periods, table[layout.target].notna().to_numpy(), layout)
        firsts = np.minimum(firsts, ends + 1)
        sizes = np.maximum(lasts, ends + layout.horizon) - firsts + 1
        if sizes.sum() > max(ALWAYS_ALLOWED, MOST_ABSENT * len(table)):
            times = table[layout.time]
            raise InputError(
                f'"{layout.time}" is {layout.frequency}, and runs from {times.min()} to '
                f"{times.max()}, so nearly every period is absent. Check those two."
            )
        starts = np.append(0, np.cumsum(sizes))
        periods += (starts[:-1] - firsts)[codes]
        return Panel(table, layout, codes, periods, starts, firsts, ends - firsts + 1)

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def rows(self) -> Array:
        """For each slot: its row of the table, or -1."""
        rows = np.full(self.starts[-1], -1, np.int32)
        rows[self.slots] = np.arange(len(self.slots), dtype=np.int32)
        return rows

    @cached_property
    def last_rows(self) -> Array:
        """Each series' latest row."""
        return self.rows[latest_of(self.slots, self.codes, len(self))]

    @cached_property
    def values(self) -> Array:
        """The target in each slot."""
        values = self.column(self.layout.target)
        if self.layout.absent_is_zero:
            values[self.rows < 0] = 0
        return values

    def column(self, name: str) -> Array:
        """In each slot: a number, or a category's code; NaN where there is none."""
        cells = self.table[name]
        coded = isinstance(cells.dtype, pd.CategoricalDtype)
        numbers = (cells.cat.codes if coded else cells).to_numpy(np.float64)
        flat = np.full(self.starts[-1], np.nan)
        known = cells.notna().to_numpy() if cells.hasnans else slice(None)
        flat[self.slots[known]] = numbers[known]
        return flat

    def behind(self, flat: Array, series: Array, ends: Array, periods: int) -> Array:
        """(origins, periods): the values up to each origin, newest first; NaN before the first."""
        places = ends[:, None] - 1 - np.arange(periods)
        values = flat[self.starts[series, None] + np.maximum(places, 0)]
        values[places < 0] = np.nan
        return values

    def times(self, series: Array, places: Array) -> Array:
        """Of these periods, each counted from its series' first."""
        last = self.last_rows[series]
        steps = self.starts[series] + places - self.slots[last]
        return self.layout.frequency.after(self.table[self.layout.time].to_numpy()[last], steps)

    def name(self, series: int) -> str:
        row = self.table.iloc[self.last_rows[series]]
        return ", ".join(f"{name} {row[name]}" for name in self.layout.series) or "the series"


def origins(codes: Array, periods: Array, answered: Array, layout: Layout) -> Array:
    """Each series' last period of history.

    Last rows that have no target are the future, as far as most series have them. Beyond that they
    are gaps. Where an absent period is zero, every series goes on to the latest origin.
    """
    lasts = latest_of(periods, codes, codes.max() + 1)
    known = latest_of(np.where(answered, periods, NOTHING), codes, len(lasts))
    ends = np.maximum(known, lasts - int(np.median((lasts - known)[known > NOTHING])))
    return np.full_like(ends, ends.max()) if layout.absent_is_zero else ends


def without_repeats(table: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, int]:
    """The table less the hours that came again as clocks went back, and the number of those.

    Raises InputError for any other two rows in one period.
    """
    codes, times = series_codes(table, layout.series), table[layout.time]
    periods = layout.frequency.periods(times.to_numpy())
    keys = codes.astype(np.int64) * (np.ptp(periods) + 1) + (periods - periods.min())
    if (keys[1:] > keys[:-1]).all() or np.diff(np.sort(keys)).all():
        return table, 0
    again = pd.Series(keys).duplicated().to_numpy()
    if 0 < layout.frequency.days <= 1 / 24:
        when = pd.DatetimeIndex(times[again])
        at_night = (when.hour <= 3) & (when.day_of_week >= 5) & when.month.isin([3, 4, 9, 10, 11])
        hours = when.floor("h").unique()
        if at_night.all() and hours.year.is_unique and pd.Series(keys[again]).is_unique:
            return table[~again].reset_index(drop=True), len(hours)
    second = int(again.argmax())
    advice = "Keep one, or sum them" if layout.series else "If they are of two series, use --series"
    raise RowsError(
        [int(np.argmax(keys == keys[second])), second],
        f'are both for the "{layout.time}" {written(times.iloc[second])}'
        f"{' of one series' * bool(layout.series)}. {advice}.",
    )


def written(time: Array) -> str:
    dated = isinstance(time, np.datetime64 | pd.Timestamp)
    return str(pd.Timestamp(time)).removesuffix(" 00:00:00") if dated else f"{time:.15g}"
