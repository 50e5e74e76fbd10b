"""The columns that a model needs, and how a table is matched to them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array, BarReader, ColumnKind, Part
from outsample.api.column_kind import PLAIN_KINDS
from outsample.api.tables.frames import as_frame, frame_of
from outsample.data.parsing import items
from outsample.data.parsing.cells import CellError, wrong_cell
from outsample.data.parsing.column import Column
from outsample.data.parsing.marks import refuse_doubts, with_other_mark
from outsample.data.parsing.names import renaming
from outsample.data.parsing.sentinels import in_both_precisions
from outsample.data.time.past import Past
from outsample.data.time.series import SeriesSchema
from outsample.errors import InputError, listed
from outsample.spec.data import TableSpec

__all__ = ["Column", "Schema", "amounts"]


class Schema(BaseModel):
    """What a model needs of a table."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[Column, ...]
    """The inputs."""
    read_by_loss: tuple[Column, ...] = ()
    id: str | None = None
    keys: tuple[str, ...] = ()
    """The columns of the series and the time. Predictions repeat them, after the id."""
    order: tuple[str, ...] = ()
    """All columns given in training, by which an array without names is read."""
    past: Past | None = None
    read_by_past: tuple[Column, ...] = ()
    series: SeriesSchema | None = None
    """Where the task makes all inputs itself: the table that it makes them from."""

    @property
    def given(self) -> list[Column]:
        """The inputs that are read from a table's own columns, and not made from its past."""
        if self.series:
            return []
        made = set(self.past.made if self.past else ())
        return [column for column in self.columns if column.name not in made]

    @property
    def needed(self) -> list[str]:
        """The columns that a table must hold."""
        columns = (*self.given, *self.read_by_loss, *self.read_by_past)
        return list(dict.fromkeys(column.read_from for column in columns))

    @property
    def sources(self) -> dict[str, list[str]]:
        """The inputs, under the column that they come from. A column's past stands apart."""
        found: dict[str, list[str]] = {}
        for column in self.columns:
            made = self.past and self.past.source_of(column.name)
            found.setdefault(made or column.read_from, []).append(column.name)
        return found

    @property
    def plugins(self) -> dict[str, ColumnKind]:
        """The kind of each input whose cells are items."""
        return {column.name: column.plugin for column in self.columns if column.plugin}

    @property
    def parts(self) -> list[Part]:
        """Those that it needs to read a table. Its JSON leaves them out."""
        kinds: list[Part] = list({kind.name: kind for kind in self.plugins.values()}.values())
        return [*kinds, self.past.bar_reader] if self.past and self.past.bar_reader else kinds

    def with_parts(self, kind: Callable[[str], ColumnKind], bars: Callable[[], BarReader]) -> Self:
        """For one that was read from JSON. Each function is called only if its part is needed."""
        columns = tuple(
            c if c.kind in PLAIN_KINDS else c.model_copy(update={"plugin": kind(c.kind)})
            for c in self.columns
        )
        past = self.past
        if past and past.bars:
            past = past.model_copy(update={"bar_reader": bars()})
        return self.model_copy(update={"columns": columns, "past": past})

    def names(self, kind: str) -> list[str]:
        """Of the inputs that the encoders of this kind take."""
        return [each.name for each in self.columns if (each.monotone or each.kind) == kind]

    def frame(self, data: Any, to_answer: bool = False) -> pd.DataFrame:
        """Rows in memory as a table, with its columns named as in training and its past added.

        Rows `to_answer` raise InputError if their past has not happened yet.
        """
        if data is None:
            raise InputError("Give the rows to answer. Only a forecaster can do without.")
        frame = self._named(data)
        if self.past is None:
            return frame
        columns = parse_columns(self.read_by_past, frame)
        return frame.assign(**self.past.features(columns, to_answer))

    def _named(self, data: Any) -> pd.DataFrame:
        frame = as_frame(data, self.order)
        renamed = renaming(self.order, set(frame.columns.tolist()), self.order)
        frame = frame.rename(columns=renamed) if renamed else frame
        for name, kind in self.plugins.items() if len(self.columns) == 1 else ():
            if name not in frame.columns:
                frame = frame.rename(columns={kind.source_name: name})
        return frame

    def refuse_paths(self, data: Any) -> None:
        """Raise InputError for rows that would make a server read its own files."""
        for name, kind in self.plugins.items():
            if kind.endings:
                items.refuse_paths(name, self._named(data).get(name, ()), kind)

    def check_file(self, frame: pd.DataFrame, separator: str | None) -> None:
        """Raise InputError for a number such as 150.000 that this separator puts in doubt."""
        if separator not in (None, ","):
            columns = (*self.given, *self.read_by_loss, *self.read_by_past)
            if self.series:
                frame = self.series.named(frame)
                columns = tuple(each for each in self.series.columns if each.read_from in frame)
            numbers = tuple(column for column in columns if column.kind == "number")
            parse_columns(numbers, self._named(frame), separator)

    def parse(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The inputs, matched by name and parsed as they were in training."""
        return frame_of(parse_columns(self.columns, frame))

    def parse_series(self, data: Any) -> pd.DataFrame:
        """Those columns of a table of series that the model knows, parsed as in training."""
        assert self.series
        frame = self.series.named(data)
        present = tuple(each for each in self.series.columns[1:] if each.read_from in frame)
        return frame_of(self.series.keyed(frame) | parse_columns(present, frame))

    def loss_columns(self, frame: pd.DataFrame) -> dict[str, Array]:
        parsed = parse_columns(self.read_by_loss, frame)
        return {name: amounts(numbers, frame[name]) for name, numbers in parsed.items()}

    def spelled(self, spec: TableSpec) -> Self:
        """For a file that the user says is spelled otherwise than the training data was."""

        def changed(column: Column) -> Column:
            said = {
                "decimal": spec.decimal,
                "decimal_given": bool(spec.decimal),
                "date_order": spec.date_order,
            }
            said = {key: value for key, value in said.items() if value}
            return column.model_copy(
                update={**said, "missing": (*column.missing, *in_both_precisions(spec.missing))}
            )

        held = {key: getattr(self, key) for key in ("columns", "read_by_loss", "read_by_past")}
        update: dict[str, Any] = {key: tuple(map(changed, held[key])) for key in held}
        if self.series:
            columns = tuple(map(changed, self.series.columns))
            update["series"] = self.series.model_copy(update={"columns": columns})
        return self.model_copy(update=update)


def parse_columns(
    columns: tuple[Column, ...], frame: pd.DataFrame, separator: str | None = None
) -> dict[str, Array]:
    """Parse as in training. A column that fits only the other decimal mark is read with that.

    Rows that were parsed already, with each part under its own name, come back as they are.
    """
    if not columns:
        return {}
    names = set(frame.columns.tolist())
    columns = tuple(c.alone() if c.source and c.name in names else c for c in columns)
    if absent := dict.fromkeys(c.read_from for c in columns if c.read_from not in names):
        raise InputError(f"The model needs the column {listed(absent)}, which the data lacks.")
    parsed, switched, texts = {}, [], []
    for column in columns:
        values = frame[column.read_from]
        try:
            parsed[column.name] = column.parse(values)
        except CellError as error:
            if (other := with_other_mark(column, values)) is None:
                raise error from None
            parsed[column.name] = other
            switched.append(column)
        if column.kind == "number" and values.dtype.kind == "O":
            texts.append(column)
    refuse_doubts(texts, frame, switched, separator)
    return parsed


def amounts(numbers: Array, values: pd.Series) -> Array:
    """Weights or costs, parsed from `values`, which must all be there and not be negative."""
    if np.any(wrong := ~(numbers >= 0)):
        raise wrong_cell(str(values.name), "a number of at least 0 in every row", values, wrong)
    return numbers
