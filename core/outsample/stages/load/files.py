"""Reads a table to learn from: its rows of data, and no others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from outsample.api import Array, Table
from outsample.data.dataset import Sample
from outsample.data.parsing.cells import CellError, is_text, numbered
from outsample.data.parsing.column import Column
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.items import anchored, kind_of_files
from outsample.data.parsing.marks import refuse_doubts
from outsample.data.parsing.names import match
from outsample.data.reading import check_settings, read_table, title
from outsample.data.totals import labelled_last_total, repeated_headers, total_rows
from outsample.errors import InputError
from outsample.model.encoding import encodable_kinds
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load.batches import Limit, read_within
from outsample.stages.load.sampling.stream import HEADERS, TOTALS


@dataclass(frozen=True)
class Examples(Table):
    """A table less the rows that hold no data."""

    positions: Array = None
    """Where each row stood, if some were left out."""
    sample: Sample | None = None
    max_rows: int | None = None

    def row_in_file(self, row: int) -> int:
        """The number by which a message must call it."""
        return row if self.positions is None else int(self.positions[row])


def read_examples(
    location: str, spec: Spec, registry: Registry, limit: Limit | None = None
) -> Examples:
    """With no `limit`, raises TableTooLargeError for a table beyond memory."""
    if not spec.as_of:
        check_settings(list(filter(None, [spec.data, spec.test])), spec, registry)
    if limit:
        table = _within(location, limit, spec, registry)
    else:
        settings = spec.model_copy(update={"keep_rows": True}) if spec.as_of else spec
        table = Examples(**vars(read_table(location, settings, registry)))
    if not len(table.frame):
        raise InputError(f"{title(location)} has no rows.")
    if spec.as_of:
        table = _without(table, labelled_last_total(table.frame), location, TOTALS)
    elif not spec.keep_rows and not table.sample:
        table = _without(table, repeated_headers(table.frame), location, HEADERS)
        target = spec.target and match(spec.target, table.frame.columns.tolist())
        table = _without(table, total_rows(table.frame, target), location, TOTALS)
    aside = filter(None, [spec.target, spec.id, *spec.roles.values(), *spec.category])
    worded = [name for name, kind in table.frame.dtypes.items() if kind.kind == "O"]
    names = set(worded) - {match(name, worded) for name in aside}
    kinds = encodable_kinds(registry)
    if spec.sets("images") and not any(kind_of_files(table.frame[name], kinds) for name in names):
        raise InputError(
            f"--images does not apply: no input of {title(location)} holds the paths of images. "
            "Leave it out."
        )
    return replace(table, frame=anchored(table.frame, names, kinds, location, spec))


def check_marks(table: Examples, test: Examples, needed: list[str], spec: Spec) -> None:
    """Raise InputError for a cell such as 150.000 to which the other file would lend its mark."""
    if spec.as_of or spec.decimal or not {table.separator, test.separator} - {None, ","}:
        return
    shown = [Reader(each.frame, spec).marks for each in (table, test)]
    if table.separator == test.separator or {","} == shown[0] == shown[1]:
        return
    for each, location in ((table, spec.data), (test, spec.test)):
        names = [name for name in each.frame if match(name, needed) and is_text(each.frame[name])]
        columns = [Column(name=name, kind="number") for name in names]
        try:
            refuse_doubts(columns, each.frame, [], each.separator)
        except CellError as error:
            row = each.row_in_file(error.row)
            raise InputError(f"In {title(location)}: {error.at(row)}") from None


def _within(location: str, limit: Limit, spec: Spec, registry: Registry) -> Examples:
    read, drawn, most = read_within(location, limit, spec, registry)
    table = Examples(**vars(read), max_rows=most)
    if drawn is None:
        return table
    notes = [_left_out(rows, location, held) for held, rows in drawn.left_out.items() if rows]
    return replace(
        table, notes=(*table.notes, *notes), positions=drawn.sample.positions, sample=drawn.sample
    )


def _left_out(rows: Sequence[int], location: str, held: str, last: bool = False) -> str:
    return (
        f"Left out {'the last row' if last else numbered(rows)} of {title(location)}, which "
        f"hold{'s' * (len(rows) == 1)} {held}. --keep-rows keeps such rows."
    )


def _without(table: Examples, rows: Array, location: str, held: str) -> Examples:
    if not len(rows):
        return table
    last = rows.tolist() == [len(table.frame) - 1]
    note = _left_out([table.row_in_file(row) for row in rows], location, held, last)
    kept = np.delete(np.arange(len(table.frame)), rows)
    return replace(
        table,
        frame=table.frame.iloc[kept].reset_index(drop=True),
        notes=(*table.notes, note),
        positions=kept if table.positions is None else table.positions[kept],
    )
