"""Reads a table to learn from: its rows of data, and no others."""

from dataclasses import replace

from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.table.items import anchored
from outsample.table.names import match
from outsample.table.reading import Table, read_table, title
from outsample.table.totals import ends_in_totals


def read_examples(location: str, spec: Spec, registry: Registry) -> Table:
    table = read_table(location, spec, registry)
    if not len(table.frame):
        raise InputError(f"{title(location)} has no rows.")
    aside = filter(None, [spec.target, spec.id, *spec.roles.values(), *spec.category])
    worded = [name for name, kind in table.frame.dtypes.items() if kind.kind == "O"]
    names = set(worded) - {match(name, worded) for name in aside}
    table = replace(table, frame=anchored(table.frame, names, location, spec))
    if not ends_in_totals(table.frame):
        return table
    note = f"Left out the last row of {title(location)}, which holds totals."
    return replace(table, frame=table.frame.iloc[:-1], notes=(*table.notes, note))
