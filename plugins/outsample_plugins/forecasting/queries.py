"""The rows of the next horizon, from the history that a model keeps and any that it is given."""

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from outsample.api import Array, InputError, Queries, listed
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.panel import Panel, origins, series_codes, without_repeats
from outsample_plugins.forecasting.rows import inputs_of
from outsample_plugins.forecasting.windows import Windows


def queries(
    layout: Layout, kept: pd.DataFrame, newer: pd.DataFrame | None, future: pd.DataFrame | None
) -> Queries:
    """Of the series in `newer` if it is given, and else of all that are kept or in the `future`."""
    if (
        newer is not None
        and future is None
        and not newer.get(layout.target, pd.Series()).notna().any()
    ):
        newer, future = None, newer
    parts = [kept, _checked(newer, layout, "history", [layout.target])]
    parts.append(_checked(future, layout, "future", layout.known))
    if parts[2] is not None:  # whatever else it holds was not known at the origin
        parts[2] = parts[2].filter([*layout.series, layout.time, *layout.known, *layout.static])
    table, source = _stacked(parts)
    codes, periods = (
        series_codes(table, layout.series),
        layout.frequency.periods(table[layout.time].to_numpy()),
    )
    telling = source == (0 if newer is None else 1)
    present, own = np.unique(codes[telling], return_inverse=True)
    ends = np.full(codes.max() + 1, -np.inf)
    ends[present] = origins(
        own, periods[telling], table[layout.target].notna().to_numpy()[telling], layout
    )
    planned = pd.Series(periods[source == 2]).groupby(codes[source == 2]).min()
    latest, wanted = ends.max(), np.isfinite(ends)
    if future is not None:
        # A series may lack its last rows, or have none yet. The future then tells where it stands.
        ends[planned.index] = np.maximum(ends[planned.index], np.minimum(planned - 1, latest))
        wanted &= ends == latest
        wanted[planned.index] = True
    panel = Panel.of(table, layout, np.where(wanted, ends, latest).astype(np.int64))
    series = np.flatnonzero(wanted)
    windows = Windows.whole(series, panel.ends[series], layout.horizon)
    of_rows = series[windows.origin]
    times = panel.times(of_rows, windows.places)
    _require_known(panel, windows, times, future is not None)
    keys = table[list(layout.series)].iloc[panel.last_rows[of_rows]].reset_index(drop=True)
    beyond = np.count_nonzero(periods[source == 2] > ends[codes[source == 2]] + layout.horizon)
    if future is not None and beyond == len(future):
        raise InputError(
            f"The future begins at {_written(future[layout.time].min())}, and the horizon ends at "
            f"{_written(times.max())}. Give the history up to the period before it."
        )
    notes = [_origin(panel.times(series, panel.ends[series] - 1), layout)]
    notes += [
        f"{beyond:,} rows of the future lie beyond the horizon, and have no forecast."
    ] * bool(beyond)
    inputs = inputs_of(panel, windows, windows.ends)[0]
    groups = {name: inputs[f"{name} (static)"] for name in layout.static}
    return Queries(keys.assign(**{layout.time: times}), inputs, pd.DataFrame(groups), tuple(notes))


def _next_horizon(panel: Panel) -> Windows:
    return Windows.whole(np.arange(len(panel)), panel.ends, panel.layout.horizon)


def needs_future(panel: Panel) -> bool:
    """Whether its table lacks a known value of the next horizon."""
    slots = _next_horizon(panel).slots(panel)
    return any(_lacking(panel, name, slots).any() for name in panel.layout.known)


def usual_future(panel: Panel) -> pd.DataFrame:
    """For a picture, where no plan is given: each series' median, or its last category."""
    layout, windows = panel.layout, _next_horizon(panel)
    kinds = panel.table.dtypes[list(layout.known)]
    ways = {name: "last" if kind == "category" else "median" for name, kind in kinds.items()}
    usual = panel.table.groupby(panel.codes).agg(ways).astype(kinds)
    keys = panel.table[list(layout.series)].iloc[panel.last_rows].reset_index(drop=True)
    future = keys.join(usual).iloc[windows.origin].reset_index(drop=True)
    return future.assign(**{layout.time: panel.times(windows.origin, windows.places)})


def _lacking(panel: Panel, name: str, slots: Array) -> Array:
    if name in panel.layout.required:
        return np.isnan(panel.column(name)[slots])
    return panel.rows[slots] < 0


def _checked(
    table: pd.DataFrame | None, layout: Layout, word: str, needed: Array
) -> pd.DataFrame | None:
    if table is None:
        return None
    if absent := [name for name in (*layout.series, layout.time, *needed) if name not in table]:
        raise InputError(f"The {word} needs the column {listed(absent)}, which it lacks.")
    if not len(table):
        raise InputError(f"The {word} has no rows.")
    if word == "history" and table[layout.target].isna().all():
        raise InputError(f'No row of the history has a value for "{layout.target}".')
    frequency, times = layout.frequency, table[layout.time].to_numpy()
    if (
        frequency.unit == "workday"
        and not (on := np.is_busday(times.astype("datetime64[D]"), frequency.workdays)).all()
    ):
        raise InputError(
            f"The model knows only {frequency}, and the {word} has {_written(times[on.argmin()])}."
        )
    return without_repeats(table, layout)[0]


def _stacked(parts: list[pd.DataFrame | None]) -> tuple[pd.DataFrame, Array]:
    """And for each row, the number of its part."""
    given = {number: part for number, part in enumerate(parts) if part is not None}
    source = np.repeat(list(given), [len(part) for part in given.values()])
    if len(given) == 1:
        return given[0], source
    columns = {}
    for name, like in given[0].items():
        each = [
            part[name] if name in part else like[:0].reindex(part.index) for part in given.values()
        ]
        coded = isinstance(like.dtype, pd.CategoricalDtype)
        if coded:
            each = [
                cells.array.rename_categories(cells.array.categories.astype("str"))
                for cells in each
            ]
        columns[name] = union_categoricals(each) if coded else np.concatenate(each)
    return pd.DataFrame(columns, copy=False), source


def _require_known(panel: Panel, windows: Windows, times: Array, has_future: bool) -> None:
    layout, slots = panel.layout, windows.slots(panel)
    for name in layout.known:
        if (lacking := _lacking(panel, name, slots)).any():
            whose = panel.name(windows.series[windows.origin[row := int(lacking.argmax())]])
            fix = "" if has_future else " Give the planned values as the --future."
            raise InputError(
                f'The forecast needs "{name}" for {whose} on {_written(times[row])}, and for '
                f"{np.count_nonzero(lacking) - 1:,} more periods that lack it.{fix}"
            )


def _origin(times: Array, layout: Layout) -> str:
    first, last = _written(times.min()), _written(times.max())
    where = f"the origin {last}" if first == last else f"each series' own origin, {first} to {last}"
    zone = " (UTC)" * bool(layout.zone)
    return f"Forecast {len(times):,} series for {layout.horizon} periods from {where}{zone}."


def _written(time: Array) -> str:
    dated = isinstance(time, np.datetime64 | pd.Timestamp)
    return str(pd.Timestamp(time)).removesuffix(" 00:00:00") if dated else f"{time:g}"
