"""Finds the rows of totals and subtotals that a spreadsheet puts among its data.

A row is one if it holds the sum of other rows, and that cannot be chance. Evidence is counted in
powers of ten: 6 means that a row of data would match so well about once in a million.

No constant here was fitted. `SURE` is the rate of error that we accept, and the others are round
numbers, chosen by judgement and held by the two sides of tests/data/test_totals.py.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.api.tables.dtypes import typed
from outsample.data.parsing.cells import Text, as_text, flags, holds, is_text, sample
from outsample.data.parsing.numbers import plain_numbers, read_numbers, spelled_with
from outsample.data.parsing.quantities import assign, choose_units

LABEL = r"(?i)\b(?:sub-?|grand ?)?(?:totals?|sum|totaal|totale)\b"
LABEL += "|summe|gesamt|合计|合計|小计|小計|итого"
HEAD, FOOT = 1000, 5  # rows that show whether a long table is worth searching
EDGE = 15  # columns at each side of a wide table
SURE, LIKELY = 6, 3
CLOSE = 1e-3  # the share by which a total that is rounded to 3 or 4 digits misses
STALE = 0.2  # the same, for a row that looks like a total and is as large as MANY others
MANY = 10
LAST_LABEL = r"(?i)\s*(grand )?(totals?|sum|summe|gesamt|totaal|totale|合计|合計|итого):?\s*"


def total_rows(frame: pd.DataFrame, target: str | None) -> Array:
    """Their positions, with those of the rows such as an average that stand with a last total."""
    names = frame.columns.tolist()
    names = list(dict.fromkeys([*names[:EDGE], *names[-EDGE:], *filter(None, [target])]))
    if len(frame) < 3:
        return np.zeros(0, int)
    summed = names if len(frame) <= 2 * HEAD else _worth_searching(frame, names, target)
    columns = [numbers for name in summed for numbers in _readings(_cells(frame[name]))]
    if not (columns := [each for each in columns if not (_doubles(each) or _doubles(each[::-1]))]):
        return np.zeros(0, int)
    values, (looks, marked) = np.column_stack(columns), _looks(frame[names])
    overall = _overall(Sums(values, marked), looks)
    rows = np.delete(np.arange(len(frame)), overall)
    # Totals stand below their rows, or else above them.
    below, above = (
        order[_totals_below(Sums(values[order], marked[order]), looks[order])]
        for order in (rows, rows[::-1])
    )
    return np.union1d(overall, max(below, above, key=len)).astype(int)


def repeated_headers(frame: pd.DataFrame) -> Array:
    """Files that were joined end to end have these."""
    named = [name for name in frame.columns.tolist() if not name.startswith("Unnamed: ")]
    if len(named) < 2 or any(kind.kind != "O" for kind in frame.dtypes):
        return np.zeros(0, int)
    last = frame[named[-1]]
    same = (
        flags(pc.starts_with(as_text(last), named[-1])) if is_text(last) else last.isin(named[-1:])
    )
    rows = np.flatnonzero(same)
    for name in named if len(rows) else ():
        rows = rows[frame[name].iloc[rows].astype("str").str.strip(" \ufeff") == name]
    return rows


def labelled_last_total(frame: pd.DataFrame) -> Array:
    """The only row that release 0.3.0 left out, for the runs that it recorded."""
    cells = frame.iloc[-1, :3] if len(frame) > 2 else ()
    if any(isinstance(cell, str) and re.fullmatch(LAST_LABEL, cell) for cell in cells):
        columns = (read_numbers(as_text(frame[n]), mark).values for n in frame for mark in ".,")
        if any(v[-1] and np.isclose(np.nansum(v[:-1]), v[-1], rtol=CLOSE) for v in columns):
            return np.array([len(frame) - 1])
    return np.zeros(0, int)


class RunningTotal:
    """Finds totals in one column of a table that comes in batches.

    Each must be far larger than the first rows, and as large as `MANY` others together.
    """

    def __init__(self) -> None:
        self._first, self._usual = 0.0, np.inf
        # Of the rows of data, in all and since the last total: their sum and sum of squares.
        self._all, self._block = np.zeros(2), np.zeros(2)

    def rows(self, values: pd.Series) -> Array:
        """Those of this batch that hold the sum of their block, or of all the rows above."""
        if (numbers := next(_readings(_cells(values)), None)) is None:
            return np.zeros(0, int)
        if self._usual == np.inf:
            self._first, self._usual = numbers[0], np.abs(numbers[1:HEAD]).max(initial=0)
        found, start = [], 0
        for row in np.flatnonzero(np.abs(numbers) > MANY * self._usual).tolist():
            self._add(numbers[start:row])
            cell, start = numbers[row], row
            # A spreadsheet's formula may count the subtotals too.
            if any(_sums_up(cell, *each) for each in (self._block, self._all, 2 * self._all)):
                found.append(row)
                start, self._block = row + 1, np.zeros(2)
        self._add(numbers[start:])
        return np.array(found, int)

    @property
    def first_is_total(self) -> bool:
        return _sums_up(self._first, *(self._all - [self._first, self._first**2]))

    def _add(self, numbers: Array) -> None:
        moments = np.array([numbers.sum(), np.square(numbers).sum()])
        self._all, self._block = self._all + moments, self._block + moments


def _sums_up(cell: float, total: float, squares: float) -> bool:
    return bool(abs(cell - total) < CLOSE * abs(cell) and total**2 >= MANY * squares)


class Sums:
    """Some columns of numbers, with 0 for a cell that has none."""

    def __init__(self, values: Array, marked: Array) -> None:
        self.values, self.marked = values, marked
        """Whether each row looks so like a total that its sum may be stale."""
        moments = np.stack([values, values**2, values != 0], axis=1)
        self.above = np.concatenate([np.zeros_like(moments[:1]), np.cumsum(moments, axis=0)])
        """Above each row, and then in all: each column's sum, sum of squares and count of terms."""
        self.steps = np.array([_step(column) for column in values.T])
        self.sizes = np.sort(np.abs(values), axis=0)

    def evidence(self, rows: Array, blocks: Array, searched: bool = False) -> Array:
        """That each row holds the sum of its block, in its best column. -inf if in none.

        Where the block's end was `searched` for, each of its rows had a chance to match.
        """
        cells, sums, squares, terms = np.broadcast_arrays(
            self.values[rows], *np.moveaxis(blocks, -2, 0)
        )
        miss, found = np.abs(cells - sums), np.full(cells.shape, -np.inf)
        rounding = np.where(self.steps < 1, self.steps, 0) * np.sqrt(np.abs(terms)) / 2
        may_be_stale = self.marked[rows, None] & (sums**2 >= MANY * squares)
        allowed = np.where(may_be_stale, STALE, CLOSE) * np.abs(cells) + rounding
        near = (cells != 0) & (miss <= allowed)
        for column in np.flatnonzero(near.any(axis=0)):
            at, sizes = (near[:, column], column), self.sizes[:, column]
            size = np.abs(cells[at])
            smaller, no_larger = (np.searchsorted(sizes, size, side) for side in ("left", "right"))
            copies = no_larger - smaller - 1
            digits = size / np.maximum(self.steps[column], 2 * miss[at])
            digits = np.where(
                copies, np.minimum(digits, len(sizes) / np.maximum(copies, 1)), digits
            )
            # A row of data is seldom as large as many others together, unless their signs differ.
            rows_worth = sums[at] ** 2 / np.maximum(squares[at], 1e-300)
            odds = digits * len(sizes) / (len(sizes) - smaller) * np.clip(rows_worth, 1, 30) ** 2
            odds /= np.maximum(1, terms[at] / np.maximum(rows_worth, 1) / 2) if searched else 1
            repeat = np.abs(rows_worth - 1) < 0.01  # of a single term
            found[at] = np.log10(np.where(repeat, 1, odds / cells.shape[1]))
        return found.max(axis=1)

    def since(self, start: int, rows: Array) -> Array:
        """That each row holds the sum of those from `start` down to it."""
        return self.evidence(rows, self.above[rows] - self.above[start], searched=True)


def _overall(sums: Sums, looks: Array) -> Array:
    """A row anywhere that holds the sum of all the others, or of those that are not subtotals."""
    count = len(looks)
    rows = np.unique(np.abs(sums.values).argmax(axis=0))
    rest = sums.above[-1] - (sums.above[rows + 1] - sums.above[rows])
    each = np.maximum(sums.evidence(rows, rest), sums.evidence(rows, rest / 2)) + looks[rows]
    each -= np.log10(count) * (rows > 0)  # some row has to be the largest
    best = int(each.argmax())
    # One at the foot is found with the rows that stand with it.
    return rows[[best]] if each[best] >= SURE and rows[best] < count - FOOT else rows[:0]


def _totals_below(sums: Sums, looks: Array) -> Array:
    found = _subtotals(sums, looks, looks > 0) or _subtotals(sums, looks, None)
    return np.unique(np.array([*found, *_grand_total(sums, looks, found)], int))


def _subtotals(sums: Sums, looks: Array, candidates: Array | None) -> list[int]:
    """Rows that each sum those since the one before. With no `candidates`, any row may."""
    count, found, evidence = len(looks), list[int](), 0.0
    rows = np.arange(count) if candidates is None else np.flatnonzero(candidates)
    least = LIKELY + (candidates is None)
    # The running sums of the rows of data, at the start of each block.
    starts, kept = [sums.above[0]], sums.above[0]
    start, width = 0, 64
    while len(window := rows[np.searchsorted(rows, start + 1) :][:width]):
        each = sums.since(start, window) + looks[window]
        if not (each >= least).any():
            if len(window) < width:
                break
            width *= 8
            continue
        first = int(np.argmax(each >= least))
        row, evidence, width = int(window[first]), evidence + each[first] - 2, 64
        kept = kept + sums.above[row] - sums.above[start]
        found.append(row)
        while (row := row + 1) < count:  # a total of several blocks follows that of the last
            blocks = kept - np.array([starts[0], *starts[-200:]])
            if sums.evidence(np.array([row]), blocks).max() + looks[row] < SURE:
                break
            found.append(row)
        start = row
        starts.append(kept)
    if found and found[-1] >= count - FOOT:
        return found if evidence + 2 >= SURE else []
    if evidence < SURE:
        return []
    # A row like others that sums a few, short of the end, may be a payment of the bills above it.
    look = looks[found].min()
    stand_out = look >= 2 and np.sum(looks >= look) <= MANY * len(found)
    return found if stand_out or found[-1] >= 2 * MANY * len(found) else []


def _grand_total(sums: Sums, looks: Array, subtotals: list[int]) -> list[int]:
    """The last rows, if one holds the sum of the table."""
    count, best, found = len(looks), -np.inf, list[int]()
    for first in range(count - 1, max(1, count - FOOT - 1), -1):
        rows = np.array([row for row in subtotals if row < first], int)
        inner = (sums.above[rows + 1] - sums.above[rows]).sum(axis=0)
        # A spreadsheet's formula may count the subtotals too.
        both = np.array([sums.above[first], sums.above[first] - inner])
        for row in range(first, count):
            evidence = sums.evidence(np.array([row]), both).max() + looks[row]
            # To take one more row with it, the match must be ten times as good.
            if evidence >= max(SURE, best + 1):
                below = (at for at in range(row + 1, count) if looks[at] >= 2)
                best, found = evidence, [*range(first, row + 1), *below]
            if looks[row] < 2:
                break
    return found


def _looks(frame: pd.DataFrame) -> tuple[Array, Array]:
    """The evidence of a row's look: a label such as Total, and gaps where other rows have none.

    Also whether it is marked: by a label that few rows have, or by gaps in the first or last row.
    """
    gaps, labelled = np.zeros(len(frame)), np.zeros(len(frame), bool)
    for _, values in frame.items():
        values = typed(values)
        empty = values.isna().to_numpy()
        if values.dtype.kind == "O" and values.dtype != object:
            text = as_text(values)
            empty = empty | flags(pc.utf8_is_space(text))
            labelled |= flags(pc.match_substring_regex(text, LABEL))
        if 0 < empty.mean() <= 0.5:
            gaps -= empty * np.log10(empty.mean())
    alone = labelled[-1] and labelled.sum() == 1
    labels = labelled * LIKELY + (np.arange(len(frame)) == len(frame) - 1) * alone * LIKELY
    marked = labelled & (labelled.mean() <= 1 / MANY)
    marked[[0, -1]] |= gaps[[0, -1]] >= 2
    return np.minimum(gaps, 4) + labels, marked


def _worth_searching(frame: pd.DataFrame, names: list[str], target: str | None) -> list[str]:
    """The columns that have a sum among their first rows, or may have one among their last.

    Only the target is read whole, for a total far from both ends.
    """
    worth = []
    for name in names:
        if (cells := _cells(frame[name])) is None:
            continue
        head, foot = cells[:HEAD], cells[-FOOT:]
        if isinstance(cells, np.ndarray):
            odd = np.isnan(foot).any() and not np.isnan(head).any()
        else:
            odd = (foot.null_count and not head.null_count) or _has_label(foot.to_pylist())
        if odd:
            return names
        for above in _readings(head):
            ends = np.abs(np.concatenate([above[:1], *_readings(foot)]))
            rest = np.abs(above[1:])
            if ends.max() > min(3 * rest.max(), 0.99 * rest.sum()) or _has_sum(above):
                worth.append(name)
        if name == target and name not in worth and any(map(_has_large_sum, _readings(cells))):
            worth.append(name)
    return list(dict.fromkeys(worth))


def _has_label(cells: list[str | None]) -> bool:
    return any(re.search(LABEL, cell) for cell in cells if cell)


def _has_sum(numbers: Array) -> bool:
    if not _match_running_sum(numbers)[1:].any():
        return False
    sums = Sums(numbers[:, None], np.zeros(len(numbers), bool))
    return bool(sums.since(0, np.arange(len(numbers))).max() >= LIKELY)


def _has_large_sum(numbers: Array) -> bool:
    rows = np.flatnonzero(np.abs(numbers) > MANY * np.abs(numbers[:HEAD]).max())
    if not len(rows):
        return False
    cells, above = numbers[rows], np.cumsum(numbers)[rows - 1]
    below = numbers.sum() - above - cells
    sums = np.array([above, below, above + below])
    return bool((np.abs(cells - sums) <= STALE * np.abs(cells)).any())


def _doubles(numbers: Array) -> bool:
    """Whether row after row is the sum of those above, as in 1, 2, 4, 8: that is growth."""
    near = _match_running_sum(numbers)
    return bool((near[2:] & near[1:-1] & near[:-2]).any())


def _match_running_sum(numbers: Array) -> Array:
    return np.abs(numbers[1:] - np.cumsum(numbers[:-1])) < CLOSE * np.abs(numbers[1:])


def _cells(values: pd.Series) -> Array | Text | None:
    values = typed(values)
    if values.dtype.kind in "fiu":
        return values.to_numpy(np.float64, na_value=np.nan)
    return as_text(values) if is_text(values) else None


def _readings(cells: Array | Text | None) -> Iterator[Array]:
    """A column's numbers, under each decimal mark that may be its own."""
    if cells is None:
        return
    if (plain := cells if isinstance(cells, np.ndarray) else plain_numbers(cells)) is not None:
        yield _finite(plain)
        return
    some = sample(cells)
    marks = ".," if holds(some, b".,") else "."
    shares = {mark: spelled_with(some, mark).sum() for mark in marks}
    for mark, share in shares.items():
        if share == max(shares.values()) and 2 * share > len(some):
            read = read_numbers(cells, mark)
            units = choose_units(read) if len(read.units) > 1 else ()
            yield _finite(assign(read, units)[1] if units else read.values)


def _finite(numbers: Array) -> Array:
    return np.where(np.abs(numbers) < 1e100, numbers, 0)


def _step(numbers: Array) -> float:
    """The power of ten that the numbers are rounded to."""
    some = numbers[numbers != 0][:HEAD]
    for step in 10.0 ** np.arange(6, -9, -1):
        if np.allclose(some, np.round(some / step) * step, rtol=1e-7, atol=0):
            return float(step)
    return 1e-7 * float(np.abs(some).min())
