"""Delimited text line by line, for the files that Arrow cannot read as they are."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from outsample.api import InputError, Source

BLOCK = 2**20  # bytes parsed at a time. A row must fit in one, so wide tables get more.
ROWS_TO_COMPARE = 200
KINDS = re.compile(r"(?P<date>\d+[-/.]\d+[-/.]\d+)|(?P<number>[-+(.$€£ ]*\d)|(?P<word>)")


@dataclass(frozen=True)
class Layout:
    path: Path
    name: str
    separator: str
    header: list[str]
    skipped: int
    """The lines up to the end of the header."""
    fields: int
    """In each row. Any beyond the header's must be empty."""
    block: int
    row_length: float
    """The mean over the first rows."""
    notes: tuple[str, ...]


@contextmanager
def rows_of(path: Path, separator: str, strict: bool = False) -> Iterator[Any]:
    before = csv.field_size_limit(2**24)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield csv.reader(file, delimiter=separator, strict=strict)
    finally:
        csv.field_size_limit(before)


def is_filler(row: list[str]) -> bool:
    """Whether a line that lacks the usual fields is blank or a comment."""
    return not "".join(row).strip() or (len(row) == 1 and row[0].startswith("# "))


def check_rows(layout: Layout) -> None:
    """Raise InputError for the first line that is not a row of the table.

    A row may end early, as some programs write one whose last fields are empty.
    """
    named, kinds = len(layout.header), _kinds(layout)
    short, habit, lone, line = 0, False, None, 0
    for line, row in _numbered(layout):
        if is_filler(row):
            continue
        if len(row) > layout.fields or "".join(row[named:]).strip():
            raise _miscounted(layout, line, row)
        if len("".join(row).encode()) + len(row) > (limit := max(BLOCK, layout.block)):
            raise InputError(
                f"Line {line:,} of {layout.name} is longer than the limit of {limit:,} bytes."
            )
        if len(row) < named:
            # A field that was lost on the way would move the later ones to the wrong columns.
            if any(
                seen and _kind(cell) not in {None, *seen}
                for cell, seen in zip(row, kinds, strict=False)
            ):
                raise _miscounted(layout, line, row)
            short, lone = short + 1, lone or (line, row)
            habit = habit or len(row) > 1 or named == 2
    if lone is None:
        return
    # One that lacks more than any other row, or ends a file in mid-line, may have been cut off.
    cut = short == 1 and (len(lone[1]) < named - 1 or (lone[0] == line and _ends_open(layout)))
    if cut or not habit:
        raise _miscounted(layout, *lone)


def padded(layout: Layout, copy: Path) -> Layout:
    """Write the rows again, each with all its fields."""
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=layout.separator)
        for _, row in _numbered(layout):
            if len(row) == layout.fields or not is_filler(row):
                writer.writerow(row + [""] * (layout.fields - len(row)))
    return replace(layout, path=copy, skipped=0)


def _numbered(layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, each with its first line."""
    line = 0
    with rows_of(layout.path, layout.separator, strict=True) as reader:
        try:
            for row in reader:
                start, line = line + 1, reader.line_num
                if start > layout.skipped:
                    yield start, row
        except csv.Error as error:
            raise InputError(
                f"Line {line + 1:,} of {layout.name} has a quote that is not closed where its "
                f"field ends, or a field past the limit ({error})."
            ) from None


def _kind(cell: str) -> str | None:
    found = KINDS.match(cell.strip())
    return found.lastgroup if found and not Source.means_no_value(cell) else None


def _kinds(layout: Layout) -> list[set[str]]:
    """For each column, the kinds of value that its first whole rows hold."""
    whole = (row for _, row in _numbered(layout) if len(row) >= len(layout.header))
    columns = zip(*islice(whole, ROWS_TO_COMPARE), strict=False)
    return [set(filter(None, map(_kind, cells))) for cells in columns]


def _ends_open(layout: Layout) -> bool:
    with layout.path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() not in b"\r\n"


def _miscounted(layout: Layout, line: int, row: list[str]) -> InputError:
    named = len(layout.header)
    other = f"the header has {named}" if len(row) != named else f"other rows have {layout.fields}"
    fix = f'Put quotes around a value that holds "{layout.separator}".'
    fix = fix if len(row) > named else "Put back what it lacks, or delete it."
    return InputError(
        f"Line {line:,} of {layout.name} has {len(row)} field{'s' * (len(row) > 1)}, "
        f"but {other}. {fix}"
    )
