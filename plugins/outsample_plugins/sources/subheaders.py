"""Tells the further rows of a header, such as units or a survey's "Response", from data."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from outsample_plugins.sources.cells import Row, chance_of_new, kind_of

MOST_ROWS = 3
# The chance that a row of data would be so unlike the others.
UNLIKELY, DOUBTFUL = 1e-2, 1e-4


def subheaders(rows: Sequence[Row]) -> tuple[int, bool]:
    """How many of the rows below a header surely belong to it, and whether the next one may."""
    for count in range(min(MOST_ROWS, len(rows) - 1), 0, -1):
        verdicts = [_is_header(row, rows[count:]) for row in rows[:count]]
        if verdicts[-1] and False not in verdicts:
            break
    else:
        count = 0
    return count, len(rows) > count + 1 and _is_header(rows[count], rows[count + 1 :]) is None


def _is_header(row: Row, data: Sequence[Row]) -> bool | None:
    """None where it is in doubt. A row with one label that fits its column is data."""
    chance, words, over_numbers, numbers, unlike, gaps = 1.0, [], [], 0, 0, 0
    for cell, *cells in zip_longest(row, *data, fillvalue=""):
        cell, counts = cell.strip(), Counter(each.strip() for each in cells if each.strip())
        gaps += not cell and counts.total() == len(cells)
        if not (kind := kind_of(cell)) or len(counts) == 1 == (cell in counts):
            continue  # a survey writes a ticked option as the header does
        kinds = set(map(kind_of, counts)) - {None}
        if kind != "word" and kind in kinds:
            numbers += 1
            continue
        if cell in counts:
            return False
        new = chance_of_new(counts.values()) * (1 + counts.total()) / (1 + len(cells))
        if kinds and "word" not in kinds:
            over_numbers.append(cell)
            new = 1 / (1 + sum(count for each, count in counts.items() if kind_of(each)))
        words.append(cell)
        chance *= new if counts else 1
        unlike += bool(counts) and new <= 1 / 2
    if numbers:  # a unit may look like one, as $000 does
        return None if len(set(over_numbers)) > numbers else False
    # Labels can be rare together, as a country and its currency are. These signs cannot.
    repeats = 2 * len(set(words)) <= len(words)
    if len(over_numbers) > 2 or (
        (repeats or over_numbers or gaps) and unlike > 1 and chance <= UNLIKELY
    ):
        return True if gaps or not _could_be_an_answer(words, over_numbers) else None
    if len(over_numbers) == len(words) == 1 and gaps:  # one unit, and nothing else
        chance /= (1 + len(data)) ** gaps
        return True if chance <= DOUBTFUL else None if chance <= UNLIKELY / 10 else False
    return None if chance <= DOUBTFUL or len(over_numbers) > 1 else False


def _could_be_an_answer(words: list[str], over_numbers: list[str]) -> bool:
    """Whether one word fills the row, as "Declined" or "absent" does in a row of data."""
    cells = over_numbers if len(over_numbers) > 1 else words
    word, count = Counter(cells).most_common(1)[0]
    fills = count == len(cells) if cells is over_numbers else 2 * count > len(cells)
    return fills and not word.endswith("Response")  # SurveyMonkey's word for a question
