"""Decides which spellings are one value: `Yes` and `yes ` are, and the codes `a` and `A` are not.

Stored models hold levels as `key` gave them, so its results must not change.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.api.tables.dtypes import typed
from outsample.data.parsing.cells import Text, as_text, distinct, holds, is_text, without

LONGEST_LEVEL = 200  # characters that tell one category from another
WORD = re.compile(r"(?<!\S)(?:[^\W\d_]{3}\D*|no|on|ok|s[ií]|ja)\.?(?!\S)", re.I)
INNER_CAPITAL = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]")
TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
WHOLE = re.compile(r"-?\d+\.0")


def tidied(word: str) -> str:
    """Without the differences that no one can see."""
    word = word if word.isascii() else unicodedata.normalize("NFC", word)
    return " ".join(word.rstrip("\0").split())


def key(word: str, folded: bool) -> str:
    """The one spelling under which a category is learned and looked up."""
    word = tidied(word)
    if word.endswith(".0") and WHOLE.fullmatch(word):
        return word[:-2]
    if folded and WORD.search(word) and not INNER_CAPITAL.search(word):
        word = word if word.isascii() else unicodedata.normalize("NFKC", word).translate(TYPESET)
        return word.casefold().removesuffix(".")
    return word


def case_matters(words: Iterable[str]) -> bool:
    """Whether two codes, such as `aB` and `Ab`, differ in nothing else."""
    codes = {tidied(word) for word in words}
    codes = {code for code in codes if len(code) > 1 and not WORD.search(code)} | {
        code for code in codes if INNER_CAPITAL.search(code)
    }
    return len({code.casefold() for code in codes}) < len(codes)


def levels_of(values: pd.Series) -> tuple[list[str], Array]:
    """The different values as text, and each row's position among them, or -1."""
    values = typed(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, levels = values.array.codes, values.dtype.categories
        if len(levels) > len(codes):
            used, codes = np.unique(np.append(codes, -1), return_inverse=True)
            codes, levels = codes[:-1] - 1, levels[used[1:]]
        words = levels.tolist()
        plain = isinstance(levels.dtype, pd.StringDtype)
        return words if plain else as_text(pd.Series(levels)).to_pylist(), codes
    if values.dtype.kind == "f":
        return levels_of(values.astype(float).astype("category"))
    if len(values) == 1 and isinstance(word := values.array[0], str):
        return [word], np.zeros(1, np.int8)
    found, codes = distinct(as_text(values))
    return found.to_pylist(), codes


def usual_spellings(values: pd.Series, groups: Array) -> list[str]:
    """For each of the `groups` from 0, the text that most of its rows hold. -1 is no group.

    >>> usual_spellings(pd.Series(["RAIN", "Rain ", "Sun", "Rain "]), np.array([0, 0, 1, 0]))
    ['Rain', 'Sun']
    """
    words, codes = levels_of(values)
    kept = (codes >= 0) & (groups >= 0)
    group_of = np.full(len(words), -1)
    group_of[codes[kept]] = groups[kept]
    commonest = np.argsort(-np.bincount(codes[kept], minlength=len(words)), kind="stable")
    usual = {group_of[code]: words[code] for code in commonest[::-1]}
    return [tidied(usual.get(group, "")) for group in range(int(groups.max(initial=-1)) + 1)]


def recoded(words: list[str], codes: Array, spell: Callable[[str], str]) -> pd.Categorical:
    """Each row's word as `spell` gives it. An empty one is missing."""
    spelled = [spell(word or "") for word in words]
    levels = tuple(sorted(set(spelled) - {""}))
    position = {level: number for number, level in enumerate(levels)}
    kind = np.min_scalar_type(-len(levels) - 2)
    table = np.array([*(position.get(word, -1) for word in spelled), -1], kind)
    if codes.itemsize == table.itemsize == 1:  # ten times quicker than indexing
        new = np.frombuffer(bytearray(codes).translate(table.tobytes().ljust(256, b"\xff")), kind)
    else:
        new = table.take(codes)
    dtype = _dtype(levels) if len(levels) < 2 else _dtype.__wrapped__(levels)
    return pd.Categorical.from_codes(new, dtype=dtype, validate=False)


@lru_cache(4096)  # making one takes longer than all else in parsing a single row
def _dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def text_levels(values: pd.Series) -> tuple[Text, Array]:
    """As `levels_of`, for when the values may be very many."""
    if is_text(values):
        return distinct(as_text(values))
    words, codes = levels_of(values)
    return as_text(pd.Series(words, dtype="str")), codes


def passages(found: Text, codes: Array, missing: Iterable[str]) -> pd.Categorical:
    """Free text, trimmed, and with the quotes and dashes of a keyboard."""
    for typeset, typed_as in TYPESET.items() if holds(found, b"\xe2") else ():
        found = pc.replace_substring(found, chr(typeset), chr(typed_as))
    found = without(found, ["", *missing])
    # In the order of their first rows, which is the same however the column was stored.
    order = pd.unique(codes[codes >= 0])
    words, merged = distinct(found.take(order))
    new = np.full(len(found) + 1, -1, np.int32)
    new[order] = merged
    return pd.Categorical.from_codes(new[codes], pd.Index(words.to_pandas()), validate=False)


def is_prose(words: Text, rows: int) -> bool:
    """Whether these different values read as free text, and not as a set of labels."""
    some = words.slice(0, 1000).to_pylist()
    if len(words) <= min(100, rows / 2):
        return False
    # Chinese, Japanese and Thai put no spaces between words.
    gaps = np.mean(
        [len(w.split()) - 1 + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", w)) / 3 for w in some]
    )
    return bool(gaps >= (0.5 if len(words) > 0.9 * rows else 2))
