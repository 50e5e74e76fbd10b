"""The columns that pushed a row towards the answer that it got."""

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.data.parsing.cells import as_text


def reason_columns(
    effects: pd.DataFrame, towards: Array, frame: pd.DataFrame, count: int
) -> dict[str, Array]:
    """`towards` is 1 where a positive effect pushes that way, and else -1.

    Where fewer than `count` columns do, the rest are blank.
    """
    pushes, rows = effects.to_numpy() * towards[:, None], np.arange(len(effects))
    ranked, columns = np.argsort(-pushes, kind="stable"), dict[str, Array]()
    cells = np.full(effects.shape, None, object)
    for at in np.unique(ranked[:, :count]):
        if (name := effects.columns[at]) in frame and typed(frame[name]).dtype != object:
            cells[:, at] = as_text(typed(frame[name])).to_pylist()
    for rank in range(count):
        at = ranked[:, min(rank, effects.shape[1] - 1)]
        pushed = (pushes[rows, at] > 0) & (rank < effects.shape[1])
        name = f"reason_{rank + 1}"
        columns[name] = effects.columns[at].astype("str").where(pushed).array
        columns[f"{name}_value"] = pd.Series(cells[rows, at], dtype="str").where(pushed).array
        columns[f"{name}_effect"] = np.where(pushed, effects.to_numpy()[rows, at], np.nan)
    return columns
