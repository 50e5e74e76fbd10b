"""Decides whether a column of text holds numbers, with which decimal mark and in which units."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.data.parsing import cells, mixed, units
from outsample.data.parsing.cells import Text, as_text, matches, sample, wrong_cell
from outsample.data.parsing.column import Column
from outsample.data.parsing.context import Context, Parsed, are_common, marks_shown
from outsample.data.parsing.names import names_a_code
from outsample.data.parsing.numbers import (
    Numbers,
    has_padded_codes,
    pairs_in,
    read_numbers,
    spelled_with,
    with_other_mark_only,
    wrong_mark,
)
from outsample.data.parsing.quantities import assign, choose_units, conversion, largest_share
from outsample.data.parsing.release_0_3 import NUMBER, all_spelled_as
from outsample.errors import listed

HANDFUL = 8  # so few numbers beside an unknown word, as in "3 Series", are labels
ONE_WAY = "numbers that can be read in one way only"
SETTLE_MARK = 'Say which is the decimal mark with --decimal "." or --decimal ",".'


def number_parts(
    table: Context, name: str, values: pd.Series, some: Text, forced: bool = False
) -> list[Parsed]:
    """No parts if the column holds labels, unless it is `forced`."""
    point, comma = spelled_with(some, "."), spelled_with(some, ",")
    text = as_text(values)
    if not forced and (
        not are_common(some, point | comma)
        or (not cells.holds(some, b".,") and has_padded_codes(text))
    ):
        return []
    if table.as_of and not forced and not all_spelled_as(NUMBER, text, table.spec.missing):
        return []
    mark, read = _mark_and_numbers(table, name, values, text, marks_shown(point, comma))
    if pairs := None if table.as_of else pairs_in(text, read, table.spec.missing):
        read = read_numbers(text, mark or ".", table.spec.missing, pairs)
    other = with_other_mark_only(text, read, mark or ".")
    if other.any() and np.array_equal(other, read.wrong):
        raise wrong_mark(name, mark, values, other)
    written = [unit for unit in read.units if unit != units.CLOCK]
    chosen = (*written, "")[:1] if table.as_of else choose_units(read, table.is_target(name))
    numbers = read.values
    worded = np.zeros(len(text), bool) if read.wrong is None else read.wrong
    if read.units:
        places, numbers = assign(read, chosen)
        worded, numbers = worded | (places < 0), np.where(places < 0, np.nan, numbers)
    largest = None
    if chosen[0] == "%":
        largest = largest_share(read.values[read.unit_of_row == read.units.index("%")])
        worded = worded | (
            (read.unit_of_row < 0) & (np.abs(numbers) > largest) & np.isfinite(numbers)
        )
    if table.as_of:
        labels = worded.any() or len(written) > 1
    else:
        labels = not forced and _labelled(
            table, name, text, read.units, len(chosen), numbers, worded
        )
    if labels and not forced:
        return []
    column = Column(
        name=name,
        kind="number",
        missing=table.missing_numbers,
        decimal=mark,
        separator=table.separator,
        unit=chosen[0],
        units=chosen if len(chosen) > 1 else (),
        mixes="number" if worded.any() else None,
        largest_share=largest,
        pairs=pairs,
    )
    named = {unit: "plain" if unit == units.ONES else unit for unit in chosen[1:]}
    apart = (mixed.part_of(column, named[unit], table.frame.columns, unit=unit) for unit in named)
    parts = [(each, each.numbers(read, values)[0]) for each in (column, *apart)]
    table.notes += _conversions(name, read, chosen)
    if pairs == "minutes":
        table.notes.append(f'Read times of two parts in "{name}" as minutes and seconds.')
    return parts + table.word_part(column, values, worded)


def _conversions(name: str, read: Numbers, chosen: tuple[str, ...]) -> Iterator[str]:
    for place, unit in enumerate(chosen):
        found = {each: conversion(each, chosen) for each in read.units}
        if converted := [each for each, (at, size) in found.items() if at == place and size != 1]:
            yield f'Converted {listed(converted)} in "{name}" to {units.shown(unit)}.'


def _labelled(
    table: Context,
    name: str,
    text: Text,
    written: tuple[str, ...],
    parts: int,
    numbers: Array,
    worded: Array,
) -> bool:
    if worded.any():
        return table.among_labels(name, "numbers", text, numbers, worded)
    if parts > 1:
        return mixed.are_few(numbers) or names_a_code(name)
    if len(written) == 1 and mixed.are_few(numbers) and matches(sample(text), r"\d+[A-Za-z]").all():
        return True  # such as the decades 80s and 90s
    unknown = written and not any(map(units.is_known, written))
    return bool(unknown and (mixed.are_few(numbers, HANDFUL) or names_a_code(name)))


def _mark_and_numbers(
    table: Context, name: str, values: pd.Series, text: Text, shown: list[str]
) -> tuple[Any, Numbers]:
    missing = table.spec.missing
    if mark := table.spec.decimal or (shown[0] if len(shown) == 1 else None):
        return mark, read_numbers(text, mark, missing)
    if not cells.holds(text, b".,"):
        return None, read_numbers(text, ".", missing)
    read = {mark: read_numbers(text, mark, missing) for mark in ".,"}
    point, comma = read.values()
    if point.mistakes != comma.mistakes:
        mark = "." if point.mistakes < comma.mistakes else ","
        return mark, read[mark]
    doubted = np.abs(point.values - comma.values) > 0
    if not doubted.any():
        return None, point
    sign = "." if "." in text[int(doubted.argmax())].as_py() else ","
    agreed = next(iter(table.marks)) if len(table.marks) == 1 else None
    if mark := agreed or ("." if is_usual(sign, table.separator) else None):
        return mark, read[mark]
    raise wrong_cell(name, ONE_WAY, values, doubted, SETTLE_MARK)


def is_usual(sign: str, separator: str | None) -> bool:
    """Whether, with no other sign, 1.234 is a fraction or 1,234 a whole number.

    They are, except in the kinds of file that are written where a comma is the decimal mark.
    """
    return separator in (None, ",") or (sign == "." and separator != ";")
