"""The split stage: seals the test rows, and deals the rest into folds."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.data.dataset import Dataset, Fold, ProblemSpec, Rows, Split, TrainingSet
from outsample.data.identity import name_hashes
from outsample.data.time.periods import with_moments
from outsample.errors import InputError, listed
from outsample.spec import Spec
from outsample.stages.split import forward

FOLDS = 5
ENOUGH_HELD_OUT = 5000  # to rank and blend trials; the folds that would add more are not run
LARGE_ROWS = 100_000  # above this one fold runs, and its model ships: a refit would not pay
MOST_HELD_OUT = 25_000
COSTLY_ROWS = 500  # above this, a costly class also means one fold
COSTLY_FOLDS = 10  # that fold's model ships, so it gives up fewer rows


def split(dataset: Dataset, spec: Spec) -> Split:
    """A row's side follows from its time, or its identity and the seed; never from its target."""
    rows = _placed(dataset, spec)
    if "time" in rows.roles:
        sealed = forward.latest(rows, dataset.given_test, spec)
    elif spec.test is not None:
        sealed = np.arange(len(rows)) >= len(rows) - dataset.given_test
    else:
        sealed = rows.roles["unit"].to_numpy() < np.uint64(spec.test_size * 2**64)
    kept, tested = np.flatnonzero(~sealed), np.flatnonzero(sealed)
    if "time" in rows.roles and len(tested):
        kept = forward.before(rows, tested, spec)
        if len(kept) < forward.FEWEST_TO_TRAIN:
            raise forward.too_little_past(rows)
    test, unit, count = rows.take(tested), "distinct rows", len(tested)
    if (groups := rows.roles.get("group")) is not None:
        unit, count = "groups", test.roles["group"].nunique(dropna=False)
        if spec.test is not None:
            _require_apart(groups.iloc[kept], test.roles["group"])
    if count < 2 or len(kept) < 4:
        raise InputError(
            f"Too few rows: {len(kept)} fall to training and {len(tested)} to the test, which need "
            f"4 rows and 2 {unit}. Bring about 30 {unit} or more, a larger --test-size, or a "
            "--test file."
        )
    development = _develop(dataset, rows.take(kept), spec)
    return Split(development, forward.weighed(test), purged=len(rows) - len(kept) - len(tested))


def develop(dataset: Dataset, spec: Spec) -> TrainingSet:
    """Deal every row into folds, and seal none."""
    return _develop(dataset, _placed(dataset, spec), spec)


def as_training_rows(rows: Rows) -> Rows:
    """A dataset's rows, weighed as the development rows are."""
    return forward.weighed(replace(rows, roles=with_moments(rows.roles)))


def _placed(dataset: Dataset, spec: Spec) -> Rows:
    """With what decides each row's side among its roles."""
    rows = dataset.rows
    if "time" in rows.roles:
        return replace(rows, roles=with_moments(rows.roles))
    return replace(rows, roles={**rows.roles, "unit": pd.Series(units(dataset, spec.seed))})


def _develop(dataset: Dataset, rows: Rows, spec: Spec) -> TrainingSet:
    problem = replace(dataset.problem, task=dataset.problem.task.with_bounds(rows.truth))
    if "time" in rows.roles:
        return forward.walk(problem, forward.weighed(rows), spec)
    costly = dataset.costly and len(rows) > COSTLY_ROWS
    return _deal(problem, rows, rows.roles["unit"].to_numpy(), costly)


def _require_apart(training: pd.Series, test: pd.Series) -> None:
    if len(shared := test[test.isin(training)].unique()):
        raise InputError(
            f'The test file shares its "{test.name}" with the training rows: {listed(shared, 3)}. '
            "Take those rows out of one file, or leave out --group."
        )


def units(dataset: Dataset, seed: int) -> Array:
    """A uniform 64-bit hash for each row. Rows that must stay together have the same one."""
    if (groups := dataset.rows.roles.get("group")) is not None:
        hashes = name_hashes(groups)
    else:
        hashes = dataset.identities
        if dataset.identity.id is None and dataset.copies is not None:
            hashes = pd.Series(hashes).groupby(dataset.copies).transform("min").to_numpy()
    return pd.util.hash_array(hashes ^ np.random.default_rng(seed).integers(2**64, dtype=np.uint64))


def _deal(problem: ProblemSpec, rows: Rows, units: Array, costly: bool) -> TrainingSet:
    distinct, first, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("Validation needs at least 2 distinct rows or groups, and has 1 sample.")
    large = costly or len(rows) > LARGE_ROWS
    fewest, held_out = (COSTLY_FOLDS, problem.task.sample) if costly else (FOLDS, MOST_HELD_OUT)
    hands = min(len(distinct), max(fewest, len(rows) // held_out))
    order = np.argsort(problem.task.strata(rows.truth)[first], kind="stable")
    hand_of_unit = np.empty(len(distinct), np.int64)
    hand_of_unit[order] = np.arange(len(distinct)) % hands
    hand = hand_of_unit[unit_of_row]
    informative = len(distinct)
    if rows.truth.labels:  # where one class dominates, it is the other rows that tell trials apart
        informative = min(informative, 10 * (len(rows) - rows.truth.values.sum(axis=0).max()))
    run = 1 if large else np.clip(math.ceil(hands * ENOUGH_HELD_OUT / (informative + 1)), 2, hands)
    folds = tuple(Fold(np.flatnonzero(hand != k), np.flatnonzero(hand == k)) for k in range(run))
    return TrainingSet(problem, rows, folds, refit=not large)
