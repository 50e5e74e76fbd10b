"""Each row's key: a seeded number from 0 to 1. A sample is the rows with the smallest keys.

Stored runs draw their sample again by these keys, so they must not change between releases. They
are of the cells as read, since what a column means is not known until the sample is. A cell hashes
by its value, whichever type its batch gave it.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.api import Array
from outsample.data.identity import mixed_bits
from outsample.data.parsing.cells import Text, as_text, distinct, matches
from outsample.data.parsing.dates import in_utc
from outsample.data.parsing.names import signature

NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
EXACT = 2.0**53  # from here, whole numbers differ in digits that a float lacks
COUNTED = 2**20  # different rows whose copies are all counted


def keys_of(hashes: Array, seed: int, stream: int) -> Array:
    """Each `stream` is independent of the others, and of the hash that seals the test rows."""
    salt = mixed_bits(np.array([(stream + 1) << 32 | seed], np.uint64))
    return (mixed_bits(mixed_bits(hashes) ^ salt) >> np.uint64(11)) / EXACT


def hashes_of_rows(frame: pd.DataFrame, names: Iterable[str]) -> Array:
    """A missing value adds nothing, like an absent column. Nor does a list."""
    total = np.zeros(len(frame), np.uint64)
    for name in names:
        cells = hashes_of_cells(frame[name])
        salt = pd.util.hash_array(np.array([signature(name)], object), categorize=False)
        total += mixed_bits(cells ^ salt) * (cells != 0)
    return total


def hashes_of_cells(values: pd.Series, loosely: bool = False) -> Array:
    """Of `typed` values, with 0 for a missing one. 12, 12.0 and "012" are one value.

    `loosely`, so are all the spellings that may later be read as one category.
    """
    if values.dtype == object:
        return np.zeros(len(values), np.uint64)
    if values.dtype.kind == "M":
        moments = in_utc(values)
        return (moments.view(np.uint64) * np.uint64(2) + np.uint64(1)) * ~np.isnat(moments)
    if values.dtype.kind in "fiub":
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        if values.dtype.kind == "f" or not (np.abs(numbers) >= EXACT).any():
            return _of_numbers(numbers)
    text = as_text(values)
    if (plain := _plain_numbers(text)) is not None:
        return _of_numbers(plain)
    words, codes = distinct(text)
    return np.append(_of_words(words, loosely), np.uint64(0))[codes]


def _plain_numbers(text: Text) -> Array | None:
    """The quick way, where `_of_words` would take every cell for a number."""
    try:
        text.slice(0, 100).cast(pa.float64())  # a cast that fails still visits every row
        numbers = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return numbers if np.sum(np.abs(numbers) < EXACT) == len(text) - text.null_count else None


def _of_numbers(numbers: Array) -> Array:
    return ((numbers + 0.0).view(np.uint64) + np.uint64(1)) * ~np.isnan(numbers)  # -0.0 is 0.0


def _of_words(words: Text, loosely: bool) -> Array:
    words = pc.utf8_trim_whitespace(words)
    numbers, spelled = np.full(len(words), np.nan), matches(words, NUMBER)
    numbers[spelled] = pc.utf8_ltrim(words.filter(spelled), "+").cast(pa.float64()).to_numpy()
    hashes, worded = _of_numbers(numbers), ~(np.abs(numbers) < EXACT)
    words = words.filter(worded)
    if loosely:
        words = pc.utf8_lower(pc.utf8_upper(pc.utf8_normalize(words, "NFKC")))
        words = pc.replace_substring_regex(words, r"[\s\pZ\pP]+", "")
    cells = words.to_numpy(zero_copy_only=False)
    hashes[worded] = pd.util.hash_array(cells, categorize=False) * (cells != "")
    return hashes


class CopyCounter:
    """Numbers the copies of a row as they come, so that each is a draw of its own.

    Otherwise a table of a few discrete inputs would keep some combinations whole and lose the rest.
    A row with no copy is always number 0. To bound memory, past `COUNTED` different rows only those
    that repeat within a batch are remembered, and copies of the others may share a number.
    """

    def __init__(self) -> None:
        self._hashes, self._counts = np.zeros(0, np.uint64), np.zeros(0, np.int64)

    def numbers(self, hashes: Array) -> Array:
        order = np.argsort(hashes)
        ordered = hashes[order]
        starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
        if len(starts) < len(hashes):  # five times slower, so only where it matters
            order = np.argsort(hashes, kind="stable")
        counts = np.diff(starts, append=len(hashes))
        earlier = self._counted(ordered[starts], counts)
        numbers = np.empty(len(hashes), np.uint64)
        numbers[order] = np.arange(len(hashes)) + np.repeat(earlier - starts, counts)
        return numbers

    def _counted(self, hashes: Array, counts: Array) -> Array:
        """Add the `counts` of these sorted hashes, and give what they were before."""
        at: Array = np.searchsorted(self._hashes, hashes)
        known = at < len(self._hashes)
        known[known] = self._hashes[at[known]] == hashes[known]
        earlier = np.zeros(len(hashes), np.int64)
        earlier[known] = self._counts[at[known]]
        self._counts[at[known]] += counts[known]
        if (new := ~known & ((counts > 1) | (len(self._hashes) < COUNTED))).any():
            self._hashes = np.insert(self._hashes, at[new], hashes[new])
            self._counts = np.insert(self._counts, at[new], counts[new])
        if len(self._hashes) > 2 * COUNTED:
            commonest = np.sort(np.argsort(self._counts, kind="stable")[-COUNTED:])
            self._hashes, self._counts = self._hashes[commonest], self._counts[commonest]
        return earlier
