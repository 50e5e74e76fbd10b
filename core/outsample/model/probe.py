"""Synthetic rows, whose stored predictions show on load that a model still answers the same."""

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.data.parsing import items
from outsample.data.schema import Column, Schema

ROWS = 8
SENTENCES = ["this is not a real row", "the and of to in a", "good", "thank you", "no 123"]


def probe_rows(inputs: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Parsed rows within the columns' usual ranges, the last one all missing where it may be."""
    random, inputs = np.random.default_rng(0), inputs.head(2000)

    def invented(column: Column, known: pd.Series) -> Array:
        if plugin := column.plugin:
            like, blanks = known.tolist(), [None] * plugin.optional
            made = [plugin.invent(like, random) for _ in range(ROWS - len(blanks))]
            return items.objects([*made, *blanks])
        kind = column.kind
        if kind == "text" or kind == "category":
            words = SENTENCES if kind == "text" else known.value_counts().index[:3].tolist()
            return pd.Categorical(pd.array([*random.choice(words or [""], ROWS - 1), None], "str"))
        if kind == "date":
            days = pd.to_timedelta([*random.integers(-30, 30, ROWS - 1), None], unit="D")
            return (known.mean().floor("D") if len(known) else pd.Timestamp(0)) + days
        return np.array([*random.integers(2, size=ROWS - 1), np.nan])  # a boolean

    plain = {c.name for c in schema.columns if c.kind == "number" and not c.plugin}
    names = [name for name in inputs if name in plain]
    made = dict(zip(names, _numbers(inputs[names].to_numpy(np.float64), random), strict=True))
    return pd.DataFrame(
        {
            c.name: made[c.name] if c.name in made else invented(c, inputs[c.name].dropna())
            for c in schema.columns
        }
    )


def _numbers(values: Array, random: np.random.Generator) -> Array:
    """(columns, ROWS), for all at once, since there may be thousands."""
    ordered, known = np.sort(values.T), np.sum(~np.isnan(values), axis=0)
    tenth, columns = known // 10, np.arange(len(known))
    low = np.nan_to_num(ordered[columns, tenth], nan=0)[:, None]
    high = np.nan_to_num(ordered[columns, known - 1 - tenth], nan=1)[:, None]
    shares = np.where(np.arange(ROWS) < ROWS - 1, random.random((len(known), ROWS)), np.nan)
    return (1 - shares) * low + shares * high


def novel(rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Written rows with texts and items that no cache has met, so that timing them is honest."""
    random = np.random.default_rng()
    texts = {name: f"{SENTENCES[0]} {random.integers(10**9)}" for name in schema.names("text")}
    for name, kind in schema.plugins.items():
        texts[name] = kind.invent([kind.parse(rows[name].iloc[0])], random).written
    return rows.assign(**texts)


def written(rows: pd.DataFrame) -> pd.DataFrame:
    """With items as text, which any file can hold."""
    whole = [name for name, kind in rows.dtypes.items() if kind == np.object_]
    texts = {name: [item and item.written for item in rows[name]] for name in whole}
    return rows.assign(**{name: pd.array(cells, "str") for name, cells in texts.items()})


def restored(rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The inverse of `written`."""
    whole = [column for column in schema.columns if column.plugin]
    cells = {column.name: column.parse(rows[column.name]) for column in whole}
    for name in (*schema.names("category"), *schema.names("text")):
        if rows[name].isna().all():  # Parquet keeps no type for it
            cells[name] = pd.Categorical(pd.array([None] * len(rows), "str"))
    return rows.assign(**cells)
