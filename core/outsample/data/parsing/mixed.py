"""Tells a column of numbers or dates with some words from one of labels, and names its parts."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api import Array
from outsample.data.parsing.cells import MOSTLY, CellError, Text, as_text, matches, wrong_cell
from outsample.data.parsing.column import Column
from outsample.data.parsing.names import names_a_code
from outsample.errors import listed

FEW_LEVELS = 20  # so few numbers, with a word among them such as "5+", are categories
CODE = r"[A-Za-z]{1,4}[-_]?\d[-\w.]*"
MOST_NAMED = 3


def are_few(parsed: Array, most: int = FEW_LEVELS) -> bool:
    known = parsed[~np.isnan(parsed)]
    return len(pd.unique(known[:1000])) <= most and len(pd.unique(known)) <= min(
        most, len(known) / 2
    )


def are_labels(name: str, parsed: Array, words: Text) -> bool:
    """Whether numbers or dates, and the words among them, are all labels or codes."""
    known = parsed[~np.isnan(parsed)]
    different = pc.unique(pc.utf8_trim_whitespace(words))
    numbered = matches(different, r".*\d.*").mean() > 0.5
    if are_few(known, FEW_LEVELS if numbered else FEW_LEVELS // 2) or names_a_code(name):
        return True
    if len(known) < len(words) and len(pd.unique(known)) < len(different):
        return True
    measured = known.dtype.kind == "f" and np.mean(known != np.floor(known)) > 0.5
    if not measured and matches(different, CODE).all():
        return True
    many = len(different) > FEW_LEVELS and len(known) < MOSTLY * (len(known) + len(words))
    return bool(many and not measured and numbered)


def part_of(column: Column, what: str, taken: Collection[str], **changes: object) -> Column:
    """A further input from the same column, under a name that the table does not use."""
    name = f"{column.name} ({what})"
    while name in taken:
        name += "'"
    return column.model_copy(update={"name": name, "source": column.name, **changes})


def commonest(words: Text) -> list[str]:
    counts = pc.value_counts(pc.utf8_trim_whitespace(words)).to_pylist()
    return [f"{each['values']:.80}" for each in sorted(counts, key=lambda each: -each["counts"])]


def refusal(name: str, wanted: str, values: pd.Series, worded: Array, flag: str = "") -> CellError:
    """For a column that can hold no words. It lists them all, with the `flag` that settles them."""
    words, rows = commonest(as_text(values).filter(worded)), int(worded.sum())
    found = f"In all, {rows:,} rows hold words: {listed(words, 40)}. " * (rows > 1)
    each = " ".join(f'--missing "{word}"' for word in words)
    if flag:
        ways = f"{flag} or {each}" if len(words) <= MOST_NAMED else flag
        fix = f"{ways} to leave such rows out, or --task classification if they are classes"
    else:
        fix = f"{each if len(words) <= MOST_NAMED else '--missing'} for what means no value"
    them = "them" if rows > 1 else "it"
    return wrong_cell(name, wanted, values, worded, f"{found}Correct {them}, or give {fix}.")
