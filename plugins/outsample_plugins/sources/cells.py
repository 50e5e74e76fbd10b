"""What a cell looks like, for telling rows of data from others before any column is parsed."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from outsample.api import Source

Row = Sequence[str]
Kind = Literal["date", "number", "quantity", "word"]

FIGURES = re.compile(r"[-+(]?(?:[$€£] ?)?[-+(]?\.?\d[-\d.,:/ T]*(e[-+]?\d+)?[%)]?", re.I)
DATE = re.compile(r"\d+([-/.])\d+\1\d+")


def kind_of(cell: str) -> Kind | None:
    """None for no value. A quantity is a number with other text after it.

    >>> [kind_of(cell) for cell in ("2024-01-31", "$1,200", "1/s", "Q1", "n/a")]
    ['date', 'number', 'quantity', 'word', None]
    """
    if Source.means_no_value(cell):
        return None
    if not (figures := FIGURES.match(cell := cell.strip())):
        return "word"
    return "date" if DATE.match(cell) else "number" if figures[0] == cell else "quantity"


def is_value(cell: str) -> bool:
    return kind_of(cell) in ("date", "number")


def chance_of_new(counts: Collection[int]) -> float:
    """Good and Turing's estimate of the chance of a value that none of the counted cells has."""
    return (1 + sum(count == 1 for count in counts)) / (1 + sum(counts))
