"""Decides which spellings are one value: `Yes` and `yes ` are, and the codes `a` and `A` are not.

Stored models hold levels as `key` gave them, so its results must not change.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from outsample.api.arrays import Array
from outsample.table.cells import Text, as_text, distinct, typed, without

LONGEST_LEVEL = 200  # characters that tell one category from another
WORD = re.compile(r"(?<!\S)(?:[^\W\d_]{3}\D*|no|on|ok|s[ií]|ja)(?!\S)", re.I)
INNER_CAPITAL = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]")
WHOLE = re.compile(r"-?\d+\.0")


def tidied(word: str) -> str:
    """Without the differences that no one can see."""
    return " ".join((word if word.isascii() else unicodedata.normalize("NFC", word)).split())


def key(word: str, folded: bool) -> str:
    """The one spelling under which a category is learned and looked up."""
    word = tidied(word)
    if word.endswith(".0") and WHOLE.fullmatch(word):
        return word[:-2]
    if folded and WORD.search(word) and not INNER_CAPITAL.search(word):
        return unicodedata.normalize("NFKC", word).casefold()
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


def recoded(words: list[str], codes: Array, spell: Callable[[str], str]) -> pd.Categorical:
    """Each row's word as `spell` gives it. An empty one is missing."""
    spelled = [spell(word or "") for word in words]
    levels = tuple(sorted(set(spelled) - {""}))
    position = {level: number for number, level in enumerate(levels)}
    kind = np.min_scalar_type(-len(levels) - 2)
    new = np.array([*(position.get(word, -1) for word in spelled), -1], kind).take(codes)
    dtype = _dtype(levels) if len(levels) < 2 else _dtype.__wrapped__(levels)
    return pd.Categorical.from_codes(new, dtype=dtype, validate=False)


@lru_cache(4096)  # making one takes longer than all else in parsing a single row
def _dtype(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def passages(text: Text, missing: Iterable[str]) -> pd.Categorical:
    """Free text, which is only trimmed."""
    words, codes = distinct(without(text, ["", *missing]))
    return pd.Categorical.from_codes(codes, pd.Index(words.to_pandas()), validate=False)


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
