"""Finds a number such as -999 that may stand for no value."""

import re
from collections.abc import Collection

import numpy as np

from outsample.api.arrays import Array

MANY = 10  # different values. Fewer say little about how far the next could lie.
NINES = re.compile(r"-?9{2,}(\.9+)?")


def numbers_among(cells: Collection[str]) -> list[float]:
    """Those of a setting's values that are numbers."""
    return [
        float(cell)
        for cell in cells
        if re.fullmatch(r"\s*[-+]?\d+\.?\d*(e[-+]?\d+)?\s*", cell, re.I)
    ]


def written(number: float) -> str:
    return str(float(number)).removesuffix(".0")


def find_sentinel(numbers: Array, real: Collection[str]) -> tuple[float, float, float] | None:
    """A repeated value far outside all the others, and the least and greatest of those.

    It is never 0, nor one that the user called `real`.

    >>> find_sentinel(np.array([-200, -200, -200, *range(11)]), ())
    (-200.0, 0.0, 10.0)
    """
    finite, allowed = np.isfinite(numbers), numbers_among(real)
    if not len(known := numbers if finite.all() else numbers[finite]):
        return None
    counts = {float(end): int((known == end).sum()) for end in (known.min(), known.max())}
    if sum(counts.values()) >= len(known):
        return None
    suspects = [end for end, count in counts.items() if end and count > 1 and end not in allowed]
    # With one at each end, each hides the other.
    for together in [*([each] for each in suspects), suspects][: 2 * len(suspects) - 1]:
        others = known
        for end in (*together, *(counts.keys() & allowed)):
            others = others[others != end]
        if all(_is_far(each, counts[each], others) for each in together):
            return together[0], float(others.min()), float(others.max())
    return None


def _is_far(value: float, count: int, others: Array) -> bool:
    low, high = float(others.min()), float(others.max())
    if low == high:
        return False
    gap = max(low - value, value - high) / (high - low)  # in ranges of the others
    nines, opposite = bool(NINES.fullmatch(written(value))), value < 0 <= low
    by_custom = nines and opposite
    # The fewer rows hold it, the further it must lie: a long tail has repeats too.
    if not by_custom and (gap < (2 if nines or opposite else 4) or gap * (count - 1) < 10):
        return False
    different = np.unique(others)
    # A few values are a scale such as 1 to 5, or else prices or sizes, which may lie anywhere.
    return len(different) > MANY or by_custom or (gap >= 5 and (np.diff(different) == 1).all())
