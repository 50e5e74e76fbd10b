"""Holds the rows with the smallest keys while a table is read: a bottom-k sample, with strata."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.api import Array

SLACK = 1.25  # times the rows that are wanted, held between two prunings


class Reservoir:
    """A row is kept if its key is below the common `threshold`, or below its stratum's own.

    Thresholds only fall, so the rows that remain do not depend on the order in which they came.
    Rows with equal keys and strata stay or go together.
    """

    def __init__(self, most: int, threshold: float, of_strata: Array) -> None:
        self.most, self.threshold = most, threshold
        self.of_strata = np.append(of_strata, 0.0)
        """The last is that of stratum -1, the rows in none."""
        self._frames: list[pd.DataFrame] = []
        self._marks: list[Array] = []
        self._held, self._full = 0, SLACK * most

    def add(self, frame: pd.DataFrame, marks: Array, quota: int) -> None:
        """`marks` has each row's "key" and "stratum". A stratum may reserve `quota` rows."""
        kept = np.flatnonzero(self._wanted(marks))
        if len(kept) or not self._frames:
            self._frames.append(frame.take(kept))
            self._marks.append(marks[kept])
            self._held += len(kept)
        if self._held > self._full:
            self.prune(quota)

    def prune(self, quota: int) -> Array:
        """Lower the thresholds to where they must be by now. Gives the marks of the rows held."""
        keys, strata = (np.concatenate([m[n] for m in self._marks]) for n in ("key", "stratum"))
        self.threshold = min(self.threshold, _cutoff(keys, self.most))
        reserved = keys < self.of_strata[strata]
        for stratum, own in pd.Series(keys[reserved]).groupby(strata[reserved]):
            cutoff = _cutoff(own.to_numpy(), quota)
            self.of_strata[stratum] = min(self.of_strata[stratum], cutoff)
        self._drop_unwanted()
        self._full = self._held + (SLACK - 1) * self.most
        return self._marks[0]

    def rows(self, quota: int, with_strata: bool) -> tuple[pd.DataFrame, Array]:
        """The sample and its marks, in order. Call it last: the reserved rows displace others."""
        marks = self.prune(quota)
        self.of_strata[self.of_strata <= (self.threshold if with_strata else np.inf)] = 0.0
        reserved = marks["key"] < self.of_strata[marks["stratum"]]
        room = self.most - int(reserved.sum())
        self.threshold = min(self.threshold, _cutoff(marks["key"][~reserved], room))
        self._drop_unwanted()
        return self._frames[0], self._marks[0]

    @property
    def frame(self) -> pd.DataFrame:
        """The rows held, after `prune`."""
        return self._frames[0]

    def _wanted(self, marks: Array) -> Array:
        return marks["key"] < np.maximum(self.threshold, self.of_strata[marks["stratum"]])

    def _drop_unwanted(self) -> None:
        for at, marks in enumerate(
            self._marks
        ):  # in place, so that one piece at most is held twice
            if len(kept := np.flatnonzero(self._wanted(marks))) < len(marks):
                self._frames[at], self._marks[at] = self._frames[at].take(kept), marks[kept]
        self._frames, self._marks = [joined(self._frames)], [np.concatenate(self._marks)]
        self._held = len(self._marks[0])


def _cutoff(keys: Array, most: int) -> float:
    """The largest threshold that at most `most` keys are below."""
    return float(np.partition(keys, most)[most]) if len(keys) > most else np.inf


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Their rows in turn. A categorical stays one, though each batch has its own categories."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    whole = pd.concat(frames, ignore_index=True)
    for name, dtype in frames[0].dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and whole[name].dtype != "category":
            whole[name] = whole[name].astype("category")
    return whole
