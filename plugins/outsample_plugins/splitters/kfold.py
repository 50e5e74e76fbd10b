"""Stratified folds that keep a group, and the copies of a row, on one side."""

import math
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from outsample.api import Array, InputError, SplitRows, Splitter

FOLDS = 5
ENOUGH_HELD_OUT = 5000  # to rank and weigh trials; the folds that would add more are not run
LARGE_ROWS = 100_000  # above this, a refit would not pay
MOST_HELD_OUT = 25_000
COSTLY_ROWS = 500  # above this, a costly class gets one fold
COSTLY_FOLDS = 10  # that fold's model ships, so it gives up fewer rows


class KFold(Splitter):
    """Stratified folds. The default, unless the rows are many or in time order."""

    name = "kfold"

    n_splits: int | None = Field(default=None, ge=2)
    """By default there are five, of which only as many run as hold out about 5,000 rows."""

    def suits(self, rows: SplitRows) -> bool:
        return True

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        fold = _dealt(rows, self.n_splits or max(FOLDS, len(rows) // MOST_HELD_OUT))
        count, informative = int(fold.max()) + 1, len(np.unique(rows.units))
        if rows.truth.labels:  # where one class dominates, the other rows tell trials apart
            rare = len(rows) - rows.truth.values.sum(axis=0).max()
            informative = min(informative, 10 * rare)
        enough = self.n_splits or max(2, math.ceil(count * ENOUGH_HELD_OUT / (informative + 1)))
        for each in range(min(count, enough)):
            yield np.flatnonzero(fold != each), np.flatnonzero(fold == each)


class Holdout(Splitter):
    """One stratified fold, whose model ships. The default for many rows, or a costly class."""

    name = "holdout"
    refit = False

    def suits(self, rows: SplitRows) -> bool:
        return len(rows) > (COSTLY_ROWS if rows.costly_rows else LARGE_ROWS)

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        fewest = COSTLY_FOLDS if rows.costly_rows else FOLDS
        fold = _dealt(rows, max(fewest, len(rows) // (rows.costly_rows or MOST_HELD_OUT)))
        yield np.flatnonzero(fold != 0), np.flatnonzero(fold == 0)


def _dealt(rows: SplitRows, folds: int) -> Array:
    """Each row's fold. The units are sorted by stratum, and dealt in turn."""
    distinct, first, unit_of_row = np.unique(rows.units, return_index=True, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("Validation needs at least 2 distinct rows or groups, and has 1 sample.")
    fold_of_unit = np.empty(len(distinct), np.int64)
    fold_of_unit[np.argsort(rows.strata[first], kind="stable")] = np.arange(len(distinct)) % folds
    return fold_of_unit[unit_of_row]
