"""A target or weights, of whatever library, as a pandas series; and columns by their position."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils.validation import column_or_1d

from outsample.api.tables.dtypes import series_of
from outsample.errors import InputError
from outsample.spec.section import several

ONE_COLUMN = ("id", "weight", "group", "time", "series", "label_end")
SEVERAL_COLUMNS = ("increasing", "decreasing", "by", "drop", "category", "lag")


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


def column_names(parameters: Mapping[str, Any], names: Sequence[str] | None) -> dict[str, Any]:
    """The parameters that give a column's position, with its name instead.

    Without `names`, the columns are named as those of an array are.

    >>> column_names({"by": [1, "age"], "id": 0, "drop": "age", "trials": 1}, ["key", "sex", "age"])
    {'id': 'key', 'by': ('sex', 'age')}
    """

    def name(key: str, given: Any) -> Any:
        if not _is_position(given):
            return given
        if given < 0 or (names is not None and given >= len(names)):
            last = "" if names is None else f" to {len(names) - 1}"
            raise InputError(
                f"`{key}` has the position {given}, but X's columns count from 0{last}."
            )
        if names is not None and str(given) in names and names[given] != str(given):
            raise InputError(
                f'`{key}` has {given}, which is the position of the column "{names[given]}" and '
                f'the name of another. Write "{names[given]}" or "{given}", as text.'
            )
        return str(given) if names is None else names[given]

    if _is_position(folds := parameters.get("folds")):
        raise InputError(f"`folds` takes a column's name. For {folds} folds, give `cv={folds}`.")
    found = {k: name(k, parameters[k]) for k in ONE_COLUMN if _is_position(parameters.get(k))}
    for key in SEVERAL_COLUMNS:
        if any(map(_is_position, given := several(parameters.get(key)))):
            found[key] = tuple(name(key, each) for each in given)
            if len(set(found[key])) < len(given):
                raise InputError(
                    f"`{key}` names a column twice, in {list(given)}. It takes the columns' names "
                    "or positions, and not a flag for each column."
                )
    return found


def _is_position(given: Any) -> bool:
    return isinstance(given, Integral) and not isinstance(given, bool)
