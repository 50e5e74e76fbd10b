"""The training rows that a model keeps, to explain its answers against."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from outsample.api import Array, as_numbers, draw
from outsample.data.dataset import Rows
from outsample.data.schema import Schema
from outsample.errors import InputError

CANDIDATES = 2000
STANDING_IN, FEWEST_STANDING_IN = 256, 2
BALANCED_COLUMNS = 60
BINS = 8
WORD, COMMON, MOST_CHARACTERS = re.compile(r"[^\W_]+"), 5, 2000
TARGET_BINS = (2, 4, 8, 32)


def background_of(rows: Rows, schema: Schema, probe: pd.DataFrame, count: int) -> pd.DataFrame:
    """Rows that are spread as all are. What could identify one is left out, or made up."""
    weights, random = rows.truth.weights, np.random.default_rng(0)
    if np.ptp(weights):
        drawn = random.choice(len(rows), CANDIDATES, p=weights / weights.sum())
    else:
        drawn = draw(np.arange(len(rows)), max(CANDIDATES, count))
    inputs, truth = rows.inputs.iloc[drawn], rows.truth.take(drawn)
    target = pd.Series(truth.values @ np.arange(1.0, truth.values.shape[1] + 1))
    told = inputs.iloc[:, :BALANCED_COLUMNS].select_dtypes(exclude=object)
    codes = [_bins(values, BINS) for _, values in told.items()]
    chosen = _herded(np.array([*codes, *(_bins(target, bins) for bins in TARGET_BINS)]), count)
    hidden = {name: _common_words(inputs[name], chosen) for name in schema.names("text")}
    inputs = inputs.iloc[chosen].reset_index(drop=True)
    hidden |= {name: np.resize(probe[name].to_numpy(), len(inputs)) for name in schema.plugins}
    for name in schema.names("category"):
        counts = rows.inputs[name].value_counts(sort=False)
        hidden[name] = _only(inputs[name], counts.index[counts > 1])
    return inputs.assign(**hidden)


def standing_in(inputs: pd.DataFrame) -> pd.DataFrame:
    """For a model that keeps none: some of the rows that are to be explained."""
    if len(inputs) < FEWEST_STANDING_IN:
        raise InputError(
            "The model keeps no rows to explain its answers against, and these are too few to "
            f"stand in. Give {FEWEST_STANDING_IN} or more, or typical rows as the --background."
        )
    return shuffled(inputs, STANDING_IN)


def shuffled(inputs: pd.DataFrame, most: int = CANDIDATES) -> pd.DataFrame:
    """Paths begin from the first rows, which must be typical even of a sorted file."""
    order = np.random.default_rng(0).permutation(len(inputs))
    return inputs.iloc[order[:most]].reset_index(drop=True)


def _common_words(texts: pd.Series, chosen: Array) -> pd.Categorical:
    """Of the chosen texts, the words and numbers that several others have too."""
    distinct = (WORD.findall(text[:MOST_CHARACTERS].lower()) for text in texts.dropna().unique())
    counts = Counter(word for words in distinct for word in set(words))

    def common(text: str) -> str:
        words = WORD.findall(text[:MOST_CHARACTERS])
        return " ".join(word for word in words if counts[word.lower()] >= COMMON)

    kept = [common(text) if isinstance(text, str) else None for text in texts.iloc[chosen]]
    return pd.Categorical(pd.array(kept, "str"))


def _only(words: pd.Series, kept: Array) -> pd.Categorical:
    return pd.Categorical(words.astype("str").where(words.isin(kept)))


def _bins(values: pd.Series, count: int) -> Array:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.factorize(values.array.codes)[0]
    numbers = as_numbers(values.to_numpy())
    return np.searchsorted(np.sort(numbers), numbers) * count // len(numbers)


def _herded(codes: Array, count: int) -> Array:
    """Kernel herding: each next row is the one that best mends the shares of the columns' bins.

    So a few rows stand for all as well as a random sample many times their size would.
    """
    codes, rows = codes.astype(np.int16), codes.shape[1]
    typical = sum(np.bincount(column)[column] for column in codes) / rows
    alike, chosen = np.zeros(rows), list[int]()
    for taken in range(min(count, rows)):
        chosen.append(row := int(np.argmax(typical - alike / (taken + 1))))
        alike += (codes == codes[:, row, None]).sum(axis=0, dtype=np.int16)
        alike[row] = np.inf
    return np.array(chosen, np.int64)
