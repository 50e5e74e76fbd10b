"""The rows that a model is judged on, with its predictions for them."""

from dataclasses import dataclass

import numpy as np

from outsample.api import Array
from outsample.api.splitter import start_of_last
from outsample.data.dataset import Fold, Rows, Split, units_of
from outsample.stages.fit import Fit

STAND_IN = 1 / 3  # of the validation rows, where there are no test rows


@dataclass(frozen=True)
class HeldOut:
    validation: Rows
    validation_predictions: Array
    test: Rows
    test_predictions: Array
    first_fold: Fold
    """The fold that the validation rows begin with. It trains on none of the test rows."""

    @staticmethod
    def of(fitted: Fit, split: Split) -> "HeldOut":
        """Where no rows were sealed, a part of the out-of-fold rows stands in for them."""
        folds, rows = split.train.folds, split.train.rows.take(split.train.held_out)
        if len(split.test):
            tested = fitted.model.predictions(split.test.inputs)
            return HeldOut(rows, fitted.predictions, split.test, tested, folds[0])
        if "time" in rows.roles:
            times = rows.roles["time"].to_numpy()
            test = times >= start_of_last(times, STAND_IN)
        else:
            test = units_of(rows) % round(1 / STAND_IN) == 0
        validation = ~test if not test.all() else test
        parts = np.split(validation, np.cumsum([len(fold.held_out) for fold in folds])[:-1])
        fold, kept = next(pair for pair in zip(folds, parts, strict=True) if pair[1].any())
        unseen = ~np.isin(fold.train, split.train.held_out[~validation])
        return HeldOut(
            rows.take(np.flatnonzero(validation)),
            fitted.predictions[validation],
            rows.take(np.flatnonzero(test)),
            fitted.predictions[test],
            Fold(np.sort(fold.train[unseen]), fold.held_out[kept]),
        )
