"""Lists of numbers in a cell, as inputs and as answers: what `paths` and `amortized` share."""

from outsample.api import ColumnKind, Encoder, hookimpl
from outsample_plugins.arrays.encoder import Lists
from outsample_plugins.arrays.kind import ArrayKind


@hookimpl
def outsample_column_kinds() -> list[ColumnKind]:
    return [ArrayKind()]


@hookimpl
def outsample_encoders() -> list[Encoder]:
    return [Lists()]
