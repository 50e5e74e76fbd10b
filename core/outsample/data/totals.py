"""Finds the rows of totals and subtotals that a spreadsheet puts among its data.

A row is one if it holds the sum of other rows, and that cannot be chance. Evidence is counted in
powers of ten: 6 means that a row of data would match so well about once in a million.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.data.parsing.cells import Text, as_text, flags, holds, is_text, sample, typed
from outsample.data.parsing.numbers import plain_numbers, read_numbers, spelled_with

LABEL = r"(?i)\b(?:sub-?|grand ?)?(?:totals?|sum|totaal|totale)\b"
LABEL += "|summe|gesamt|合计|合計|小计|小計|итого"
HEAD, FOOT = 1000, 5  # rows that show whether a long table is worth searching
EDGE = 15  # columns at each side of a wide table
SURE, LIKELY = 6, 3


def total_rows(frame: pd.DataFrame, target: str | None) -> Array:
    """Their positions, with those of the rows such as an average that stand with a last total."""
    names = frame.columns.tolist()
    names = list(dict.fromkeys([*names[:EDGE], *names[-EDGE:], *filter(None, [target])]))
    if len(frame) < 3:
        return np.zeros(0, int)
    summed = names if len(frame) <= 2 * HEAD else _worth_searching(frame, names)
    columns = [numbers for name in summed for numbers in _readings(_cells(frame[name]))]
    if not (columns := [numbers for numbers in columns if not _doubles(numbers)]):
        return np.zeros(0, int)
    sums, looks = Sums(np.column_stack(columns)), _looks(frame[names])
    found = _subtotals(sums, looks, looks > 0) or _subtotals(sums, looks, None)
    return np.unique(np.array([*found, *_grand_total(sums, looks, found)], int))


class Sums:
    """Some columns of numbers, with 0 for a cell that has none."""

    def __init__(self, values: Array) -> None:
        self.values = values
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
        near = (cells != 0) & (miss <= 1e-3 * np.abs(cells) + rounding)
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
    # Rows that look like data and stop short of the end may be a payment of the bills above it.
    return found if found and looks[found].min() >= 2 and evidence >= SURE else []


def _grand_total(sums: Sums, looks: Array, subtotals: list[int]) -> Iterator[int]:
    """The last rows, if one holds the sum of the table. Or else the first, if it does."""
    count = len(looks)
    for first in range(count - 1, max(1, count - FOOT - 1), -1):
        rows = np.array([row for row in subtotals if row < first], int)
        inner = (sums.above[rows + 1] - sums.above[rows]).sum(axis=0)
        for row in range(first, count):
            # A spreadsheet's formula may count the subtotals too.
            both = np.array([sums.above[first], sums.above[first] - inner])
            if sums.evidence(np.array([row]), both).max() + looks[row] >= SURE:
                yield from range(first, row + 1)
                yield from (below for below in range(row + 1, count) if looks[below] >= 2)
                return
            if looks[row] < 2:
                break
    rest = sums.above[-1] - sums.above[1]
    if not subtotals and sums.evidence(np.array([0]), rest)[0] + looks[0] >= SURE:
        yield 0


def _looks(frame: pd.DataFrame) -> Array:
    """The evidence of a row's look: a label such as Total, and gaps where other rows have none."""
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
    return np.minimum(gaps, 4) + labels


def _worth_searching(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """The columns that have a sum among their first rows, or may have one among their last."""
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
    return list(dict.fromkeys(worth))


def _has_label(cells: list[str | None]) -> bool:
    return any(re.search(LABEL, cell) for cell in cells if cell)


def _has_sum(numbers: Array) -> bool:
    if not _match_running_sum(numbers)[1:].any():
        return False
    return bool(Sums(numbers[:, None]).since(0, np.arange(len(numbers))).max() >= LIKELY)


def _doubles(numbers: Array) -> bool:
    """Whether row after row is the sum of those above, as in 1, 2, 4, 8: that is growth."""
    near = _match_running_sum(numbers)
    return bool((near[2:] & near[1:-1] & near[:-2]).any())


def _match_running_sum(numbers: Array) -> Array:
    return np.abs(numbers[1:] - np.cumsum(numbers[:-1])) < 1e-3 * np.abs(numbers[1:])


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
            yield _finite(read_numbers(cells, mark).values)


def _finite(numbers: Array) -> Array:
    return np.where(np.abs(numbers) < 1e100, numbers, 0)


def _step(numbers: Array) -> float:
    """The power of ten that the numbers are rounded to."""
    some = numbers[numbers != 0][:HEAD]
    for step in 10.0 ** np.arange(6, -9, -1):
        if np.allclose(some, np.round(some / step) * step, rtol=1e-7, atol=0):
            return float(step)
    return 1e-7 * float(np.abs(some).min())
