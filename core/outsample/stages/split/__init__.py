"""The split stage: seals the test rows, and deals the rest into folds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from outsample.api import Array, Side
from outsample.data.dataset import Dataset, Fold, Rows, Split, TrainingSet, units_of
from outsample.data.identity import name_hashes
from outsample.data.time.periods import with_moments
from outsample.errors import InputError, listed
from outsample.spec import Spec
from outsample.stages.split import purging
from outsample.stages.split.folds import with_folds
from outsample.training.validation import ValidationPlan


def split(dataset: Dataset, plan: ValidationPlan, spec: Spec) -> Split:
    """A row's side follows from its time, or its identity and the seed; never from its target."""
    if dataset.reduction:
        return _by_the_task(dataset, plan.seals)
    rows, hashes = dataset.rows, units(dataset, spec.seed)
    roles = (
        with_moments(rows.roles)
        if "time" in rows.roles
        else {"unit": pd.Series(hashes, copy=False)}
    )
    rows = replace(rows, roles={**rows.roles, **roles})
    if dataset.sample:  # a splitter is told where each row stood in the file
        dataset = replace(dataset, positions=dataset.sample.positions[dataset.positions])
    if not plan.seals:
        return Split(with_folds(dataset, rows, hashes, plan, spec), rows.take(np.arange(0)))
    if "time" in rows.roles:
        sealed = purging.latest(rows, dataset.given_test, spec)
    elif spec.test is not None:
        sealed = np.arange(len(rows)) >= len(rows) - dataset.given_test
    else:
        sealed = hashes < np.uint64(spec.test_size * 2**64)
    kept, tested = np.flatnonzero(~sealed), np.flatnonzero(sealed)
    if "time" in rows.roles and len(tested):
        kept = purging.before(rows, tested, spec)
        if len(kept) < purging.FEWEST_TO_TRAIN:
            raise purging.too_little_past(rows)
    test, unit, count = _side(rows, tested), "distinct rows", len(tested)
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
    development = with_folds(dataset, _side(rows, kept), hashes[kept], plan, spec)
    return Split(development, purging.weighed(test), purged=len(rows) - len(kept) - len(tested))


def _by_the_task(dataset: Dataset, seals: bool) -> Split:
    rows, problem = dataset.rows, dataset.problem
    sides = problem.task.sides(rows.truth, seals)
    kept = np.flatnonzero(sides <= Side.DEVELOPMENT)
    fold = Fold(*(np.flatnonzero(sides[kept] == side) for side in (Side.TRAIN, Side.VALIDATION)))
    development = _side(rows, kept)
    problem = replace(problem, task=problem.task.with_bounds(development.truth))
    test = rows.take(np.flatnonzero(sides == Side.TEST))
    # Whole backtests are like the test, and cost far fewer forecasts than scattered rows do.
    unit = pd.factorize(units_of(development)[fold.held_out])[0]
    order = np.argsort(np.random.default_rng(0).permutation(unit.max() + 1)[unit], kind="stable")
    return Split(
        TrainingSet(problem, development, (fold,), refit=True), test, measured=fold.held_out[order]
    )


def _side(rows: Rows, positions: Array) -> Rows:
    """No copy is made of rows that lie together, as with a test file or in the order of time."""
    together = len(positions) and positions[-1] - positions[0] + 1 == len(positions)
    return rows.take(slice(positions[0], positions[-1] + 1) if together else positions)


def as_training_rows(rows: Rows) -> Rows:
    """A dataset's rows, weighed as the development rows are."""
    return purging.weighed(replace(rows, roles=with_moments(rows.roles)))


def as_test_rows(dataset: Dataset) -> Rows:
    """All its rows, weighed and tied into units as a run's test rows are."""
    rows = as_training_rows(dataset.rows)
    if {"time", "group"} & rows.roles.keys() or dataset.copies is None:
        return rows
    return replace(rows, roles={**rows.roles, "unit": pd.Series(dataset.copies)})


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
        if dataset.sample and dataset.sample.draws is not None:
            # Apart, they would make a test row's copies seem commoner in training than they are.
            hashes = _least(hashes, dataset.sample.draws[dataset.positions])
        if dataset.identity.id is None and dataset.copies is not None:
            hashes = _least(hashes, dataset.copies)
    return pd.util.hash_array(hashes ^ np.random.default_rng(seed).integers(2**64, dtype=np.uint64))


def _least(hashes: Array, shared: Array) -> Array:
    return pd.Series(hashes).groupby(shared).transform("min").to_numpy()
