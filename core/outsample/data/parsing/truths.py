"""Yes and no, in their spellings."""

from collections.abc import Collection

import numpy as np

from outsample.api.arrays import Array
from outsample.api.tables.markers import MARKERS

PAIRS = (("no", "yes"), ("false", "true"), ("off", "on"), ("n", "y"), ("f", "t"), ("0", "1"))
TRUTHS = {word: truth for pair in PAIRS for truth, word in enumerate(pair)}
MOST_OTHERS = 2  # levels beside Y and N, such as U. With more, the letters are codes.


def truth_of(word: str) -> int | None:
    return TRUTHS.get(word.strip().lower().removesuffix(".0"))


def truth_numbers(parsed: Array) -> tuple[str, str] | None:
    """As `truth_levels`, for booleans and for numbers that are all 0 or 1."""
    for numbers in (parsed[:50], parsed):
        no, yes, blank = numbers == 0, numbers == 1, np.isnan(numbers)
        if not (no | yes | blank).all():
            return None
    if blank.any() and yes.any() != no.any():  # a checkbox
        return ("", "1") if yes.any() else ("0", "")
    return "0", "1"


def truth_levels(levels: Collection[str], blanks: bool = False) -> tuple[str, str] | None:
    """The levels that any spelling of no and of yes stands for. None if there are none such.

    Beside `blanks`, a lone yes is a checkbox, whose no is the empty level.

    >>> truth_levels(["Y", "N", "U"]), truth_levels(["yes", "maybe"]), truth_levels(["F", "M", "T"])
    (('N', 'Y'), ('no', 'yes'), None)
    >>> truth_levels(["Y"], blanks=True)
    ('', 'Y')
    """
    if blanks and [truth_of(level) for level in levels] == [1]:
        return "", next(iter(levels))
    found = {level.lower(): level for level in levels if level.lower() in TRUTHS}
    if not found or len(found) < sum(level.lower() in TRUTHS for level in levels):
        return None  # y and Y are two codes
    others = [x for x in levels if x.lower() not in TRUTHS and x.lower() not in MARKERS]
    pairs = [pair for pair in PAIRS if found.keys() & pair]
    # A lone letter or digit is a code unless it has its opposite, and no other level beside it.
    short = [pair for pair in pairs if len(pair[0]) == 1]
    crowded = len(others) > (MOST_OTHERS if pairs == [("n", "y")] else 0)
    if short and (crowded or not all(found.keys() >= set(pair) for pair in short)):
        return None
    if ("off", "on") in pairs and len(pairs) > 1 and others:
        return None
    no, yes = pairs[0]
    return found.get(no, no), found.get(yes, yes)
