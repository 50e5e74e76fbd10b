"""The inputs of a panel's windows. Training and forecasting share this one computation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample_plugins.forecasting.covariates import covariates
from outsample_plugins.forecasting.features import Past
from outsample_plugins.forecasting.history import Context, History
from outsample_plugins.forecasting.panel import Panel
from outsample_plugins.forecasting.windows import Windows

BLOCK_CELLS = 2_000_000


def pasts(panel: Panel, windows: Windows) -> Iterator[Past]:
    """Of the rows in turn, a block of origins at a time."""
    size = max(1, BLOCK_CELLS // panel.layout.reach)
    for first in range(0, len(windows.series), size):
        block, rows = (
            slice(first, first + size),
            slice(*np.searchsorted(windows.origin, [first, first + size])),
        )
        behind = panel.behind(
            panel.values, windows.series[block], windows.ends[block], panel.layout.reach
        )
        yield Past(panel.layout, behind, windows.origin[rows] - first, windows.step[rows])


def joined(blocks: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def inputs_of(panel: Panel, windows: Windows, seen: Array) -> tuple[pd.DataFrame, dict[str, Array]]:
    """And the simple forecasts. An origin's history holds only the periods that are `seen`."""
    blocks = [(past.features(), past.simple) for past in pasts(panel, windows)]
    made, simple = (joined(list(each)) for each in zip(*blocks, strict=True))
    made |= covariates(panel, windows)
    made["history"] = _histories(panel, windows, seen, made["level"], made["scale"])
    return pd.DataFrame(made, copy=False), simple


def _histories(panel: Panel, windows: Windows, seen: Array, levels: Array, scales: Array) -> Array:
    layout, shared, contexts = panel.layout, dict[tuple[int, int], Array](), []
    earliest = pd.Series(windows.ends).groupby(windows.series).transform("min").to_numpy()
    firsts = np.maximum(earliest - layout.reach, 0)
    for series, end, limit, first in np.column_stack(
        [windows.series, windows.ends, seen, firsts]
    ).tolist():
        if (values := shared.get((series, limit))) is None:
            start = panel.starts[series]
            values = shared[series, limit] = panel.values[start + first : start + limit].copy()
        contexts.append(Context(values, end - first, layout.reach, layout.season))
    # A row is told from others by what is known of it, which these sum up.
    told = pd.DataFrame(
        {"level": levels, "scale": scales, "step": windows.step, "origin": windows.origin}
    )
    digests = pd.util.hash_pandas_object(told, index=False).tolist()
    own = map(contexts.__getitem__, windows.origin.tolist())
    cells = map(History, digests, own, windows.step.tolist(), levels.tolist(), scales.tolist())
    return np.fromiter(cells, object, len(digests))
