"""Counts the classes of a table that is sampled, and weighs the rows of those kept more often."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.stages.load.sampling.keys import hashes_of_cells

MOST_CLASSES = 1000
RESERVED = 5  # one part in so many of the sample is shared evenly among the classes
BLANK = -1


class ClassCounts:
    """A target's values, which may be classes. Past `MOST_CLASSES` it gives up counting."""

    def __init__(self, missing: Sequence[str]) -> None:
        self.labels: list[object] = []
        self.counts = np.zeros(MOST_CLASSES, np.int64)
        self.too_many = False
        self.hashes = np.zeros(0, np.uint64)
        self._missing = hashes_of_cells(pd.Series(missing, dtype="str"))

    def codes(self, target: pd.Series) -> Array:
        """Count a batch, and give each row's position in `labels`, or `BLANK`."""
        if target.dtype == object:  # lists, which the hash takes for blanks
            self.too_many = True
            return np.where(target.isna(), BLANK, 0)
        hashes = hashes_of_cells(target)
        hashes[np.isin(hashes, self._missing)] = 0
        if not self.too_many:
            new = np.flatnonzero((pd.Index(self.hashes).get_indexer(hashes) < 0) & (hashes != 0))
            found, first = np.unique(hashes[new], return_index=True)
            self.too_many = len(self.labels) + len(found) > MOST_CLASSES
        if self.too_many:
            return np.where(hashes == 0, BLANK, 0)
        self.hashes = np.append(self.hashes, found)
        self.labels += target.iloc[new[first]].tolist()
        codes = pd.Index(self.hashes).get_indexer(hashes)
        self.counts += np.bincount(codes[codes != BLANK], minlength=MOST_CLASSES)
        return codes

    def quota(self, most: int) -> int:
        """How many rows of each class a sample of `most` rows should have at least."""
        return 0 if self.too_many else most // (RESERVED * max(1, len(self.labels)))

    def weights(self, codes: Array, chances: Array, rare: Array) -> Array:
        """One over each row's chance of being kept, and then post-stratified.

        So each `rare` class has exactly the share of the weight that it has of the table's rows.
        The largest weight is 1.
        """
        answered, weights = codes != BLANK, np.ones(len(codes))
        pool_of_class = np.where(rare, np.arange(MOST_CLASSES), MOST_CLASSES)
        pools, inverse = pool_of_class[codes[answered]], 1 / chances[answered]
        scaled = inverse * np.bincount(pool_of_class, self.counts)[pools]
        scaled /= np.bincount(pools, inverse)[pools]
        weights[answered] = scaled / scaled.max()
        return weights


class GroupStrata:
    """Each group's stratum: the rarest class in it. Made from a first reading of the table."""

    def __init__(self, marks: Array, classes: ClassCounts, thresholds: Array) -> None:
        """`thresholds` are 0 but for the rare classes. `marks` has every row below its own."""
        marks = marks[marks["key"] < np.append(thresholds, 0.0)[marks["class"]]]
        # The highest threshold first, since below it the class's groups are all known.
        codes = marks["class"]
        marks = marks[
            np.lexsort([classes.hashes[codes], classes.counts[codes], -thresholds[codes]])
        ]
        keys, first = np.unique(marks["key"], return_index=True)
        self._keys, self._strata = pd.Index(keys), np.append(marks["class"][first], -1)

    def of(self, keys: Array) -> Array:
        """-1 for a group with no rare class."""
        return self._strata[self._keys.get_indexer(keys)]
