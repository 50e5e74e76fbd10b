"""Delimited text line by line, for the files that Arrow cannot read as they are."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from outsample.api import InputError

BLOCK = 2**20  # bytes parsed at a time. A row must fit in one, so wide tables get more.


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
    pad_rows: bool
    notes: list[str]
    """Reading the rows may add to them."""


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
    """Raise InputError for the first line that is too long for a row of the table."""
    for line, row in numbered(layout):
        if is_filler(row):
            continue
        if len(row) > layout.fields or "".join(row[len(layout.header) :]).strip():
            raise miscounted(
                layout, line, row, f'Put quotes around a value that holds "{layout.separator}".'
            )
        if len("".join(row).encode()) + len(row) > (limit := max(BLOCK, layout.block)):
            raise InputError(
                f"Line {line:,} of {layout.name} is longer than the limit of {limit:,} bytes."
            )


def padded(layout: Layout, copy: Path) -> Layout:
    """Write the rows again, each with all its fields."""
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=layout.separator)
        for _, row in numbered(layout):
            if len(row) == layout.fields or not is_filler(row):
                writer.writerow(row + [""] * (layout.fields - len(row)))
    return replace(layout, path=copy, skipped=0)


def numbered(layout: Layout) -> Iterator[tuple[int, list[str]]]:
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


def miscounted(layout: Layout, line: int, row: list[str], fix: str) -> InputError:
    named = len(layout.header)
    other = f"the header has {named}" if len(row) != named else f"other rows have {layout.fields}"
    return InputError(
        f"Line {line:,} of {layout.name} has {len(row)} field{'s' * (len(row) > 1)}, "
        f"but {other}. {fix}"
    )
