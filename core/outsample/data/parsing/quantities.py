"""Sorts the numbers of one column by their units, so that no two units are ever mixed."""

from collections.abc import Sequence

import numpy as np

from outsample.api.arrays import Array
from outsample.data.parsing import units
from outsample.data.parsing.numbers import Numbers

MOST_UNITS = 6  # kept apart in one column. Cells in any other are words.
NEARLY_ALL = 0.8


def choose_units(read: Numbers) -> tuple[str, ...]:
    """One unit for each input that the numbers make. Numbers with no unit are in the first."""
    if not read.units:
        return ("",)
    rows = np.bincount(read.unit_of_row + 1, minlength=len(read.units) + 1)[1:]
    commonest = np.argsort(-rows, kind="stable")[: 10 * MOST_UNITS]
    cells = {read.units[at]: read.values[read.unit_of_row == at] for at in commonest}
    if any(_ends_codes(unit, numbers, len(cells)) for unit, numbers in cells.items()):
        cells = {unit: numbers for unit, numbers in cells.items() if not _is_a_letter(unit)}
    bare = read.values[(read.unit_of_row < 0) & np.isfinite(read.values)]
    groups = _convertible(list(cells), len(bare) > 0)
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
    first = chosen[0]
    alone = len(chosen) == 1 and all(units.factor(u, first) == 1 for u in groups[first])
    if _share_a_unit(bare[bare != 0], first, cells.get(first, numbers[first]), alone):
        return tuple(chosen)
    return ("", *chosen)


def _is_a_letter(unit: str) -> bool:
    return len(unit) == 1 and unit.isascii() and unit.isalpha()


def _ends_codes(unit: str, numbers: Array, spellings: int) -> bool:
    """Beside 12a, 12d is no number of days."""
    unlisted = _is_a_letter(unit) and not units.is_listed(unit.lower())
    return unlisted and spellings > 1 and len(numbers) > 1 and bool((numbers % 1 == 0).all())


def _convertible(written: list[str], some_bare: bool) -> dict[str, list[str]]:
    """The units in groups, each under its commonest one that has a single meaning."""
    letters = {units.canonical(unit) for unit in written}
    multiplied = [unit for unit in written if units.factor(unit, units.ONES)]
    # Alone, K is kelvins and m is metres. Beside other letters, B ends a code.
    sure = any(len(unit) > 1 or unit == "k" or not unit.isascii() for unit in multiplied)
    likely = some_bare or len(letters) > 1
    likely = likely and multiplied == written and bool({"K", "M"} & set(written))
    groups = {units.ONES: multiplied} if sure or likely else {}
    rest = [unit for unit in written if unit not in groups.get(units.ONES, ())]
    for unit in sorted(rest, key=lambda unit: (unit == units.CLOCK, units.canonical(unit) == "m")):
        leader = next(
            (first for first in groups if first != units.ONES and units.factor(unit, first)), unit
        )
        groups.setdefault(leader, []).append(unit)
    return groups


def _is_a_unit(word: str, numbers: Array, rows: int) -> bool:
    """Whether a word that is not listed stands beside numbers as a unit does."""
    if len(numbers) >= NEARLY_ALL * rows:
        return True
    like_a_code = len(word) <= 2 and (numbers == np.floor(numbers)).all()
    return not like_a_code and len(np.unique(numbers)) > 2


def _is_stray(unit: str, numbers: Array, bare: Array) -> bool:
    """Whether a cell or two, such as 150k among years, are too far from the rest to be theirs."""
    if unit != units.ONES or len(numbers) > 2 or len(bare) < 20 * len(numbers):
        return False
    return bool(np.abs(numbers).min() > 10 * np.abs(bare).max())


def _share_a_unit(bare: Array, unit: str, marked: Array, alone: bool) -> bool:
    """Whether numbers with no unit are in that of the others."""
    if not len(bare) or unit in ("%", units.ONES) or units.is_currency(unit):
        return True
    fewer, more = sorted((bare, marked), key=len)
    return bool(alone and more is marked) or bool(more.min() <= np.median(fewer) <= more.max())


def assign(read: Numbers, wanted: Sequence[str]) -> tuple[Array, Array]:
    """Each row's position in `wanted`, or -1 if its unit is none of those, and its number there."""
    places, factors = [], []
    for unit in read.units:
        found = [units.factor(unit, each) for each in wanted]
        place = next((at for at, size in enumerate(found) if size), -1)
        places.append(place)
        factors.append(found[place] or 1.0)
    return (
        np.array([*places, 0])[read.unit_of_row],
        read.values * np.array([*factors, 1.0])[read.unit_of_row],
    )
