"""Hashes of rows that stay the same however a table is saved, ordered or extended.

They decide which rows are sealed for the test, and so must not change between releases. A cell
hashes by its value alone, and not by what its column was taken for, which more rows can change.
"""

import re
import unicodedata

import numpy as np
import pandas as pd
import xxhash

from outsample.api import Array
from outsample.table.cells import MARKERS
from outsample.table.names import signature
from outsample.table.words import key, levels_of

NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?", re.A)
TRUTHS = {"true": "1", "false": "0"}
BLOCK = 16_384  # rows hashed at a time, which stay in the processor's cache
SINGLE_BELOW = 1e5  # larger values may differ only in digits that single precision lacks


def row_hashes(inputs: pd.DataFrame) -> Array:
    """One for each row of parsed inputs. A missing value adds nothing, like an absent column."""
    total = np.zeros(len(inputs), np.uint64)
    for name in inputs:
        values = inputs[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            cells = np.append(_words(values.dtype.categories.tolist()), np.uint64(0))
            cells = cells[values.array.codes]
        elif values.dtype == object:
            cells = digests(values)
        elif values.dtype.kind == "M":
            moments = values.to_numpy("datetime64[us]")
            cells = np.round((moments - np.datetime64(0, "s")) / np.timedelta64(1, "ms"))
        else:
            cells = values.to_numpy(np.float64)
        salt = np.uint64(_hash(signature(name)))
        for first in range(0, len(cells), BLOCK):
            block = cells[first : first + BLOCK]
            block = _numbers(block) if block.dtype == np.float64 else block
            total[first : first + BLOCK] += np.where(block == 0, 0, _mixed(block ^ salt))
    return total


def digests(items: pd.Series) -> Array:
    """Of pictures or arrays, by their contents."""
    return np.array([item.digest if item else 0 for item in items], np.uint64)


def name_hashes(names: pd.Series) -> Array:
    """One for each id or group. 12, 12.0 and "12" are one name; "a" and "A" are two."""
    words, codes = levels_of(names)
    return np.array([*(_hash(key(word, False)) for word in words), _hash("")], np.uint64)[codes]


def _words(words: list[str]) -> Array:
    plain = [unicodedata.normalize("NFKC", word).casefold() for word in words]
    plain = [TRUTHS.get(word, word) for word in plain]
    # Codes such as "a" and "A" are different values.
    spelled = (key(word, True) for word in words)
    hashes = [
        0 if low in MARKERS else _hash(word) for low, word in zip(plain, spelled, strict=True)
    ]
    numbers = np.array([word if NUMBER.fullmatch(word) else np.nan for word in plain], np.float64)
    return np.where(np.isnan(numbers), np.array(hashes, np.uint64), _numbers(numbers))


def _numbers(values: Array) -> Array:
    """Rounded to the digits that survive a spreadsheet or a single-precision column."""
    with np.errstate(over="ignore"):  # the largest floats round up to infinity
        rounded = values.astype(np.float32).astype(np.float64)
        large = np.flatnonzero(np.abs(values) >= SINGLE_BELOW)
        fraction, power = np.frexp(values[large])
        rounded[large] = np.ldexp(np.round(fraction * 2.0**42), power - 42)
    rounded += 0.0  # -0.0 is 0.0
    return np.where(np.isnan(values), 0, _mixed(rounded.view(np.uint64) + np.uint64(1)))


def _mixed(bits: Array) -> Array:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _hash(word: str) -> int:
    return xxhash.xxh3_64_intdigest(word.encode())
