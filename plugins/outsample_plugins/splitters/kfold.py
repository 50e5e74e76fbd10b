"""Stratified folds that keep a group, and the copies of a row, on one side."""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from outsample.api import Array, InputError, SplitRows, Splitter

FOLDS = 5
ENOUGH_HELD_OUT = 5000  # to rank and weigh trials; the folds that would add more are not run
LARGE_ROWS = 100_000  # above this, a refit would not pay
MOST_HELD_OUT = 25_000
COSTLY_ROWS = 500  # above this, a costly class gets one fold
TENTH = 10  # folds, where one fold's model ships and should give up fewer rows
FEWEST_ALONE = 2000  # held-out rows, for one fold to do: its own early stopping hardly flatters it
FITS_FOR_A_FOLD = 4  # that the budget must pay for, one after another
FITS_TO_REFIT, FITS_TO_REFIT_MANY = 4, 12  # up to LARGE_ROWS, and up to twice as many
HURRIED_ROWS = 10_000  # with fewer, the held-out rows are always worth a refit
HURRIED_HELD_OUT = 10_000


class Budgeted(Splitter):
    formerly: ClassVar = {"by_budget": False}
    added_in: ClassVar = {"by_budget": "0.6"}

    by_budget: bool = True
    """Spend less on validation where the budget pays for few fits."""

    def fits(self, rows: SplitRows) -> float:
        """About how many boosters the budget pays for in turn, as measured on the benchmark.

        It reads no clock and counts no cores, since a run must get the same folds on any machine.
        """
        if not self.by_budget or rows.seconds is None or rows.costly_rows:
            return math.inf
        outputs = max(1, len(rows.truth.labels) - 1)
        cells = len(rows) * (min(rows.width, 300) + 10) * math.sqrt(outputs)
        return max(rows.seconds - 0.7, 0) / (0.1 + 1.2e-6 * cells)


class KFold(Budgeted):
    """Stratified folds. The default, unless the rows are many or in time order."""

    name = "kfold"

    n_splits: int | None = Field(default=None, ge=2)
    """By default there are five, of which only as many run as hold out about 5,000 rows."""

    def suits(self, rows: SplitRows) -> bool:
        return True

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        fold = _dealt(rows, self.n_splits or max(FOLDS, len(rows) // MOST_HELD_OUT))
        count = int(fold.max()) + 1
        in_each = (_informative(rows) + 1) / count
        fewest = 1 if self.fits(rows) < math.inf and in_each >= FEWEST_ALONE else 2
        wanted = min(math.ceil(ENOUGH_HELD_OUT / in_each), self.fits(rows) / FITS_FOR_A_FOLD)
        enough = self.n_splits or max(fewest, round(wanted))
        for each in range(min(count, enough)):
            yield np.flatnonzero(fold != each), np.flatnonzero(fold == each)


class Holdout(Budgeted):
    """One stratified fold, whose model ships. The default for many rows, or a costly class."""

    name = "holdout"
    refit = False

    def suits(self, rows: SplitRows) -> bool:
        if (fits := self.fits(rows)) == math.inf:
            return len(rows) > (COSTLY_ROWS if rows.costly_rows else LARGE_ROWS)
        needed = FITS_TO_REFIT if len(rows) <= LARGE_ROWS else FITS_TO_REFIT_MANY
        hurried = fits < needed and _informative(rows) >= HURRIED_ROWS
        return hurried or len(rows) > 2 * LARGE_ROWS

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        fewest, most = (TENTH, rows.costly_rows) if rows.costly_rows else (FOLDS, MOST_HELD_OUT)
        folds = max(fewest, len(rows) // most)
        if self.fits(rows) < math.inf and len(rows) >= HURRIED_ROWS:
            folds = max(folds, TENTH, _informative(rows) // HURRIED_HELD_OUT)
        fold = _dealt(rows, folds)
        yield np.flatnonzero(fold != 0), np.flatnonzero(fold == 0)


def _informative(rows: SplitRows) -> int:
    """How many rows tell trials apart. Where one class dominates, it is the other rows that do."""
    units = 1 + int(np.count_nonzero(np.diff(np.sort(rows.units))))  # np.unique is 30 times slower
    if not rows.truth.labels:
        return units
    return min(units, int(10 * (len(rows) - rows.truth.values.sum(axis=0).max())))


def _dealt(rows: SplitRows, folds: int) -> Array:
    """Each row's fold. The units are sorted by stratum, and dealt in turn."""
    distinct, first, unit_of_row = np.unique(rows.units, return_index=True, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("Validation needs at least 2 distinct rows or groups, and has 1 sample.")
    fold_of_unit = np.empty(len(distinct), np.int64)
    fold_of_unit[np.argsort(rows.strata[first], kind="stable")] = np.arange(len(distinct)) % folds
    return fold_of_unit[unit_of_row]
