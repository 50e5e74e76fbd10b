"""The rows of the next horizon, from the history that a model keeps and any that it is given."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.api import Array, InputError, Queries
from outsample_plugins.forecasting.future import require_known
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.panel import (
    Panel,
    latest_of,
    origins,
    series_codes,
    written,
)
from outsample_plugins.forecasting.rows import inputs_of
from outsample_plugins.forecasting.tables import checked, is_a_plan, respelled, stacked
from outsample_plugins.forecasting.windows import Windows

KEPT, NEWER, FUTURE = range(3)


def queries(
    layout: Layout, kept: pd.DataFrame, newer: pd.DataFrame | None, future: pd.DataFrame | None
) -> Queries:
    """Of the series in `newer` if it is given, and else of all that are kept or in the `future`."""
    doubts = []
    if newer is not None and future is None and is_a_plan(newer, layout):
        if layout.target not in newer:
            doubts.append(f'The table has no "{layout.target}", so it was read as the future.')
        newer, future = None, newer
    newer = checked(newer, layout, "history", [layout.target])
    future = checked(future, layout, "future", layout.known)
    if future is not None:  # whatever else it holds was not known at the origin
        future = future.filter([*layout.series, layout.time, *layout.known, *layout.static])
    table, source = stacked([kept, *(respelled(each, kept, layout) for each in (newer, future))])
    codes = series_codes(table, layout.series)
    periods = layout.frequency.periods(table[layout.time].to_numpy())
    ends, wanted = _origins(layout, codes, periods, source, table[layout.target].notna().to_numpy())
    ahead = np.where(source == FUTURE, periods - ends[codes], 1)
    # A plan does not rewrite the past. A new series keeps its rows, which are all that it has.
    used = (ahead > 0) | (np.bincount(codes, source != FUTURE) == 0)[codes]
    panel = Panel.of(table if used.all() else table[used].reset_index(drop=True), layout, ends)
    if future is not None and (ahead[source == FUTURE] > layout.horizon).all():
        last = panel.times(np.arange(len(panel)), panel.ends - 1 + layout.horizon).max()
        raise InputError(
            f"The future begins at {written(future[layout.time].min())}, and the horizon ends at "
            f"{written(last)}. Give the history up to the period before it."
        )
    series = np.flatnonzero(wanted)
    windows = Windows.whole(series, panel.ends[series], layout.horizon)
    times = panel.times(of_rows := series[windows.origin], windows.places)
    require_known(panel, windows, times, future is not None)
    keys = panel.table[list(layout.series)].iloc[panel.last_rows[of_rows]].reset_index(drop=True)
    notes = [_origin(panel.times(series, panel.ends[series] - 1), layout)]
    if beyond := np.count_nonzero(ahead > layout.horizon):
        notes.append(f"The future's rows beyond the horizon have no forecast: {beyond:,}.")
    doubts += _cautions(panel, source[used], wanted, periods[used])
    inputs = inputs_of(panel, windows, windows.ends)[0]
    groups = pd.DataFrame({name: inputs[f"{name} (static)"] for name in layout.static})
    return Queries(keys.assign(**{layout.time: times}), inputs, groups, tuple(notes), tuple(doubts))


def _origins(
    layout: Layout, codes: Array, periods: Array, source: Array, answered: Array
) -> tuple[Array, Array]:
    """For each series: the period of its origin, and whether it is forecast."""
    telling = source == (NEWER if (source == NEWER).any() else KEPT)
    present, own = np.unique(codes[telling], return_inverse=True)
    ends = np.full(codes.max() + 1, -np.inf)
    ends[present] = origins(own, periods[telling], answered[telling], layout)
    latest, planning = ends.max(), source == FUTURE
    if layout.absent_is_zero:
        ends[codes[~planning]] = latest
    wanted = np.isfinite(ends)
    if planning.any():
        # A series may lack its last rows, or have none yet. The future then tells where it stands.
        planning &= periods > latest_of(periods[answered], codes[answered], len(ends))[codes]
        planned = pd.Series(periods[planning]).groupby(codes[planning]).agg(["min", "max"])
        own = np.where(planned["max"] < latest + layout.horizon, planned["min"] - 1, latest)
        ends[planned.index] = np.maximum(ends[planned.index], np.minimum(own, latest))
        wanted &= ends == latest
        wanted[planned.index] = True
    return np.where(wanted, ends, latest).astype(np.int64), wanted


def _cautions(panel: Panel, source: Array, wanted: Array, periods: Array) -> Iterator[str]:
    """How the tables were read, where the user may have meant otherwise."""
    layout = panel.layout
    known, given = (
        np.bincount(panel.codes[source == n], None, len(panel)) > 0 for n in (KEPT, NEWER)
    )
    cases = {
        "Series that are new to the model": ~known,
        "Series that are not forecast, for want of newer or planned rows": ~wanted,
    }
    if layout.absent_is_zero and given.any():
        cases["Series with no row in the history, which is read as zero"] = known & ~given
    for words, which in cases.items():
        if count := np.count_nonzero(which):
            yield f"{words}: {count:,}, such as {panel.name(int(which.argmax()))}."
    if given.any():
        last = periods[(source == KEPT) & panel.table[layout.target].notna().to_numpy()].max()
        if (absent := periods[source == NEWER].min() - last - 1) > 0:
            read = "zero" if layout.absent_is_zero else "unknown"
            yield f"The periods between training and this history are read as {read}: {absent:,}."


def _origin(times: Array, layout: Layout) -> str:
    first, last = written(times.min()), written(times.max())
    where = f"the origin {last}" if first == last else f"each series' own origin, {first} to {last}"
    zone = " (UTC)" * bool(layout.zone)
    periods = f"{layout.horizon} period{'s' * (layout.horizon > 1)}"
    return f"Forecast {len(times):,} series for {periods} from {where}{zone}."
