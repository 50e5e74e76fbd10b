"""A target or weights, of whatever library, as a pandas series."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils.validation import column_or_1d

from outsample.api.tables.dtypes import series_of


def as_column(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        column_or_1d(np.empty(values.shape), warn=True)
        values = values.iloc[:, 0]
    elif isinstance(values, pd.api.extensions.ExtensionArray | pd.Index):
        values = pd.Series(values)
    elif not isinstance(values, pd.Series) and hasattr(values, "null_count"):
        values = series_of(pa.chunked_array(values) if hasattr(values, "to_arrow") else values)
    if isinstance(values, pd.Series):
        return values.reset_index(drop=True).rename(name if values.name is None else values.name)
    return pd.Series(column_or_1d(values, warn=True), name=name).infer_objects()
