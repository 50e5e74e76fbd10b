"""Finds numbers such as -999 that may stand for no value."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product

import numpy as np

from outsample.api.arrays import Array

MANY = 10  # different values. Fewer say little about how far the next could lie.
MOST_AT_AN_END = 4  # sentinels and outliers, which would hide each other
SCREENED = 2000  # rows
CUTS = sorted(product(range(MOST_AT_AN_END + 1), repeat=2), key=sum)[1:]
NINES = re.compile(r"-?9{2,}(\.9+)?")


@dataclass(frozen=True)
class Sentinels:
    values: list[float]
    low: float
    high: float
    """With `low`, the range of the ordinary values."""

    @property
    def named(self) -> str:
        return " or ".join(map(written, self.values))

    def flags(self, flag: str) -> str:
        return " ".join(f"{flag} {written(value)}" for value in self.values)


def numbers_among(cells: Collection[str]) -> list[float]:
    """Those of a setting's values that are numbers."""
    return [
        float(cell)
        for cell in cells
        if re.fullmatch(r"\s*[-+]?\d+\.?\d*(e[-+]?\d+)?\s*", cell, re.I)
    ]


def in_both_precisions(cells: Collection[str]) -> tuple[str, ...]:
    """A setting's values, and what a column of float32 holds for them.

    >>> in_both_precisions(["-999.9", "-1", "none"])
    ('-999.9', '-1', 'none', '-999.9000244140625')
    """
    # A whole number that float32 rounds becomes another, which may be real.
    rounded = [(_single(n), n) for n in numbers_among(cells) if n % 1 or abs(n) > 2**53]
    return (*cells, *(str(single) for single, number in rounded if single != number))


def _single(number: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def written(number: float) -> str:
    """As it was typed, also if it was stored as float32."""
    if (number % 1 or abs(number) > 2**53) and _single(number) == number:
        number = float(str(np.float32(number)))
    return str(float(number)).removesuffix(".0")


def find_sentinels(numbers: Array, real: Collection[str]) -> Sentinels | None:
    """Repeated values far outside all the others. None is 0, nor one that the user called `real`.

    >>> find_sentinels(np.array([-200.0, -200, -200, *range(11), 150]), ())
    Sentinels(values=[-200.0], low=0.0, high=10.0)
    """
    finite, allowed = np.isfinite(numbers), numbers_among(in_both_precisions(real))
    known = numbers if finite.all() else numbers[finite]
    if (step := len(known) // SCREENED) > 1:
        # Sorting every row is slow. Most columns are cleared by some rows and their extremes.
        some = known[::step]
        beyond = known[(known < some.min()) | (known > some.max())]
        values, counts = np.unique(np.append(some, beyond), return_counts=True)
        if not _among(values, counts * step, allowed):
            return None
    return _among(*np.unique(known, return_counts=True), allowed)


def _among(values: Array, counts: Array, allowed: list[float]) -> Sentinels | None:
    """Sets a few of the sorted values aside at each end, in the way that shows the most."""
    most = min(MOST_AT_AN_END, len(values) - 2)
    if most < 1:
        return None
    first, last = values[: most + 1].tolist(), values[: -most - 2 : -1].tolist()
    spread_evenly = max(first[-1] - first[0], last[0] - last[-1]) < last[-1] - first[-1]
    if spread_evenly and not first[0] < 0 <= first[-1]:
        return None
    best = None
    for below, above in CUTS:
        if below + above > len(values) - 2:
            continue
        low, high = first[below], last[above]
        nearest = (*first[below - 1 : below], *last[above - 1 : above])
        if not all(v in allowed or v < 0 <= low or _gap(v, low, high) >= 1 for v in nearest):
            continue
        others = values[below : len(values) - above]
        ends = [
            dict(zip(values[at].tolist(), counts[at].tolist(), strict=True))
            for at in (slice(below), slice(len(values) - above, None))
        ]
        found = _standing_out(ends, others, allowed)
        if len(found) > len(best.values if best else ()):
            best = Sentinels(found, low, high)
    return best


def _standing_out(ends: list[dict[float, int]], others: Array, allowed: list[float]) -> list[float]:
    """The sentinels among the values that were set aside at both ends, given with their counts."""
    aside = [value for end in ends for value in end if value not in allowed]
    found = []
    for end in ends:
        # Among single values, a repeated one is part of a long tail.
        least = max(2, 5 * sum(end[value] == 1 for value in end if value in aside))
        suspects = [value for value in end if value and value in aside and end[value] >= least]
        far = [value for value in suspects if _is_far(value, end[value], others)]
        # A repeated value that is not far is real, and the next must be measured from it.
        if all(value in far or value < 0 <= others[0] for value in suspects):
            found += far
    # Beside a few values, several more are a list of prices or sizes, unless one is like 99.
    tiers = len(others) <= MANY and any(len(end.keys() & aside) > 1 for end in ends)
    return [] if tiers and not any(NINES.fullmatch(written(value)) for value in found) else found


def _gap(value: float, low: float, high: float) -> float:
    """How far it lies outside a range, in lengths of that range."""
    return max(low - value, value - high) / (high - low)


def _is_far(value: float, count: int, others: Array) -> bool:
    low, high = float(others[0]), float(others[-1])
    gap, nines = _gap(value, low, high), bool(NINES.fullmatch(written(value)))
    opposite = value < 0 <= low
    if nines and opposite:
        return True
    # The fewer rows hold it, the further it must lie: a long tail has repeats too.
    if gap < (2 if nines or opposite else 4) or gap * (count - 1) < 10:
        return False
    # A few values are a scale such as 1 to 5, or else prices or sizes, which may lie anywhere.
    return len(others) > MANY or bool(gap >= 5 and (np.diff(others) == 1).all())
