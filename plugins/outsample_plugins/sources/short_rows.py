"""Tells rows that omit their empty last fields from footers, broken lines and shifted rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from outsample.api import InputError
from outsample_plugins.sources.cells import Row, chance_of_new, kind_of
from outsample_plugins.sources.lines import Layout, is_filler, miscounted, numbered

Line = tuple[int, list[str]]

SAMPLE = 1000  # rows of each sort, spread over the file
ODDS = 20
"""That a short row is damaged. Such ratios average about 1 over sound rows, so 20 is rare."""


def check_short_rows(layout: Layout) -> list[str]:
    """A note on the rows that end early. Raises InputError if one may lack other than its end."""
    counts, first = Counter[bool](), None
    for last in _rows(layout):
        counts[is_short := len(last[1]) < len(layout.header)] += 1
        first = first or (last if is_short else None)
    if first is None:
        return []
    if not layout.pad_rows:
        _check_cut(layout, counts[True], first, last)
        _check_fit(layout, counts, last)
    return [
        f"Read {counts[True]:,} of the rows of {layout.name}, from line {first[0]:,} on, as ending "
        "in empty fields: they have fewer than the header."
    ]


def _check_cut(layout: Layout, short: int, first: Line, last: Line) -> None:
    """One row alone shows no habit of the program that wrote the file."""
    if short == 1 and (
        len(first[1]) < len(layout.header) - 1 or (first is last and _ends_open(layout))
    ):
        raise _refusal(layout, first, "It may have been cut off")


def _check_fit(layout: Layout, counts: Counter[bool], last: Line) -> None:
    named = len(layout.header)
    whole, short = (
        list(islice(_rows(layout, is_short), 0, None, 1 + counts[is_short] // SAMPLE))
        for is_short in (False, True)
    )
    columns = Columns([row[:named] for _, row in whole], [row for _, row in short], named)
    for line in _rows(layout, short=True):
        if columns.are_unlike(line[1]):
            raise _refusal(layout, line, "Its values are unlike those of their columns")
    if named > 2 and all(len(row) == 1 for _, row in short):
        raise _refusal(layout, short[0], "It may be a note, or the rest of the line above")
    for odds, cause in (
        (columns.odds_of_shift, "Its values fit later columns, as if a field or a line broke off"),
        (columns.odds_of_prose, "It may be a note, or the rest of the line above"),
    ):
        each = [odds(row) for _, row in short]
        if np.mean(each) > ODDS:
            raise _refusal(layout, short[int(np.argmax(each))], cause)
    if len(last[1]) < named and columns.odds_of_prose(last[1]) > ODDS:
        raise _refusal(layout, last, "It may be a footer")


class Columns:
    """What each column holds in the rows that have all their fields."""

    def __init__(self, whole: list[Row], short: list[Row], named: int) -> None:
        columns = [[row[at] for row in whole] for at in range(named)]
        self.kinds = [set(map(kind_of, cells)) - {None} for cells in columns]
        self.shapes = [Counter(map(_shape, cells)) for cells in columns]
        self.in_all = [
            shapes + Counter(_shape(row[at]) for row in short if at < len(row))
            for at, shapes in enumerate(self.shapes)
        ]
        # Whole rows may be too few to tell, and damaged ones would make new values look usual.
        self.new = [
            min(chance_of_new(shapes.values()) for shapes in both)
            for both in zip(self.shapes, self.in_all, strict=True)
        ]

    def are_unlike(self, row: Row) -> bool:
        """Whether it has values of the wrong kind, and not only a stray word among numbers."""
        pairs = zip(map(kind_of, row), self.kinds, strict=False)
        wrong = sum(bool(kind and seen) and kind not in seen for kind, seen in pairs)
        return 2 * wrong >= len(row) or (wrong > 0 and self.odds_of_shift(row) > ODDS)

    def odds_of_shift(self, row: Row) -> float:
        """That it lacks fields before its last one, at any place, against its lacking its end."""
        shapes, lacking = list(map(_shape, row)), len(self.shapes) - len(row)
        here = [self.shapes[at][shape] + 0.5 for at, shape in enumerate(shapes)]
        odds = []
        for shift in {1, lacking}:
            there = [self.shapes[at + shift][shape] + 0.5 for at, shape in enumerate(shapes)]
            logs = np.cumsum(np.log(np.divide(there, here))[::-1])
            odds.append(np.exp(np.minimum(logs, 100)).mean())
        return float(np.mean(odds))

    def odds_of_prose(self, row: Row) -> float:
        """That it is no row at all, where half its cells are words that no other row has there."""
        new = [
            self.new[at]
            for at, shape in enumerate(map(_shape, row))
            if kind_of(row[at]) == "word"
            and shape not in self.shapes[at]
            and self.in_all[at][shape] <= 1
        ]
        return 1 / min(new) if 2 * len(new) >= len(row) else 0


def _shape(cell: str) -> str:
    """A word itself, and of a number only its size and style: 1250.75 is 0000.0."""
    if kind_of(cell) == "word":
        return cell.strip()
    return re.sub(r"([.,])0+$", r"\g<1>0", re.sub(r"\d", "0", cell.strip()))


def _rows(layout: Layout, short: bool | None = None) -> Iterator[Line]:
    for line, row in numbered(layout):
        if not is_filler(row) and short in (None, len(row) < len(layout.header)):
            yield line, row


def _ends_open(layout: Layout) -> bool:
    with layout.path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() not in b"\r\n"


def _refusal(layout: Layout, line: Line, cause: str) -> InputError:
    fix = "Correct or delete it, or give --pad-rows if it lacks only empty last fields."
    return miscounted(layout, *line, f"{cause}. {fix}")
