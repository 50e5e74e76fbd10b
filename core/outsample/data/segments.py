"""Cuts the rows into groups by one column."""

from itertools import pairwise

import numpy as np
import pandas as pd

from outsample.api import Array

MOST_VALUES = 12  # with more, numbers are banded
BANDS = 5
MOST_GROUPS = 60
BLANK, OTHERS = "(blank)", "(all others)"


def groups_of(values: pd.Series) -> tuple[Array, list[str]]:
    """Each row's position among the groups' names. A group may be empty.

    >>> groups_of(pd.Series([*range(20, 70), None]))[1]
    ['under 30', '30 to under 40', '40 to under 50', '50 to under 60', '60 or more', '(blank)']
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, names = _commonest(values.array)
    else:
        codes, names = _banded(values.to_numpy(), np.sort(values.dropna().to_numpy()))
    return np.where(values.isna().to_numpy(), len(names), codes), [*names, BLANK]


def _commonest(words: pd.Categorical) -> tuple[Array, list[str]]:
    sizes = np.bincount(words.codes.astype(np.intp) + 1, minlength=len(words.categories) + 1)[1:]
    kept = np.sort(np.argsort(-sizes, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(sizes))])
    places = np.full(len(sizes) + 1, len(kept))
    places[kept] = np.arange(len(kept))
    return places[words.codes], [*map(str, words.categories[kept]), OTHERS]


def _banded(values: Array, known: Array) -> tuple[Array, list[str]]:
    dated = values.dtype.kind == "M"
    if len(distinct := np.unique(known)) <= MOST_VALUES:
        return np.searchsorted(distinct, values), [written(value) for value in distinct]
    edges = np.unique(known[len(known) * np.arange(1, BANDS) // BANDS])
    if edges[0] == known[0]:  # a floor that many rows share, such as 0, is a band of its own
        edges = np.unique([distinct[1], *edges[1:]])
    edges = edges if dated else _rounded(edges, known[0])
    below, above = ("before", "or later") if dated else ("under", "or more")
    shown = [written(edge) for edge in edges]
    between = [f"{low} to {below} {high}" for low, high in pairwise(shown)]
    names = [f"{below} {shown[0]}", *between, f"{shown[-1]} {above}"]
    return np.searchsorted(edges, values, side="right"), names


def _rounded(edges: Array, least: float) -> Array:
    """To the fewest digits that move none by a tenth of the narrowest band."""
    slack = np.diff(edges, prepend=least).min() / 10
    for digits in range(2, 17):
        rounded = np.array([float(f"{edge:.{digits}g}") for edge in edges])
        if np.abs(rounded - edges).max() < slack:
            return rounded
    return edges


def written(value: Array, digits: int = 12) -> str:
    """A parsed cell, for a reader.

    >>> written(29754.8832427, 6), written(2509.48123, 6)
    ('29,755', '2509.48')
    """
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else BLANK
    if isinstance(value, np.datetime64 | pd.Timestamp):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    if abs(value) < 10_000:
        return f"{value:.{digits}g}"
    return f"{np.round(value, max(0, digits - 6)):,.12g}"
