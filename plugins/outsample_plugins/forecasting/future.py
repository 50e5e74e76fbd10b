"""The known columns' values in the next horizon."""

import numpy as np
import pandas as pd

from outsample.api import Array, InputError
from outsample_plugins.forecasting.panel import (
    Panel,
    written,
)
from outsample_plugins.forecasting.windows import Windows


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


def require_known(panel: Panel, windows: Windows, times: Array, has_future: bool) -> None:
    layout, slots = panel.layout, windows.slots(panel)
    for name in layout.known:
        if (lacking := _lacking(panel, name, slots)).any():
            whose = panel.name(windows.series[windows.origin[row := int(lacking.argmax())]])
            fix = "" if has_future else " Give the planned values as the --future."
            raise InputError(
                f'The forecast needs "{name}" for {whose} on {written(times[row])}. '
                f"Periods that lack it: {np.count_nonzero(lacking):,}.{fix}"
            )


def _next_horizon(panel: Panel) -> Windows:
    return Windows.whole(np.arange(len(panel)), panel.ends, panel.layout.horizon)


def _lacking(panel: Panel, name: str, slots: Array) -> Array:
    if name in panel.layout.required:
        return np.isnan(panel.column(name)[slots])
    return panel.rows[slots] < 0
