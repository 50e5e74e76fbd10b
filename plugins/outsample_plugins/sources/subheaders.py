"""Tells the further rows of a header, such as units or a survey's "Response", from data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from outsample.api import Source

Row = Sequence[str]

MOST_ROWS = 3
NUMERIC = re.compile(r"[-+(.$€£ ]*\d")
# The chance that a row of data would be so unlike the others.
UNLIKELY, DOUBTFUL = 1e-2, 1e-4


def subheaders(rows: Sequence[Row]) -> tuple[int, bool]:
    """How many of the rows below a header may belong to it, and whether they surely do."""
    for count in range(min(MOST_ROWS, len(rows) - 1), 0, -1):
        verdicts = [_is_header(row, rows[count:]) for row in rows[:count]]
        if True in verdicts and False not in verdicts:
            return count, True
    return int(len(rows) > 1 and _is_header(rows[0], rows[1:]) is None), False


def _is_header(row: Row, data: Sequence[Row]) -> bool | None:
    """None where it is in doubt. A row with one cell that fits its column is data."""
    chance, words, over_numbers, unlike = 1.0, [], 0, 0
    for cell, *cells in zip_longest(row, *data, fillvalue=""):
        cell, counts = cell.strip(), Counter(each.strip() for each in cells if each.strip())
        # Good and Turing's estimate of the chance of a value that no other row has.
        new = (1 + sum(count == 1 for count in counts.values())) / (1 + len(cells))
        if Source.means_no_value(cell) or len(counts) == 1 == (cell in counts):
            continue  # a survey writes a ticked option as the header does
        numbers = sum(count for each, count in counts.items() if NUMERIC.match(each))
        if cell in counts or (numbers and NUMERIC.match(cell)):
            return False
        known = sum(count for each, count in counts.items() if not Source.means_no_value(each))
        if numbers and numbers == known:
            over_numbers, new = over_numbers + 1, 1 / (1 + numbers)
        words.append(cell)
        chance *= new if counts else 1
        unlike += bool(counts) and new <= 1 / 2
    gaps = sum(
        not cell.strip() and all(map(str.strip, cells))
        for cell, *cells in zip_longest(row, *data, fillvalue="")
    )
    # Labels can be rare together, as a country and its currency are. These signs cannot.
    repeats = 2 * len(set(words)) <= len(words)
    if over_numbers > 2 or (
        (repeats or over_numbers or gaps) and unlike > 1 and chance <= UNLIKELY
    ):
        return True
    if over_numbers == len(words) == 1 and gaps:  # one unit, and nothing else
        chance /= (1 + len(data)) ** gaps
        return True if chance <= DOUBTFUL else None if chance <= UNLIKELY / 10 else False
    return None if chance <= DOUBTFUL or over_numbers > 1 else False
