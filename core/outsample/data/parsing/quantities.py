"""Sorts the numbers of one column by their units, so that no two units are ever mixed."""

from collections.abc import Sequence

import numpy as np

from outsample.api.arrays import Array
from outsample.data.parsing import units
from outsample.data.parsing.cells import MOSTLY
from outsample.data.parsing.numbers import Numbers

MOST_UNITS = 6  # kept apart in one column. Cells in any other are words.
MOST_STRAYS = 2


def choose_units(read: Numbers, fixed: bool = False) -> tuple[str, ...]:
    """One unit for each input that the numbers make. Numbers with no unit are in the first.

    Of units that convert it is the commonest, or if `fixed` one that no count can change.
    """
    if not read.units:
        return ("",)
    rows = np.bincount(read.unit_of_row + 1, minlength=len(read.units) + 1)[1:]
    commonest = np.argsort(-rows, kind="stable")[: 10 * MOST_UNITS]
    cells = {read.units[at]: read.values[read.unit_of_row == at] for at in commonest}
    if any(_ends_codes(unit, numbers, len(cells)) for unit, numbers in cells.items()):
        cells = {unit: numbers for unit, numbers in cells.items() if not _is_a_letter(unit)}
    bare = read.values[(read.unit_of_row < 0) & np.isfinite(read.values)]
    groups = _convertible(sorted(cells, key=units.rank) if fixed else list(cells), len(bare) > 0)
    numbers = {
        unit: np.concatenate([cells[u] * units.factor(u, unit) for u in group])
        for unit, group in groups.items()
    }
    chosen = [
        unit
        for unit in sorted(groups, key=lambda unit: -len(numbers[unit]))
        if any(map(units.is_known, [unit, *groups[unit]]))
        or _is_a_unit(unit, numbers[unit], len(bare) + rows.sum())
    ]
    chosen = [unit for unit in chosen if not _is_stray(unit, numbers[unit], bare)][:MOST_UNITS]
    if not chosen or chosen[0] == units.CLOCK:
        return ("", *chosen[1:])
    first, bare = chosen[0], bare[bare != 0]
    others = [cells[unit] for unit in groups[first] if units.factor(unit, first) != 1]
    alone = len(chosen) == 1 and not others
    shared = _share_a_unit(bare, first, cells.get(first, numbers[first]), alone)
    if fixed and len(bare) and first != units.ONES:
        shared = shared and not any(_overlap(bare, each) for each in others)
    return tuple(chosen) if shared else ("", *chosen)


def largest_share(shares: Array) -> float:
    """Beside these percentages, above which a bare number cannot be a fraction."""
    return max(1.0, 2 * float(np.abs(shares).max()))


def _is_a_letter(unit: str) -> bool:
    return len(unit) == 1 and unit.isascii() and unit.isalpha()


def _ends_codes(unit: str, numbers: Array, spellings: int) -> bool:
    """Beside 12a, 12d is no number of days."""
    unlisted = _is_a_letter(unit) and not units.is_listed(unit.lower())
    return unlisted and spellings > 1 and len(numbers) > 1 and bool((numbers % 1 == 0).all())


def _convertible(written: list[str], some_bare: bool) -> dict[str, list[str]]:
    """The units in groups, each under the first one to which all of the group convert."""
    groups = [[units.ONES]] if _are_multiplied(written, some_bare) else []
    for unit in sorted(written, key=units.is_ambiguous):
        fits = [(group, other) for group in groups for other in group if _settles(unit, other)]
        meanings = {size for _, other in fits for size, _ in units.sizes_beside(unit, other)}
        if not fits or (units.is_ambiguous(unit) and len(meanings) > 1):
            name = units.canonical(unit)
            fits = [(group, unit) for group in groups if units.canonical(group[0]) == name]
        if fits:
            fits[0][0].append(unit)
        else:
            groups.append([unit])
    return {_leader(group): [unit for unit in group if unit in written] for group in groups}


def _settles(unit: str, other: str) -> bool:
    return not units.is_ambiguous(other) and bool(units.factor(unit, other))


def _leader(group: list[str]) -> str:
    plain = [unit for unit in group if unit != units.CLOCK and not units.is_ambiguous(unit)]
    candidates = [*plain, "s", *group] if units.CLOCK in group and group[1:] else [*plain, *group]
    fit = (first for first in candidates if all(units.factor(unit, first) for unit in group))
    return next(fit)


def _are_multiplied(written: list[str], some_bare: bool) -> bool:
    """Alone, K is kelvins and m is metres. Beside other letters, B ends a code."""
    multiplied = [unit for unit in written if units.factor(unit, units.ONES)]
    plain = [unit for unit in multiplied if not units.is_ambiguous(unit)]
    if any(len(unit) > 1 or unit == "k" or not unit.isascii() for unit in plain):
        return True
    if multiplied != written or not {"K", "M"} & set(written):
        return False
    several = len(set(map(units.canonical, written))) > 1
    return bool(plain) if several else some_bare


def _is_a_unit(word: str, numbers: Array, rows: int) -> bool:
    """Whether a word that is not listed stands beside numbers as a unit does."""
    if len(numbers) >= MOSTLY * rows:
        return True
    like_a_code = len(word) <= 2 and (numbers == np.floor(numbers)).all()
    return not like_a_code and len(np.unique(numbers)) > 2


def _is_stray(unit: str, numbers: Array, bare: Array) -> bool:
    """Whether a cell or two, such as 150k among years, are too far from the rest to be theirs."""
    if unit != units.ONES or len(numbers) > MOST_STRAYS or len(bare) < 20 * len(numbers):
        return False
    return bool(np.abs(numbers).min() > 10 * np.abs(bare).max())


def _share_a_unit(bare: Array, unit: str, marked: Array, alone: bool) -> bool:
    """Whether numbers with no unit are in that of the others."""
    if not len(bare) or unit == units.ONES or units.is_currency(unit):
        return True
    if unit == "%":  # a stray or two, such as 100, are words
        return len(np.unique(bare[np.abs(bare) > largest_share(marked)])) <= MOST_STRAYS
    return (alone and len(marked) >= len(bare)) or _overlap(bare, marked)


def _overlap(bare: Array, marked: Array) -> bool:
    fewer, more = sorted((bare, marked), key=len)
    return bool(more.min() <= np.median(fewer) <= more.max())


def conversion(unit: str, wanted: Sequence[str]) -> tuple[int, float]:
    """The position in `wanted` that takes this unit, or -1, and the factor."""
    found = {at: size for at, each in enumerate(wanted) if (size := units.factor(unit, each))}

    def remoteness(at: int) -> tuple[bool, bool]:
        # An m that was kept apart takes its own spellings, and others only as a last resort.
        return units.canonical(unit) != units.canonical(wanted[at]), units.is_ambiguous(wanted[at])

    place = min(found, key=remoteness, default=-1)
    return place, found.get(place, 1.0)


def assign(read: Numbers, wanted: Sequence[str]) -> tuple[Array, Array]:
    """Each row's position in `wanted`, or -1 if its unit is none of those, and its number there."""
    places, factors = zip(*(conversion(unit, wanted) for unit in read.units), (0, 1.0), strict=True)
    return np.array(places)[read.unit_of_row], read.values * np.array(factors)[read.unit_of_row]
