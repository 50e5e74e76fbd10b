"""The estimator of the next periods of one series or many."""

from __future__ import annotations  # keeps the signature that `help` shows short

from collections.abc import Callable, Sequence
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from outsample import pipeline
from outsample.api import Loss
from outsample.data.parsing.names import find_column
from outsample.data.reading import read_table
from outsample.errors import InputError
from outsample.estimators.parameters import documented
from outsample.estimators.searching import Searching, Several
from outsample.spec.section import PartName
from outsample.stages.load import assemble


@documented
class AutoForecaster(Searching):
    """Searches for the forecaster with the lowest loss. `fit` takes a long table, with its target.

    >>> history = pd.DataFrame({"week": range(40), "units": [10, 20] * 20})
    >>> settings = {"hypothesis": "seasonal_naive", "trials": 1, "workers": 0}
    >>> forecaster = AutoForecaster(target="units", time="week", horizon=3, **settings)
    >>> forecaster.fit(history).predict()[["week", "prediction"]].round().to_numpy().tolist()
    [[40.0, 10.0], [41.0, 20.0], [42.0, 10.0]]
    """

    _task = "forecasting"

    def __init__(
        self,
        *,
        target: str | None = None,
        time: str | None = None,
        series: str | Sequence[str] | None = None,
        horizon: int | None = None,
        known: str | Sequence[str] | None = None,
        holidays: str | None = None,
        absent_is_zero: bool = False,
        budget: float | None = None,
        trials: int | None = None,
        loss: PartName | Loss | Callable[..., Any] | None = None,
        coverage: float = 0.9,
        hypothesis: Several = None,
        lags: int | Sequence[int] | None = None,
        windows: int | Sequence[int] | None = None,
        by: str | Sequence[str] | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        drop: str | Sequence[str] | None = None,
        category: str | Sequence[str] | None = None,
        missing: str | Sequence[str] | None = None,
        not_missing: str | Sequence[str] | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.target = target
        self.time = time
        self.series = series
        self.horizon = horizon
        self.known = known
        self.holidays = holidays
        self.absent_is_zero = absent_is_zero
        self.budget = budget
        self.trials = trials
        self.loss = loss
        self.coverage = coverage
        self.hypothesis = hypothesis
        self.lags = lags
        self.windows = windows
        self.by = by
        self.workers = workers
        self.cluster = cluster
        self.drop = drop
        self.category = category
        self.missing = missing
        self.not_missing = not_missing
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state

    def fit(self, history: Any) -> Self:
        """Search on the latest periods, and then train on all. Raises InputError for bad input."""
        if not (self.target and self.time and self.horizon):
            raise InputError("AutoForecaster needs a `target`, a `time` and a `horizon`.")
        spec, registry = self._spec(weighted=False)

        def prepare() -> pipeline.Prepared:
            frame = read_table(history, spec, registry).frame
            name = find_column(str(self.target), frame, "the history")
            function = self._live().get("loss")
            rows = assemble(
                frame.drop(columns=name), frame[name], spec, registry, function=function
            )
            return pipeline.prepare(spec, registry, examples=rows, seals=False)

        return self._fit(spec, registry, prepare)

    def predict(
        self,
        history: Any = None,
        future: Any = None,
        totals: str | Sequence[str] | None = None,
        coverage: float | None = None,
    ) -> pd.DataFrame:
        """The next horizon: the series, the time, `prediction`, `mean`, `lower` and `upper`.

        `history` has newer rows, and `future` the planned values. See `Model.forecast`.
        """
        check_is_fitted(self, "model_")
        return self.model_.forecast(history, future, totals, coverage)
