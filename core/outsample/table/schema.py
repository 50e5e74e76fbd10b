"""The kind of each input column, and how its values are parsed."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types
from pydantic import BaseModel, ConfigDict

from outsample.api import Array
from outsample.errors import InputError, listed
from outsample.table.reading import tidy

ColumnKind = Literal["number", "boolean", "date", "category", "text"]
MISSING = ["", "NA", "N/A", "NaN", "nan", "null", "NULL"]
TRUTHS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}


class Column(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    kind: ColumnKind

    def parse(self, values: pd.Series) -> Array:
        """The values in the form that encoders take. Raises InputError for one that cannot be."""
        if self.kind in ("category", "text"):
            words = values.astype("str")
            return pd.Categorical(words.mask(words == ""))
        if self.kind != "date" and types.is_numeric_dtype(values):
            numbers = values.to_numpy(np.float64, na_value=np.nan)
            return np.where(np.isinf(numbers), np.nan, numbers)
        values = values.mask(values.isin(MISSING)) if values.dtype.kind == "O" else values
        if self.kind == "date":
            dates = pd.to_datetime(values, errors="coerce", format="ISO8601", utc=True)
            parsed = dates.dt.tz_localize(None).dt.as_unit("us")
        elif self.kind == "boolean":
            parsed = values.astype("str").str.lower().map(TRUTHS).astype(np.float64)
        else:
            parsed = pd.to_numeric(values.astype(object), errors="coerce").astype(np.float64)
        if (wrong := parsed.isna() & values.notna()).any():
            row = int(wrong.argmax())
            raise InputError(
                f'Column "{self.name}" must hold {self.kind}s, but row {row + 1} has '
                f'"{values.iloc[row]}".'
            )
        return parsed.to_numpy() if self.kind == "date" else self.parse(parsed)


class Schema(BaseModel):
    """What a model needs of a table."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[Column, ...]
    """The inputs."""
    read_by_loss: tuple[Column, ...] = ()
    id: str | None = None
    order: tuple[str, ...] = ()
    """All columns given in training, by which an array without names is read."""

    def names(self, kind: str) -> list[str]:
        return [column.name for column in self.columns if column.kind == kind]

    def frame(self, data: Any) -> pd.DataFrame:
        """Rows in memory as a table with text names."""
        if isinstance(data, pd.DataFrame):
            return tidy(data)
        array = data.toarray() if hasattr(data, "toarray") else np.asarray(data)
        if array.ndim != 2 or array.shape[1] != len(self.order):
            raise InputError(f"Expected rows of {len(self.order)} columns, got {array.shape}.")
        return pd.DataFrame(array, columns=self.order)

    def parse(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The inputs, matched by name and parsed as they were in training."""
        _require(self.columns, frame)
        parsed = {column.name: column.parse(frame[column.name]) for column in self.columns}
        return pd.DataFrame(parsed, copy=False)

    def loss_columns(self, frame: pd.DataFrame) -> dict[str, Array]:
        _require(self.read_by_loss, frame)
        return {column.name: amounts(column, frame) for column in self.read_by_loss}


def amounts(column: Column, frame: pd.DataFrame) -> Array:
    """A column of weights or costs, which must all be there and not be negative."""
    numbers = column.parse(frame[column.name])
    if (wrong := ~(numbers >= 0)).any():
        row = int(wrong.argmax())
        raise InputError(
            f'Column "{column.name}" must hold a number of at least 0 in every row, but row '
            f'{row + 1} has "{frame[column.name].iloc[row]}".'
        )
    return numbers


def _require(columns: tuple[Column, ...], frame: pd.DataFrame) -> None:
    if absent := [column.name for column in columns if column.name not in frame.columns]:
        raise InputError(f"The model needs the column {listed(absent)}, which the data lacks.")
