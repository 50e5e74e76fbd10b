"""Chooses the columns that a model learns from, and says why the others were left out."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api import Array, ColumnKind, Task
from outsample.api.tables.dtypes import typed
from outsample.api.tables.frames import each_column, frame_of
from outsample.api.tables.markers import NOT_AVAILABLE
from outsample.data.parsing import items
from outsample.data.parsing.cells import as_text, is_text, matches
from outsample.data.parsing.column import Column
from outsample.data.parsing.context import Parsed
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import names_a_counter, names_an_id
from outsample.data.parsing.sentinels import find_sentinels
from outsample.errors import listed

NEARLY_ALL = 0.95  # of an id's values differ: a file may repeat a few of its rows
ROWS_FOR_AN_ID = 20  # in fewer, the labels of an ordinary category can all differ
CODE = r"[A-Za-z][-\w]*|[-0-9a-fA-F]{24,}"
EMPTY, NESTED = "no row has a value there", "lists and objects are not read"
NO_FILES = "its {} are not there. If they are elsewhere, give --images FOLDER"
ID = "an id or a row number teaches nothing"


@dataclass(frozen=True)
class Inputs:
    columns: tuple[Column, ...]
    parsed: pd.DataFrame
    notes: tuple[str, ...]


def read_inputs(
    frame: pd.DataFrame,
    aside: Collection[str],
    categories: Collection[str],
    reader: Reader,
    task: Task,
    kinds: Sequence[ColumnKind],
) -> Inputs:
    """Parse every column that is not set aside, and that can teach something."""
    given = {name: frame[name] for name in frame.columns.tolist() if name not in aside}

    taken = [kind for kind in kinds if _takes(task, kind)]

    def read(name: str) -> list[Parsed] | str:
        values = typed(given[name])
        if name not in categories and (kind := items.kind_of(values, taken)):
            column = Column(name=name, kind=kind.name, plugin=kind)
            return [(column, column.parse(values))]
        found = _read(name, values, name in categories, reader, kinds)
        if isinstance(found, str):
            return found
        if found[0][0].kind in task.column_kinds:
            return [part for part in found if part[0].kind in task.column_kinds]
        return f"{task.name} reads only {' and '.join(task.column_kinds)} columns"

    said: list[str] = []
    outcomes = each_column(read, given, len(frame))
    columns, parsed, left_out = [], dict[str, Array](), defaultdict(list)
    for name, outcome in zip(given, outcomes, strict=True):
        if isinstance(outcome, str):
            left_out[outcome].append(name)
        else:
            columns += [column for column, _ in outcome]
            parsed |= {column.name: array for column, array in outcome}
            said += _notes(outcome, reader.spec.not_missing)
    # A column of whole numbers may meet fractions later, written as the table's others are.
    marks = {c.decimal for c in columns if given[c.read_from].dtype.kind == "O"} - {None}
    if marks == {","}:
        columns = [
            c.model_copy(update={"decimal": ","}) if "number" in (c.kind, c.mixes) else c
            for c in columns
        ]
    notes = [
        f"Dropped the column{'s' * (len(names) > 1)} {listed(names)}: {reason}."
        for reason, names in left_out.items()
    ]
    return Inputs(tuple(columns), frame_of(parsed), (*sorted(set(reader.notes)), *said, *notes))


def _takes(task: Task, kind: ColumnKind) -> bool:
    return kind.name in task.column_kinds or ("*" in task.column_kinds and not kind.on_request)


def _notes(parts: list[Parsed], real: Collection[str]) -> Iterator[str]:
    (column, values), (last, words) = parts[0], parts[-1]
    if column.units:
        apart = listed(part.name for part, _ in parts if part.kind == "number")
        yield f'"{column.name}" has units that do not convert. Kept them apart, as {apart}.'
    if last.mixes and last.kind == "category":
        counts = words.value_counts().sort_values(ascending=False, kind="stable")
        yield (
            f'"{column.name}" mixes {last.mixes}s with words ({listed(counts.index, 3)}) in '
            f'{counts.sum():,} of its rows. Kept both, the words as "{last.name}".'
        )
    suspect = column.kind == "number" and find_sentinels(values[:: 1 + len(values) // 500], real)
    if suspect and (found := find_sentinels(values, real)):
        yield (
            f'"{column.name}" often holds {found.named}, far outside its other values. '
            f"Kept it. If it means no value, give {found.flags('--missing')}."
        )


def _read(
    name: str, values: pd.Series, as_category: bool, reader: Reader, kinds: Sequence[ColumnKind]
) -> list[Parsed] | str:
    """The parsed column's parts, or the reason to leave it out."""
    if values.dtype == object:
        return NESTED
    absent = items.kind_of_files(values, kinds)
    useless = NO_FILES.format(absent.holds) if absent else ID
    if not as_category and _is_text_id(values):
        return useless
    parts = reader.parts(name, values, as_category)
    column, array = parts[0]
    if _is_empty(array):
        return EMPTY
    return useless if not as_category and _is_id(column, array) else parts


def _is_empty(array: Array) -> bool:
    if isinstance(array, pd.Categorical):
        levels = array.categories
        marker = len(levels) == 1 and levels[0].lower() in NOT_AVAILABLE
        return marker or bool(array.codes.max() < 0)
    return bool(np.isnan(array[0]) and np.isnan(array).all())


def _is_text_id(values: pd.Series) -> bool:
    """Spots a long column of codes such as C-1042 before the work of parsing it."""
    if not is_text(values) or len(values) < 10_000:
        return False
    text = as_text(values)
    if not all(matches(text.slice(0, rows), CODE).all() for rows in (1, 200)):
        return False
    if len(pc.unique(text.slice(0, 200))) < NEARLY_ALL * 200:
        return False
    return _nearly_all(pc.count_distinct(text).as_py(), len(text) - text.null_count)


def _is_id(column: Column, array: Array) -> bool:
    """Numbers are an id only if their name says so: a measurement can be unique and sorted too."""
    if column.kind == "category":
        rows = np.count_nonzero(array.codes >= 0)
        enough = rows >= ROWS_FOR_AN_ID or names_an_id(column.name)
        return enough and _nearly_all(len(array.categories), rows)
    named = names_an_id(column.name)
    if column.kind != "number" or column.unit or not (named or names_a_counter(column.name)):
        return False
    known = np.sort(array[~np.isnan(array)])
    different = 1 + np.count_nonzero(np.diff(known))
    if (known != np.floor(known)).any():
        return False
    # Ids too long for a float differ in digits that it has lost.
    if named and known[-1] > 2**53:
        return True
    dense = known[-1] - known[0] < 2 * different or column.name.startswith("Unnamed: ")
    return _nearly_all(different, len(known)) and bool(named or dense)


def _nearly_all(different: Array, rows: Array) -> bool:
    return bool(different >= NEARLY_ALL * rows)
