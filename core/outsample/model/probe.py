"""Synthetic rows, whose stored predictions show on load that a model still answers the same."""

import numpy as np
import pandas as pd

from outsample.api import Array, ArrayItem, Picture
from outsample.data.parsing import items
from outsample.data.schema import Schema

ROWS = 8
SENTENCES = ["this is not a real row", "the and of to in a", "good", "thank you", "no 123"]


def probe_rows(inputs: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Parsed rows within the columns' usual ranges, the last one all missing where it may be."""
    random, inputs = np.random.default_rng(0), inputs.head(2000)

    def invented(kind: str, known: pd.Series) -> Array:
        if kind == "text" or kind == "category":
            words = SENTENCES if kind == "text" else known.value_counts().index[:3].tolist()
            return pd.Categorical(pd.array([*random.choice(words or [""], ROWS - 1), None], "str"))
        if kind == "image":
            return items.objects([*(_noise(random) for _ in range(ROWS - 1)), None])
        if kind == "array":
            shape = sorted(item.values.shape for item in known)[len(known) // 2]
            return items.objects([ArrayItem.of(random.random(shape)) for _ in range(ROWS)])
        if kind == "date":
            days = pd.to_timedelta([*random.integers(-30, 30, ROWS - 1), None], unit="D")
            return (known.mean().floor("D") if len(known) else pd.Timestamp(0)) + days
        if kind == "boolean":
            return np.array([*random.integers(2, size=ROWS - 1), np.nan])
        low, high = np.quantile(known, [0.1, 0.9]) if len(known) else (0, 1)
        shares = random.random(ROWS - 1)
        return np.array([*((1 - shares) * low + shares * high), np.nan])

    return pd.DataFrame({c.name: invented(c.kind, inputs[c.name].dropna()) for c in schema.columns})


def novel(rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Written rows with texts and images that no cache has met, so that timing them is honest."""
    random = np.random.default_rng()
    texts = {name: f"{SENTENCES[0]} {random.integers(10**9)}" for name in schema.names("text")}
    return rows.assign(**texts, **{name: _noise(random).written for name in schema.names("image")})


def _noise(random: np.random.Generator) -> Picture:
    return Picture.drawn(random.integers(256, size=(16, 16, 3), dtype=np.uint8))


def written(rows: pd.DataFrame) -> pd.DataFrame:
    """With pictures and arrays as text, which any file can hold."""
    whole = [name for name, kind in rows.dtypes.items() if kind == np.object_]
    texts = {name: [item and item.written for item in rows[name]] for name in whole}
    return rows.assign(**{name: pd.array(cells, "str") for name, cells in texts.items()})


def restored(rows: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The inverse of `written`."""
    whole = [column for column in schema.columns if column.kind in items.KINDS]
    return rows.assign(**{column.name: column.parse(rows[column.name]) for column in whole})
