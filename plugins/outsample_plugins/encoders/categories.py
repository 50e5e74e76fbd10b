"""Encodes categories."""

from collections.abc import Mapping
from typing import ClassVar
from zlib import crc32

import numpy as np
import pandas as pd

from outsample.api import Array, Arrays, Encoder, Features

MOST_INDICATORS = 100  # for one column, in a dense representation
INDICATORS_IN_ALL = 1000
MANY_LEVELS = 250  # with more, those that one row has are too many to count as missing
USUAL = 0.1  # the share of rows from which the commonest level is a typical one


class Categories(Encoder):
    """Categories: a code each, or an indicator each. An unseen one counts as missing."""

    name = "categories"
    column_kind = "category"
    representations = (*Encoder.representations, "all_codes", "category_codes")
    formerly: ClassVar = {"impute": False}

    impute: bool = True
    """Where training had nothing to count as missing, take a missing value for the usual one."""

    def fit(self, columns: pd.DataFrame) -> Arrays:
        state = {}
        for position, name in enumerate(columns):
            counts = columns[name].value_counts()
            # A level seen once teaches nothing, and would copy a row's own text into the model.
            kept = counts > (len(columns) >= 30)
            state[f"rare{position}"] = _hashes(counts.index[~kept & (counts > 0)].tolist())
            counts = counts[kept]
            usual = counts.sum() == len(columns) and counts.max() >= USUAL * len(columns)
            state[f"missing{position}"] = np.array(0 if usual else -1)
            levels = np.array(counts.index.tolist(), dtype=str)
            order = np.argsort(levels)
            commonest_first = np.argsort(-counts.to_numpy()[order], kind="stable")
            state[f"levels{position}"] = levels[order]
            state[f"codes{position}"] = np.argsort(commonest_first)
        return state

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        codes = np.stack(
            [_codes(state, position, columns[name].array) for position, name in enumerate(columns)],
            axis=1,
        )
        levels = np.array([len(state[f"codes{position}"]) for position in range(codes.shape[1])])
        for position, name in enumerate(columns if representation.endswith("_codes") else ()):
            rare = state.get(f"rare{position}", np.zeros(0, np.uint32))
            if levels[position] + len(rare) > MANY_LEVELS:
                lacking = np.flatnonzero(codes[:, position] < 0)
                places = _rare_codes(rare, columns[name].array[lacking])
                codes[lacking, position] = np.where(places < 0, -1, levels[position] + places)
                levels[position] += len(rare) + 1
        if self.impute and codes.min(initial=0) < 0:
            stand_ins = [state[f"missing{position}"] for position in range(codes.shape[1])]
            codes = np.where(codes < 0, stand_ins, codes)
        if representation == "category_codes":
            levels = np.maximum(levels, 1)  # by which a class tells them from numbers beside them
        if representation.endswith("codes"):
            return Features(np.where(codes < 0, np.nan, codes).astype(np.float32), levels)
        most = max(2, min(MOST_INDICATORS, INDICATORS_IN_ALL // len(levels)))
        sparse = representation == "wide" and levels.max() > most
        widths = np.maximum(levels if sparse else np.minimum(levels, most), 1)
        rows, which = np.nonzero((codes >= 0) & (codes < widths))
        places = rows, (np.cumsum(widths) - widths)[which] + codes[rows, which]
        shape = len(codes), widths.sum()
        if sparse:
            from scipy.sparse import csr_array

            narrow = tuple(each.astype(np.int32) for each in places)  # SciPy keeps their type
            return Features(csr_array((np.ones(len(rows), np.float32), narrow), shape))
        indicators = np.zeros(shape, np.float32)
        indicators[places] = 1
        return Features(indicators)

    def unseen(self, state: Arrays, columns: Mapping[str, Array]) -> dict[str, int]:
        counts = {}
        for position, (name, values) in enumerate(columns.items()):
            if (unknown := (_codes(state, position, values) < 0) & (values.codes >= 0)).any():
                which, rows = np.unique(values.codes[unknown], return_counts=True)
                hashes = _hashes(values.categories[which].tolist())
                counts[name] = int(rows[~np.isin(hashes, state.get(f"rare{position}", ()))].sum())
        return counts


def _hashes(words: list[str]) -> Array:
    return np.array([crc32(word.encode(errors="replace")) for word in words], np.uint32)


def _codes(state: Arrays, position: int, values: pd.Categorical) -> Array:
    """Each value's rank by frequency; -1 if it is missing or unseen."""
    levels, codes = state[f"levels{position}"], state[f"codes{position}"]
    if not len(levels):
        return np.full(len(values), -1)
    if len(values.categories) > len(values):
        values = values.remove_unused_categories()
    words = np.array(values.categories.tolist(), dtype=str)
    nearest = np.minimum(np.searchsorted(levels, words), len(levels) - 1)
    return np.append(np.where(levels[nearest] == words, codes[nearest], -1), -1)[values.codes]


def _rare_codes(rare: Array, values: pd.Categorical) -> Array:
    """Each value's place among the hashes of the rare levels; one more if unseen; -1 if missing."""
    values = values.remove_unused_categories()
    rare, hashes = np.sort(rare), _hashes(values.categories.tolist())
    places = np.searchsorted(rare, hashes)
    known = np.append(rare, -1)[places] == hashes
    return np.append(np.where(known, places, len(rare)), -1)[values.codes]
