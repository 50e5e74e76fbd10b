"""The checks of a splitter, on plain rows, on groups and on rows in time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.api import InputError, Splitter
from outsample.data.dataset import Dataset, Fold
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load import assemble
from outsample.stages.split import split
from outsample.stages.split.folds import FoldError
from outsample.testing.examples import ROWS, require, table, unchanged
from outsample.training.validation import ValidationPlan


def _cases() -> Iterator[tuple[Dataset, Spec]]:
    rows = np.arange(ROWS)
    frame = table()[["size", "age", "colour"]].assign(shop=rows % 30, week=rows, fold=rows % 3)
    for roles in ({}, {"group": "shop"}, {"time": "week"}, {"folds": "fold"}):
        spec = Spec.of(roles)
        yield assemble(frame, pd.Series(table()["new"], name="y"), spec, Registry()), spec


def _folds(part: Splitter) -> list[tuple[Fold, ...]]:
    """For each case that it does not itself refuse."""
    plan, made, refusals = ValidationPlan((part,), True, False, False), [], []
    for dataset, spec in _cases():
        try:
            with unchanged(dataset.rows.inputs, dataset.rows.truth):
                made.append(split(dataset, plan, spec).train.folds)
        except FoldError as error:
            # One that heeds no time or group is refused there, as it would be in a run.
            require(spec.time or spec.group, str(error))
        except InputError as error:
            refusals.append(str(error))
    hint = "If it reads a column, have `miniature(self, scratch)` give a copy that reads one of"
    require(
        made,
        f"it splits no example. {''.join(refusals[:1])} {hint} size, age, colour, shop or week",
    )
    return made


def folds(part: Splitter) -> None:
    _folds(part)


def repeatability(part: Splitter) -> None:
    first, second = (
        [(f.train.tolist(), f.held_out.tolist()) for each in _folds(part) for f in each]
        for _ in range(2)
    )
    require(first == second, "one seed gave two splits")


CHECKS = {"folds": folds, "repeatability": repeatability}
