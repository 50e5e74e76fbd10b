"""Yes and no, in their spellings."""

from collections.abc import Collection

from outsample.data.parsing.cells import MARKERS

PAIRS = (("no", "yes"), ("false", "true"), ("off", "on"), ("n", "y"), ("f", "t"), ("0", "1"))
TRUTHS = {word: truth for pair in PAIRS for truth, word in enumerate(pair)}


def truth_of(word: str) -> int | None:
    return TRUTHS.get(word.strip().lower().removesuffix(".0"))


def truth_levels(levels: Collection[str]) -> tuple[str, str] | None:
    """The levels that any spelling of no and of yes stands for. None if there are none such.

    >>> truth_levels(["Y", "N"]), truth_levels(["yes", "maybe"]), truth_levels(["N", "S", "Y"])
    (('N', 'Y'), ('no', 'yes'), None)
    """
    found = {level.lower(): level for level in levels if level.lower() in TRUTHS}
    if not found or len(found) < sum(level.lower() in TRUTHS for level in levels):
        return None  # y and Y are two codes
    others = [x for x in levels if x.lower() not in TRUTHS and x.lower() not in MARKERS]
    pairs = [pair for pair in PAIRS if found.keys() & pair]
    # A lone letter or digit is a code unless it has its opposite, and no other level beside it.
    short = [pair for pair in pairs if len(pair[0]) == 1]
    if short and (others or not all(found.keys() >= set(pair) for pair in short)):
        return None
    if ("off", "on") in pairs and len(pairs) > 1 and others:
        return None
    no, yes = pairs[0]
    return found.get(no, no), found.get(yes, yes)
