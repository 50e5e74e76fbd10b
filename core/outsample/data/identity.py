"""A row's identity: a hash that stays the same however a table is saved, ordered or extended.

It decides which rows are sealed for the test, and which a champion has seen, and so must not change
between releases. It is of the row as it was given: never of the target or a derived input, and
never by what a column was taken for, which more rows can change. A cell hashes by its value alone.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
import xxhash
from pydantic import BaseModel, ConfigDict

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.api.tables.frames import each_column
from outsample.api.tables.markers import MARKERS
from outsample.data.parsing.cells import Text, as_text, matches
from outsample.data.parsing.column import Column
from outsample.data.parsing.names import names_a_counter, names_an_id, signature
from outsample.data.parsing.words import key, levels_of, text_levels, tidied

NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?", re.A)
CODE = r"[-\w]*(?:[A-Za-z][-\w]*\d|\d[-\w]*[A-Za-z])[-\w]*"
DIGEST = re.compile(r"(?!\d+$)(?:[0-9a-f]{16,}|[0-9a-f]{8}-[-0-9a-f]{27})", re.I)
TRUTHS = {"true": "1", "false": "0"}
BLOCK = 16_384  # rows hashed at a time, which stay in the processor's cache
SINGLE_BELOW = 1e5  # larger values may differ only in digits that single precision lacks
NATURAL_COPIES = 0.05  # chance copies of a row, above which copies are separate draws
COARSE = 50  # columns in which so few rows repeat by nature cannot tell rows apart


Cells: TypeAlias = Sequence[tuple[str, pd.Series]]
"""Values under the names of the table's columns. A column that is read in two parts comes twice."""


class Identity(BaseModel):
    """By which columns of a table its rows are told apart."""

    model_config = ConfigDict(frozen=True)

    id: str | None = None
    columns: tuple[str, ...]
    """Beside an id, only the series and the time."""

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.id]), *self.columns]

    @staticmethod
    def chosen(
        table: pd.DataFrame, parsed: Cells, keys: Sequence[str], others: Sequence[str]
    ) -> "Identity":
        """For a table with no --id. Its `keys` always count: the group, the series and the time.

        Of the `others`, an id is left out by its name or its form alone, since an export may give
        its rows new ones; unless the rest are too coarse to tell rows apart.
        """
        plain = [name for name in others if not _is_id(name, table)]
        identity = Identity(columns=(*keys, *plain))
        if len(plain) < len(others) and repeats_by_nature(identity.cells(table, parsed), COARSE):
            return Identity(columns=(*keys, *others))
        return identity

    def cells(self, table: pd.DataFrame, parsed: Cells) -> Cells:
        """Its columns: as `parsed` where they were, and otherwise as text. Lists do not count."""
        wanted, have = set(self.columns), {name for name, _ in parsed}
        rest = [(name, typed(table[name])) for name in self.columns if name not in have]
        return [
            *((name, values) for name, values in parsed if name in wanted),
            *(
                (name, as_text(values).to_pandas())
                for name, values in rest
                if values.dtype != object
            ),
        ]

    def of(self, table: pd.DataFrame, parsed: Cells) -> Array:
        """A hash for each row. Where rows repeat by nature, each copy has its own."""
        hashes = row_hashes(cells := self.cells(table, parsed), len(table))
        if self.id is not None:
            return hashes + name_hashes(table[self.id])
        if repeats_by_nature(cells, len(table)):
            return hashes + pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)
        return hashes


def _is_id(name: str, table: pd.DataFrame) -> bool:
    if names_an_id(name) or names_a_counter(name):
        return True
    if table[name].dtype.kind != "O":
        return False
    some = table[name].head(20).dropna().tolist()
    return bool(some) and all(isinstance(cell, str) and DIGEST.fullmatch(cell) for cell in some)


def cells_of(columns: Sequence[Column], inputs: pd.DataFrame) -> Cells:
    return [(column.read_from, inputs[column.name]) for column in columns]


def copies(cells: Cells, rows: int) -> Array | None:
    """A hash that rows share if they agree in these cells; None if chance would make them."""
    return None if repeats_by_nature(cells, rows) else row_hashes(cells, rows)


def repeats_by_nature(cells: Cells, rows: int) -> bool:
    """Whether unrelated rows are often equal, in a table of so many `rows` like these."""
    alike = float(rows)
    for _, values in cells:
        if values.dtype == object:  # items are equal only as copies
            return False
        counts = _repeats(values)
        alike *= counts @ (counts - 1) / max(1, len(values) * (len(values) - 1))
        if alike < NATURAL_COPIES:
            return False
    return True


def _repeats(values: pd.Series) -> Array:
    """How often each value occurs. One that occurs once may be left out."""
    if values.dtype != np.float64:
        return values.value_counts(dropna=False, sort=False).to_numpy(np.float64)
    # Measurements nearly all differ, and a hash table of them takes six times their memory.
    ordered = np.sort(values.to_numpy())
    again = np.unique(ordered[1:][ordered[1:] == ordered[:-1]], return_counts=True)[1]
    return np.append(again + 1.0, np.count_nonzero(np.isnan(ordered)))


def row_hashes(cells: Cells, rows: int) -> Array:
    """One for each row. A missing value adds nothing, like an absent column."""
    total, numbers = np.zeros(rows, np.uint64), list[tuple[Array, np.uint64]]()

    def add(columns: Sequence[tuple[Array, np.uint64]], first: int) -> None:
        for column, salt in columns:
            block = column[first : first + BLOCK]
            block = _numbers(np.ascontiguousarray(block)) if block.dtype == np.float64 else block
            total[first : first + BLOCK] += mixed_bits(block ^ salt) * (block != 0)

    for name, values in cells:
        salted = _hashable(values), np.uint64(_hash(signature(name)))
        if values.dtype == np.float64:  # no copy, so it can wait for the others
            numbers.append(salted)
        else:
            for first in range(0, rows, BLOCK):
                add([salted], first)
    # A block of all of them at a time, since they may be columns of one array in the order of rows.
    each_column(partial(add, numbers), range(0, rows, BLOCK), rows)
    return total


def _hashable(values: pd.Series) -> Array:
    """A column as floats, or else as the hashes of its cells."""
    if isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        words, codes = text_levels(values)
        return np.append(_words(words), np.uint64(0))[codes]
    if values.dtype == object:
        return digests(values)
    if values.dtype.kind == "M":
        moments = values.to_numpy("datetime64[us]")
        return np.round((moments - np.datetime64(0, "s")) / np.timedelta64(1, "ms"))
    return values.to_numpy(np.float64)


def digests(items: pd.Series) -> Array:
    """Of items, by their contents."""
    return np.array([item.digest if item else 0 for item in items], np.uint64)


def name_hashes(names: pd.Series) -> Array:
    """One for each id or group. 12, 12.0 and "12" are one name; "a" and "A" are two."""
    words, codes = levels_of(names)
    return np.array([*(_hash(key(word, False)) for word in words), _hash("")], np.uint64)[codes]


def _words(text: Text) -> Array:
    """A column of ids has as many words as rows, so those that have one spelling skip the rest."""
    hashes, codes = np.empty(len(text), np.uint64), matches(text, CODE)
    hashes[codes] = np.fromiter(map(_hash, text.filter(codes).to_pylist()), np.uint64)
    hashes[~codes] = _spelled(list(map(tidied, text.filter(~codes).to_pylist())))
    return hashes


def _spelled(words: list[str]) -> Array:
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
    return np.where(np.isnan(values), 0, mixed_bits(rounded.view(np.uint64) + np.uint64(1)))


def mixed_bits(bits: Array) -> Array:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _hash(word: str) -> int:
    return xxhash.xxh3_64_intdigest(word.encode())
