"""Synthetic rows, whose stored predictions show on load that a model still answers the same."""

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.table.schema import Schema

ROWS = 8
SENTENCES = ["this is not a real row", "the and of to in a", "good", "thank you", "no 123"]


def probe_rows(inputs: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Parsed rows within the columns' usual ranges, the last one all missing."""
    random, inputs = np.random.default_rng(0), inputs.head(2000)

    def invented(kind: str, known: pd.Series) -> Array:
        if kind == "text" or kind == "category":
            words = SENTENCES if kind == "text" else known.value_counts().index[:3].tolist()
            return pd.Categorical(pd.array([*random.choice(words or [""], ROWS - 1), None], "str"))
        if kind == "date":
            days = pd.to_timedelta([*random.integers(-30, 30, ROWS - 1), None], unit="D")
            return (known.mean().floor("D") if len(known) else pd.Timestamp(0)) + days
        if kind == "boolean":
            return np.array([*random.integers(2, size=ROWS - 1), np.nan])
        low, high = np.quantile(known, [0.1, 0.9]) if len(known) else (0, 1)
        shares = random.random(ROWS - 1)
        return np.array([*((1 - shares) * low + shares * high), np.nan])

    return pd.DataFrame({c.name: invented(c.kind, inputs[c.name].dropna()) for c in schema.columns})
