"""Settles how a table is forecast, and makes the rows to learn from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Array, InputError, Loss, draw, listed
from outsample_plugins.forecasting import losses
from outsample_plugins.forecasting.covariates import calendar_fields, holidays_of
from outsample_plugins.forecasting.cutoffs import Cutoffs
from outsample_plugins.forecasting.features import mean_of
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.panel import Panel, frequency_of, latest_of, without_repeats
from outsample_plugins.forecasting.rows import inputs_of, joined, pasts
from outsample_plugins.forecasting.windows import Windows, backtest_origins, backtests, drawn

ROWS_A_SECOND, FEWEST_ROWS, MOST_ROWS, UNTIMED_ROWS = 7000, 20_000, 600_000, 60_000
ROWS_TO_CHOOSE, MOST_BACKTESTED_ROWS = 10_000, 240_000
FEWEST_TO_TRAIN, MOST_WEIGHT = 4, 2
FEW_SERIES = 100  # with no more, a series' own name is an input
LONGEST_SEASON = 60  # that is looked for among whole numbers
LAGS = (1, 2, 3)
SERIES, BACKTEST = "series", "backtest"
AGE, LEFT = "age", "left"  # the periods after a row: to its series' end, and to the next cutoff


@dataclass(frozen=True)
class Prepared:
    panel: Panel
    origins: tuple[int, int]
    """How many the test has, and validation."""
    cutoffs: Cutoffs
    season: int
    """That of MASE."""
    notes: list[str]

    @property
    def held_back(self) -> int:
        return sum(self.origins) * self.panel.layout.horizon


def prepared(table: pd.DataFrame, settings: Mapping[str, Any], loss: Loss) -> Prepared:
    """All that is chosen by the values is chosen from periods before the backtests."""
    named = {key: settings[key] for key in ("target", "time", "series", "horizon", "known", "zone")}
    frequency = frequency_of(table, settings["time"], settings["series"])
    layout = Layout(**named, frequency=frequency, absent_is_zero=settings["absent_is_zero"])
    if country := settings["holidays"]:
        if not frequency.days:
            raise InputError(f'--holidays needs dates, and "{layout.time}" holds numbers.')
        holidays_of(country)
    table, repeated = without_repeats(table, layout)
    panel = Panel.of(table, layout)
    origins, longest = backtest_origins(panel), int(panel.ends.max())
    cutoffs = Cutoffs.of(panel, held_back := sum(origins) * layout.horizon)
    early = np.clip(cutoffs.ends - held_back, 0, panel.ends)
    if np.maximum(early - 1, 0).sum() < FEWEST_TO_TRAIN:
        raise InputError(
            f"The longest series has {longest} periods. A --horizon of {layout.horizon} needs at "
            f"least {2 * layout.horizon + FEWEST_TO_TRAIN + 1}: one horizon to test, one to "
            "validate, and some to learn from. Bring a longer history, or give a shorter horizon."
        )
    some = draw(np.flatnonzero(early > 0), 2000)
    behind = panel.behind(panel.values, some, early[some], min(longest, 10 * LONGEST_SEASON))
    seasons = frequency.seasons if frequency.days else _found_season(behind)
    seasons = tuple(season for season in seasons if season + 4 < longest)
    season, horizon = (seasons or (1,))[0], layout.horizon
    span = season if 1 < season <= 24 else 8
    windows = (
        (3, 2 * span, 4 * span, horizon) if settings["windows"] is None else settings["windows"]
    )
    lags = LAGS if settings["lags"] is None else settings["lags"]
    cycles = [(8 if each < 30 else 4 if each < 350 else 2) * each + span for each in seasons]
    reach = min(longest + horizon, max(120, 3 * horizon, *cycles, *lags, *windows))
    layout = layout.model_copy(
        update=_roles(panel)
        | {"holidays": country, "calendar": calendar_fields(layout, longest), "seasons": seasons}
        | {"lags": tuple(lags), "windows": tuple(sorted(set(windows))), "reach": reach}
        | {"typical": _typical(behind)}
    )
    # By custom, weekly data is scaled by its change from week to week.
    scaling = getattr(loss, "season", None) or (1 if 6 < frequency.days < 25 else season)
    scaling = scaling if scaling < early.max() or getattr(loss, "season", None) else 1
    done = Prepared(replace(panel, layout=layout), origins, cutoffs, scaling, [])
    layout = layout.model_copy(update={"level": _best_level(done)})
    panel = replace(panel, layout=layout)
    return replace(done, panel=panel, notes=_notes(panel, repeated))


def _found_season(behind: Array) -> tuple[int, ...]:
    """Among whole numbers: the lag at which changes most clearly repeat."""
    changes = np.diff(behind)
    changes = changes / np.maximum(np.sqrt(mean_of(changes**2)), 1e-300)[:, None]
    lags = range(2, min(LONGEST_SEASON, changes.shape[1] // 2) + 1)
    products = [(changes[:, lag:] * changes[:, :-lag]).ravel() for lag in lags]
    alike = np.nan_to_num([mean_of(each) for each in products])
    luck = 4 / np.sqrt(np.maximum(1, [np.count_nonzero(~np.isnan(each)) for each in products]))
    alike = np.where(alike > np.maximum(0.15, luck), alike, 0)
    # A season's multiples repeat about as well as it does.
    return (lags[int(np.argmax(alike >= 0.85 * alike.max()))],) if alike.any() else ()


def _typical(behind: Array) -> tuple[float, float, float]:
    levels, changes = mean_of(behind[:, :24]), mean_of(np.abs(np.diff(behind[:, :24])))
    if not len(levels := levels[known := ~np.isnan(levels)]):
        return Layout().typical
    shares = (changes[known] / np.where(levels, np.abs(levels), np.nan))[changes[known] > 0]
    shares = shares[~np.isnan(shares)]
    middle = float(np.median(levels))
    apart = float(mean_of(np.abs(behind[:, :24] - middle).ravel())) or abs(middle) or 1.0
    return middle, apart, float(np.median(shares)) if len(shares) else 0.1


def _roles(panel: Panel) -> dict[str, Any]:
    layout, table = panel.layout, panel.table
    others = [
        n for n in table if n not in (layout.target, layout.time, *layout.series, *layout.known)
    ]

    def is_static(name: str) -> bool:
        cells = table[name].dropna()
        codes, values = panel.codes[cells.index], pd.factorize(cells)[0]
        latest = np.zeros(len(panel), np.int64)
        latest[codes] = values
        return bool((latest[codes] == values).all())

    static = [name for name in others if is_static(name)]
    telling = list(layout.series) if len(layout.series) > 1 or 1 < len(panel) <= FEW_SERIES else []
    answered = table[layout.target].notna()
    return {
        "static": (*telling, *static),
        "observed": tuple(name for name in others if name not in static),
        "required": tuple(name for name in layout.known if table[name][answered].notna().all()),
    }


def _best_level(done: Prepared) -> str:
    panel, windows = done.panel, drawn(done.panel, done.held_back, ROWS_TO_CHOOSE)
    early = done.cutoffs.left(windows.series[windows.origin], windows.places) >= done.held_back
    windows = windows.only(early & ~np.isnan(panel.values[windows.slots(panel)]))
    if not len(windows.step):
        return panel.layout.level
    made = joined([past.simple | {"": past.scale} for past in pasts(panel, windows)])
    scale, actual = made.pop(""), panel.values[windows.slots(panel)]
    return min(made, key=lambda name: np.minimum(np.abs(made[name] - actual) / scale, 10).mean())


def _notes(panel: Panel, repeated: int) -> list[str]:
    layout = panel.layout
    seasons = " and ".join(map(str, layout.seasons))
    plural = len(layout.seasons) > 1
    notes = [
        f'{len(panel):,} series; "{layout.time}" is {layout.frequency}, with '
        + (
            f"{'seasons' if plural else 'a season'} of {seasons} periods."
            if seasons
            else "no season."
        )
    ]
    history = panel.slots < (panel.starts[:-1] + panel.ends)[panel.codes]
    if absent := int(panel.ends.sum() - history.sum()):
        read = (
            "zero" if layout.absent_is_zero else "unknown. If they mean zero, give --absent-is-zero"
        )
        some = "periods have no row, and were" if absent > 1 else "period has no row, and was"
        notes.append(f"{absent:,} {some} read as {read}.")
    for name in layout.series:
        names = panel.table[name].cat.categories.astype("str")
        plain = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
        if len(twins := names[plain.isin(plain[plain.duplicated()][:1])]):
            notes.append(f'In "{name}", {listed(twins)} are read as different series.')
    if repeated:
        notes.append("Where clocks went back and an hour came twice, the first was kept.")
    if layout.observed:
        notes.append(
            f"{listed(layout.observed)} will be read only up to a forecast's origin. Name with "
            "--known any that you know ahead."
        )
    return notes


@dataclass(frozen=True)
class TrainingRows:
    inputs: pd.DataFrame
    values: Array
    columns: dict[str, Array]
    positions: Array
    naive: pd.DataFrame
    notes: list[str]


def training_rows(done: Prepared, loss: Loss, seconds: float | None) -> TrainingRows:
    panel, layout, notes = done.panel, done.panel.layout, []
    rows = (
        UNTIMED_ROWS
        if seconds is None
        else int(np.clip(ROWS_A_SECOND * seconds, FEWEST_ROWS, MOST_ROWS))
    )
    most = int(np.clip(rows, UNTIMED_ROWS, MOST_BACKTESTED_ROWS))
    tests = backtests(panel, done.cutoffs, sum(done.origins), most)
    if (tested := len(np.unique(tests.series))) < len(panel):
        notes.append(f"The backtests are of {tested:,} of the {len(panel):,} series.")
    if len(done.cutoffs.periods) == 0:
        notes.append(
            "The series end at different times, and each is tested on its own last periods. If "
            "they move together, that flatters the model."
        )
    windows = tests + drawn(panel, done.held_back, rows)
    backtested = np.arange(len(windows.step)) < len(tests.step)
    changes = _changes(panel, windows, done.season)
    usable = ~np.isnan(panel.values[windows.slots(panel)])
    still = ~(changes[losses.MEAN_CHANGE] > 0)[windows.origin]
    if getattr(loss, "scaled", False):
        usable &= ~still
        last = (
            backtested
            & (windows.ends == done.cutoffs.ends[windows.series] - layout.horizon)[windows.origin]
        )
        if count := len(np.unique(windows.origin[last & still])):
            notes.append(
                f"{count:,} series had not changed before the last horizon, or had too little past "
                f"to tell. They are forecast, but left out of {loss.name}."
            )
    if not (usable & backtested).any():
        raise InputError(
            f'No series has a "{layout.target}" that changes before its last periods, and a value '
            "in them. There is nothing to measure a forecast by."
        )
    columns = {name: each[windows.origin[usable]] for name, each in changes.items()}
    windows, backtested = windows.only(usable), backtested[usable]
    series, ends = windows.series[windows.origin], panel.ends[windows.series]
    # Whatever an origin before the test is given, it cannot reach the test's periods.
    sealed = np.minimum(done.cutoffs.ends[windows.series] - done.origins[0] * layout.horizon, ends)
    inputs, simple = inputs_of(panel, windows, np.where(windows.ends <= sealed, sealed, ends))
    for name, each in columns.items():  # a surrogate loss needs them for every row
        columns[name] = np.where(each > 0, each, layout.typical[1])
        # A short or quiet past must not give one training row the weight of many.
        least = np.where(backtested, 0, inputs["scale"].to_numpy() / MOST_WEIGHT)
        columns[name] = np.maximum(columns[name], least)
    left = done.cutoffs.left(series, windows.places)
    columns |= {
        SERIES: series,
        losses.WINDOW: windows.origin,
        AGE: panel.ends[series] - 1 - windows.places,
        LEFT: left,
        BACKTEST: np.where(backtested, 1 + left // layout.horizon, 0),
    }
    words = {"last value": "repeating the last value", "last season": "repeating the last season"}
    naive = pd.DataFrame({words[name]: simple[name] for name in words if name in simple})
    slots = windows.slots(panel)
    nearest = np.where(panel.rows[slots] < 0, panel.last_rows[series], panel.rows[slots])
    return TrainingRows(inputs, panel.values[slots][:, None], columns, nearest, naive, notes)


def _changes(panel: Panel, windows: Windows, season: int) -> dict[str, Array]:
    """For each origin, over all of its series' past: what MASE and RMSSE divide by."""
    found = np.zeros((3, len(windows.series)))
    for series, origins in pd.Series(windows.ends).groupby(windows.series).indices.items():
        values, ends = (
            panel.values[panel.starts[series] : panel.starts[series + 1]],
            windows.ends[origins],
        )
        for row, (lag, power) in enumerate(((season, 1), (1, 1), (1, 2))):
            sizes = np.abs(values[lag:] - values[: max(0, len(values) - lag)]) ** power
            known, upto = ~np.isnan(sizes), np.maximum(ends - lag, 0)
            sums, counts = (
                np.append(0, np.cumsum(each))[upto] for each in (np.where(known, sizes, 0), known)
            )
            found[row, origins] = sums / np.maximum(counts, 1)
    seasonal = np.where(found[0] > 1e-9 * found[1], found[0], found[1])  # it may repeat exactly
    return {losses.MEAN_CHANGE: seasonal, losses.ROOT_MEAN_SQUARE_CHANGE: np.sqrt(found[2])}


def kept_rows(panel: Panel) -> pd.DataFrame:
    """Those that a forecast reads; and of each series the one before, which shows that it began."""
    firsts = panel.starts[:-1] + np.maximum(panel.ends - panel.layout.reach, 0)
    before = panel.slots < firsts[panel.codes]
    latest = latest_of(np.where(before, panel.slots, -1), panel.codes, len(panel))
    kept = np.zeros(panel.starts[-1], bool)
    kept[panel.slots[~before]] = kept[latest[latest >= 0]] = True
    return panel.table.iloc[panel.rows[kept]].reset_index(drop=True)
