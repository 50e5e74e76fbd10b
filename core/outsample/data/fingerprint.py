"""A digest of a dataset's rows, which tells whether the data has changed."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import xxhash

from outsample.api import Array, Truth
from outsample.api.tables.dtypes import typed
from outsample.data.identity import digests
from outsample.data.parsing.cells import as_text, raw_bytes


def fingerprint(inputs: pd.DataFrame, truth: Truth, roles: Iterable[pd.Series]) -> str:
    digest = xxhash.xxh3_128(repr((inputs.columns.tolist(), truth.labels)).encode())

    def add(array: Array) -> None:
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def add_text(values: pd.Series) -> None:
        text = as_text(values)
        add(pc.binary_length(text).fill_null(-1).to_numpy())
        for piece in raw_bytes(text):
            add(piece)

    for name in inputs:
        values = inputs[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            add_text(pd.Series(values.dtype.categories))
            add(values.array.codes)
        else:
            add(digests(values) if values.dtype == object else values.to_numpy())
    for values in map(typed, roles):
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fM":
            add(values.to_numpy())
        else:
            add_text(values)
    for array in (truth.values, truth.weights, *truth.columns.values()):
        add(array)
    return digest.hexdigest()
