"""A row's inputs from the other columns, the calendar and the holidays."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from outsample.api import Array, InputError
from outsample_plugins.forecasting.features import first_of, mean_of
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.panel import Panel
from outsample_plugins.forecasting.windows import Windows

Named: TypeAlias = Iterator[tuple[str, Array]]
CALENDAR = {"hour": 1, "day_of_week": 7, "day": 31, "day_of_year": 366}
"""Each field, and the days in which it goes round."""
KNOWN = " (known)"  # after the name of such a column, for its value in the period itself
NEAR_A_HOLIDAY = 14  # days
USUAL_PERIODS = 60  # up to the origin, with whose mean a known value is compared


def calendar_fields(layout: Layout, periods: int) -> tuple[str, ...]:
    """Those that change from period to period, and that have gone round more than once."""
    days = layout.frequency.days
    return tuple(
        field
        for field, turn in CALENDAR.items()
        if 0 < days < 0.9 * turn and periods * days >= 1.2 * turn
    )


def holidays_of(country: str, years: Any = ()) -> Any:
    """`country` is a code such as US, or with its region DE-BY. Raises InputError."""
    import holidays

    code, _, region = country.upper().partition("-")
    try:
        return holidays.country_holidays(code, region or None, years=years)
    except NotImplementedError:
        raise InputError(
            f"--holidays takes a country's code, such as US, or DE-BY for a region. "
            f'"{country}" is not one that is known.'
        ) from None


def covariates(panel: Panel, windows: Windows) -> dict[str, Array]:
    layout = panel.layout
    made = dict(_calendar(panel, windows)) if layout.calendar or layout.holidays else {}
    for name in layout.static:
        own = _static(panel, name)[windows.series[windows.origin]]
        made[f"{name} (static)"] = _typed(own, panel.table[name])
    for name in layout.observed:
        made |= _observed(panel, windows, name)
    for name in layout.known:
        made |= _known(panel, windows, name)
    return made


def _static(panel: Panel, name: str) -> Array:
    """Each series' latest value up to its origin. Only one that has none reads its future."""
    flat = panel.column(name)
    filled = np.append(np.flatnonzero(~np.isnan(flat)), [len(flat), -1])
    after = np.searchsorted(filled[:-1], panel.starts[:-1] + panel.ends)
    slots = np.where(filled[after - 1] >= panel.starts[:-1], filled[after - 1], filled[after])
    return np.where(slots < panel.starts[1:], flat[np.minimum(slots, len(flat) - 1)], np.nan)


def _typed(numbers: Array, like: pd.Series) -> Array:
    if not isinstance(like.dtype, pd.CategoricalDtype):
        return numbers
    return pd.Categorical.from_codes(
        np.nan_to_num(numbers, nan=-1).astype(np.int64), dtype=like.dtype
    )


def _observed(panel: Panel, windows: Windows, name: str) -> dict[str, Array]:
    cells, periods = panel.table[name], min(panel.layout.reach, USUAL_PERIODS)
    behind = panel.behind(panel.column(name), windows.series, windows.ends, periods)
    made = {f"{name} (last)": _typed(behind[windows.origin, 0], cells)}
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        made[f"{name} (last, less usual)"] = (mean_of(behind[:, :3]) - mean_of(behind))[
            windows.origin
        ]
    return made


def _known(panel: Panel, windows: Windows, name: str) -> dict[str, Array]:
    layout, flat, slots = panel.layout, panel.column(name), windows.slots(panel)
    now, cells = flat[slots], panel.table[name]
    made = {name + KNOWN: _typed(now, cells)}
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return made

    def before(periods: Array | int) -> Array:
        return np.where(windows.places >= periods, flat[np.maximum(slots - periods, 0)], np.nan)

    behind = panel.behind(flat, windows.series, windows.ends, min(layout.reach, USUAL_PERIODS))
    # As a share of its usual size, a cut in price means the same for cheap and for dear goods.
    size = mean_of(np.abs(behind))[windows.origin]
    size = np.where(size > 0, size, 1) if cells.min() > 0 else 1
    others = {
        "usual": mean_of(behind),
        "recent": mean_of(behind[:, : max(4, min(layout.season, 12))]),
    }
    others = {word: each[windows.origin] for word, each in others.items()} | {"last": before(1)}
    if 0 < layout.frequency.days < 1:  # the hours before, as of heat that builds up
        hours = np.linspace(1, max(2, layout.season // 3), 4).round().astype(np.int64)
        others["hours before"] = mean_of(np.column_stack([before(each) for each in hours]))
    for season in layout.seasons:
        others[f"{season} before"] = before(-(-windows.step // season) * season)
    return made | {
        f"{name} (less {word})": first_of((now - other) / size, 0.0)
        for word, other in others.items()
    }


def _calendar(panel: Panel, windows: Windows) -> Named:
    layout = panel.layout
    at, times = pd.factorize(panel.times(windows.series[windows.origin], windows.places))
    index = pd.DatetimeIndex(times)
    if layout.zone:
        index = index.tz_localize("UTC").tz_convert(layout.zone).tz_localize(None)
    for field in layout.calendar:
        values = getattr(index, field) + (index.minute / 60 if field == "hour" else 0)
        yield field.replace("_", " "), np.asarray(values, np.float64)[at]
    if layout.holidays and len(index):
        named = holidays_of(layout.holidays, range(index.year.min() - 1, index.year.max() + 2))
        dates, days = np.array(sorted(named), "datetime64[D]"), index.to_numpy("datetime64[D]")
        following = np.minimum(np.searchsorted(dates, days), len(dates) - 1)
        ahead, since = (
            (a - b).astype(np.float64)
            for a, b in ((dates[following], days), (days, dates[following - 1]))
        )
        near = max(NEAR_A_HOLIDAY, layout.frequency.days)
        yield "days to a holiday", np.minimum(ahead, near)[at]
        yield "days since a holiday", np.minimum(since, near)[at]
        yield "is a holiday", (ahead < max(1, layout.frequency.days)).astype(np.float64)[at]
        nearest = np.where(ahead <= since, dates[following], dates[following - 1]).tolist()
        close = np.minimum(ahead, since) <= max(3, layout.frequency.days)
        names = [
            named[day] if is_close else "none" for day, is_close in zip(nearest, close, strict=True)
        ]
        yield "holiday", pd.Categorical(pd.array(names, "str"))[at]
