"""Has the splitter make the folds, and refuses any that would leak."""

from dataclasses import replace

import numpy as np
import pandas as pd

from outsample.api import Array, SplitRows, Splitter
from outsample.data.dataset import Dataset, Fold, Rows, TrainingSet
from outsample.errors import InputError, listed
from outsample.spec import Spec
from outsample.stages.split import purging
from outsample.training.validation import ValidationPlan

FEWEST_HELD_OUT = 10


class FoldError(InputError):
    """The splitter gave folds that cannot be used."""


def with_folds(
    dataset: Dataset, rows: Rows, units: Array, plan: ValidationPlan, spec: Spec
) -> TrainingSet:
    """`rows` are those of the dataset that are not sealed, and `units` are theirs."""
    problem = replace(dataset.problem, task=dataset.problem.task.with_bounds(rows.truth))
    rows = purging.weighed(rows)
    shown = SplitRows(
        rows.inputs,
        rows.truth,
        {role: column for role, column in rows.roles.items() if role != "unit"},
        units,
        problem.task.strata(rows.truth),
        dataset.positions if rows.origins is None else dataset.positions[rows.origins],
        spec.seed,
        problem.task.sample if plan.costly else None,
        spec.seconds,
        sum(problem.widths.get(column.kind, 1) for column in problem.schema.columns),
    )
    splitter = plan.splitter_for(shown)
    folds = [
        Fold(*(_positions(side, len(rows), splitter) for side in pair))
        for pair in splitter.split(shown)
    ]
    if "unit" in rows.roles and "group" not in rows.roles:
        folds = [_without_copies(fold, units) for fold in folds]
    in_time = "time" in rows.roles and not splitter.looks_ahead
    for number, fold in enumerate(folds, 1):
        if fault := _fault(fold, rows, shown.positions, in_time):
            raise FoldError(f"Fold {number} of {_named(splitter, rows)} {fault}")
    if in_time:
        folds = _purged(folds, rows, spec)
    if not folds:
        raise FoldError(f"There is no fold in {_named(splitter, rows)}.")
    held_out = len(np.unique(np.concatenate([fold.held_out for fold in folds])))
    chosen = plan.named or "folds" in rows.roles
    if chosen and held_out < min(FEWEST_HELD_OUT, len(rows) // 5):
        raise FoldError(
            f"The folds of {_named(splitter, rows)} hold out only {held_out} of {len(rows):,} "
            f"rows, too few to choose a model by. Hold out {FEWEST_HELD_OUT} or more."
        )
    differ = (chosen or "group" in rows.roles) and not spec.as_of
    return TrainingSet(problem, rows, tuple(folds), splitter.refit, differ)


def _named(splitter: Splitter, rows: Rows) -> str:
    column = rows.roles.get("folds")
    return f'the splitter "{splitter.name}"' if column is None else f'the column "{column.name}"'


def _positions(side: Array, count: int, splitter: Splitter) -> Array:
    side = np.asarray(side)
    if side.size and not (
        side.ndim == 1 and side.dtype.kind in "iu" and 0 <= side.min() <= side.max() < count
    ):
        raise FoldError(
            f'The splitter "{splitter.name}" must give positions from 0 to {count - 1:,}, but gave '
            f"{listed(side.ravel()[:3])}. To turn a mask into positions, use numpy.flatnonzero."
        )
    return side.astype(np.int64, copy=False)


def _without_copies(fold: Fold, units: Array) -> Fold:
    """A fold does not train on other copies of the rows that it holds out."""
    shared = pd.Series(units[fold.train]).isin(units[fold.held_out]).to_numpy()
    copies = shared & ~np.isin(fold.train, fold.held_out)
    return Fold(fold.train[~copies], fold.held_out)


def _fault(fold: Fold, rows: Rows, positions: Array, in_time: bool) -> str | None:
    if not len(fold.held_out):
        return "holds out no row that has a target and a weight."
    if not len(fold.train):
        return None if in_time else "has no row to train on that it does not also hold out."
    if len(both := fold.held_out[np.isin(fold.held_out, fold.train)]):
        return (
            f"trains on {len(both):,} of the rows that it holds out, such as the one at position "
            f"{positions[both[0]]}. Its loss would reward memory, so keep the two apart."
        )
    if in_time:
        times = rows.roles["time"]
        last, first = times.iloc[fold.train].max(), times.iloc[fold.held_out].min()
        if last > first:
            return (
                f'trains on rows up to the "{times.name}" {last}, and holds out rows from {first}. '
                "With --time, a fold must train on earlier rows than it holds out."
            )
    elif (groups := rows.roles.get("group")) is not None:
        held_out = groups.iloc[fold.held_out]
        if len(shared := held_out[held_out.isin(groups.iloc[fold.train])].unique()):
            return (
                f'has the "{groups.name}" {listed(shared, 3)} on both of its sides. Keep each '
                "group in one fold, or leave out --group."
            )
    return None


def _purged(folds: list[Fold], rows: Rows, spec: Spec) -> list[Fold]:
    """Those that keep enough to train on, newest first, since trials are pruned on their first."""
    purged = []
    for fold in folds:
        train = fold.train[np.isin(fold.train, purging.before(rows, fold.held_out, spec))]
        if len(train) >= purging.FEWEST_TO_TRAIN:
            purged.append(Fold(train, fold.held_out))
    if not purged:
        raise purging.too_little_past(rows)
    times = rows.roles["time"]
    return sorted(purged, key=lambda fold: times.iloc[fold.held_out].max(), reverse=True)
