"""Reads the columns that are not inputs: weights, and those that guide the split or the report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.data.dataset import taken
from outsample.data.parsing.cells import CellError, is_text
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import find_column, match
from outsample.data.parsing.words import usual_spellings
from outsample.data.reading import title
from outsample.data.schema import amounts
from outsample.data.segments import MOST_VALUES
from outsample.data.time.past import require_times
from outsample.data.time.periods import with_moments
from outsample.errors import InputError, RowsError
from outsample.spec import Spec


def guides(names: Mapping[str, str], frame: pd.DataFrame, reader: Reader) -> dict[str, pd.Series]:
    """The column of each role."""
    found = {role: _guide(role, frame[name], reader) for role, name in names.items()}
    if "label_end" in found:
        with_moments(found)  # here its error can name the row of the file
    return found


def _guide(role: str, values: pd.Series, reader: Reader) -> pd.Series:
    """A column that guides the split: a time as parsed, and a name as written."""
    name = str(values.name)
    if role in ("time", "label_end"):
        column, parsed = reader.read(name, values)
        if column.kind not in ("date", "number"):
            return values
        require_times(name, parsed)
        return pd.Series(parsed, name=name)
    values = typed(values).rename(name)
    return values.str.strip() if is_text(values) else values


def rows_counted_in(positions: Array) -> AbstractContextManager[None]:
    """Makes a message about some rows of a table name its row in the whole table."""
    return rows_renumbered(lambda row: int(positions[row]))


@contextmanager
def rows_renumbered(number: Callable[[int], int]) -> Iterator[None]:
    """Makes a message name each row by this `number`."""
    try:
        yield
    except CellError as error:
        raise error.at(number(error.row)) from None
    except RowsError as error:
        raise error.counted(number) from None


def weigh(
    frame: pd.DataFrame, weight: str | None, target: pd.Series, reader: Reader
) -> tuple[Array, Array]:
    """The positions of the rows that have a target and some weight, and their weights."""
    answered = np.flatnonzero(target.notna().to_numpy())
    if weight is None:
        return answered, np.ones(len(answered))
    with rows_counted_in(answered):
        values = taken(frame[weight], answered)
        weights = amounts(reader.number(weight, values)[1], values)
    if not weights.any():
        raise InputError("Every row's weight is zero. Give some rows a weight above zero.")
    return answered[weights > 0], weights[weights > 0]


def groupings(table: pd.DataFrame, kept: Array, spec: Spec, reader: Reader) -> dict[str, pd.Series]:
    """The columns of --by, in the rows that are `kept`."""
    names = [find_column(name, table, title(spec.data)) for name in spec.by]
    with rows_counted_in(kept):
        return {name: _grouping(taken(table[name], kept), spec, reader) for name in names}


def _grouping(values: pd.Series, spec: Spec, reader: Reader) -> pd.Series:
    """Many numbers or dates, as parsed; or else categories, each in the file's own spelling."""
    name, values = str(values.name), typed(values)
    if values.dtype == object:
        raise InputError(f'--by needs one value in a row, and "{name}" holds lists or objects.')
    parts = reader.parts(name, values, as_category=bool(match(name, spec.category)))
    if len(parts) > 1 or parts[0][0].kind == "text":
        parts = reader.parts(name, values, as_category=True)
    codes, levels = pd.factorize(parsed := parts[0][1], sort=True)
    if parts[0][0].kind in ("number", "date") and len(levels) > MOST_VALUES:
        return pd.Series(parsed)
    words = np.array([*usual_spellings(values, codes), None], object)
    return pd.Series(pd.Categorical(words[codes], categories=pd.unique(words[:-1])))
