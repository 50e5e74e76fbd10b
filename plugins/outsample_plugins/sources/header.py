"""Finds the header among the first rows of a sheet or of delimited text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from outsample.api import DataSpec, InputError, listed
from outsample_plugins.sources.cells import Row, is_value
from outsample_plugins.sources.subheaders import subheaders

HEAD_ROWS = 60
DATED = re.compile(r"(19|20)\d\d([-/].*)?")
LONG_SERIES = 8
UNNAMED = "Unnamed: {}"  # as pandas calls it, so that a file matches the frame made of it


@dataclass(frozen=True)
class Header:
    row: int
    """The position of the names."""
    last: int
    """That of its last row. Units or a survey's answer types may stand below the names."""
    notes: tuple[str, ...]


def rows_to_see(spec: DataSpec) -> int:
    return HEAD_ROWS + max(spec.header_row or 0, spec.data_row or 0)


def find_header(rows: Sequence[Row], name: str, spec: DataSpec) -> Header:
    """Raises InputError if there is none, or if the row below it may be data or not."""
    row = spec.header_row - 1 if spec.header_row else _row_of_names(rows, name)
    if row >= len(rows) or not _filled(rows[row]):
        raise InputError(
            f"--header-row is {row + 1}, but {name} has nothing in that row. Rows count from 1, "
            "with the empty ones."
        )
    if spec.data_row:
        if not row + 1 < spec.data_row <= len(rows):
            raise InputError(
                f"--data-row is {spec.data_row}, but it must be a row of {name} below the header, "
                f"which is row {row + 1}."
            )
        return Header(row, spec.data_row - 2, ())
    below = [at for at in range(row + 1, len(rows)) if _filled(rows[at])]
    count, in_doubt = subheaders([rows[at] for at in below])
    if spec.header_row or spec.keep_rows:
        if not (unlike := below[: count + in_doubt]):
            return Header(row, row, ())
        note = (
            f"Read row {unlike[0] + 1} as data, though it is unlike the rows below it: "
            f"{_quoted(rows[unlike[0]])}. If it is part of the header, give "
            f"--data-row {unlike[-1] + 2}."
        )
        return Header(row, row, (note,))
    if in_doubt:
        number, cells = below[count] + 1, _quoted(rows[below[count]])
        raise InputError(
            f"Row {number} of {name} is unlike the rows below it: it has {cells}. Give "
            f"--data-row {number} if it is data, --data-row {number + 1} if it is part of the "
            f"header, or --header-row {number} if it names the columns."
        )
    notes = (
        f"Read row {at + 1} as part of the header: {_quoted(rows[at])}. "
        f"If it is data, give --data-row {at + 1}."
        for at in below[:count]
    )
    return Header(row, max([row, *below[:count]]), tuple(notes))


def _row_of_names(rows: Sequence[Row], name: str) -> int:
    """Titles, export details and group names may stand above it."""
    filled = {at: count for at, row in enumerate(rows) if (count := _filled(row))}
    if not filled:
        raise InputError(f"{name} is empty.")
    # The first column does not count, since its name is often left out.
    named = {at: _filled(rows[at][1:]) for at in filled}
    usual = max(Counter(filled.values()).items(), key=lambda pair: pair[::-1])[0]
    fields = len(rows[max(filled, key=lambda at: (filled[at] == usual, at))])
    wide = [
        at
        for at in filled
        if (2 * filled[at] > usual or (named[at] and usual == 2))
        and (named[at] or not any(named.values()) or (usual == 1 and _alone(rows, at)))
        and not (rows[at][0].startswith("#") and len(rows[at]) != fields)
    ] or list(filled)
    # Names of columns are told from titles by the numbers below them.
    first_data = next((at for at in wide[1:] if _values(rows[at])), wide[0] + 1)
    candidates = [at for at in wide if at == wide[0] or (at < first_data and _all_differ(rows[at]))]
    header = max(candidates, key=lambda at: (named[at], at > 0 and at - 1 not in filled, -at))
    words = [cell.strip() for cell in rows[header] if cell.strip()]
    if _values(words) == len(words) and not _could_name_columns(words):
        raise InputError(
            f"{name} has no header: row {header + 1} holds only numbers. Put the names of the "
            "columns above it, or check --separator. "
            f"If these are the names, give --header-row {header + 1}."
        )
    return header


def column_names(header: Row) -> list[str]:
    return [cell.strip() or UNNAMED.format(at) for at, cell in enumerate(header)]


def _quoted(row: Row) -> str:
    return listed(dict.fromkeys(f"{cell.strip():.80}" for cell in row if cell.strip()), 3)


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _alone(rows: Sequence[Row], at: int) -> bool:
    """Whether the row is as wide as any, so that a longer one below is the odd one out."""
    return sum(len(row) == len(rows[at]) for row in rows) > len(rows) / 2 and len(rows[at]) == 1


def _values(row: Row) -> int:
    return sum(map(is_value, row))


def _all_differ(row: Row) -> bool:
    return len({cell for cell in row if cell.strip()}) == _filled(row)


def _could_name_columns(numbers: list[str]) -> bool:
    """As 0, 1, 2 do, or years, or dates, or a long rising series such as wavelengths."""
    if numbers == [str(position) for position in range(len(numbers))]:
        return True
    rising = numbers == sorted(set(numbers), key=lambda number: (len(number), number))
    return rising and (len(numbers) > LONG_SERIES or all(map(DATED.fullmatch, numbers)))
