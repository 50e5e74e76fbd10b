"""The parameters and the `fit` of the estimators for tables."""

from __future__ import annotations  # keeps the signature that `help` shows short

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from outsample import pipeline
from outsample.api import Array, Ensembler, Label, Labeler, Loss
from outsample.api.tables.frames import as_frame, has_names
from outsample.data.parsing.names import find_column
from outsample.data.reading import read_table
from outsample.errors import InputError
from outsample.estimators.folds import GivenFolds
from outsample.estimators.inputs import as_column, column_names
from outsample.estimators.searching import WEIGHTS, Searching, Several
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.spec.section import PartName
from outsample.stages.load import assemble

Columns: TypeAlias = str | int | Sequence[str | int] | None


class AutoEstimator(Searching):
    """What AutoClassifier and AutoRegressor share."""

    def __init__(
        self,
        *,
        budget: float | None = None,
        trials: int | None = None,
        loss: PartName | Loss | Callable[..., Any] | None = None,
        positive: Label | None = None,
        threshold: float | None = None,
        increasing: Columns = None,
        decreasing: Columns = None,
        hypothesis: Several = None,
        optimizer: Several = None,
        training_loss: Several = None,
        encoder: Several = None,
        tuning: str = "tpe",
        sampler: PartName | BaseSampler | None = None,
        pruner: PartName | BasePruner | None = None,
        ensembler: PartName | Ensembler | None = None,
        cv: Any = None,
        folds: str | int | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        max_latency: float | None = None,
        job_timeout: float | None = None,
        worker_memory: float | None = None,
        id: str | int | None = None,
        weight: str | int | None = None,
        group: str | int | None = None,
        time: str | int | None = None,
        series: str | int | None = None,
        label_end: str | int | None = None,
        lag: Columns = None,
        lags: int | Sequence[int] | None = None,
        windows: int | Sequence[int] | None = None,
        labeler: PartName | Labeler | None = None,
        embargo: float = 0.01,
        accept: str | Sequence[str] | None = None,
        coverage: float = 0.9,
        by: Columns = None,
        background_rows: int = 128,
        drop: Columns = None,
        category: Columns = None,
        missing: str | Sequence[str] | None = None,
        not_missing: str | Sequence[str] | None = None,
        numeric_target: bool = False,
        keep_rows: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.budget = budget
        self.trials = trials
        self.loss = loss
        self.positive = positive
        self.threshold = threshold
        self.increasing = increasing
        self.decreasing = decreasing
        self.hypothesis = hypothesis
        self.optimizer = optimizer
        self.training_loss = training_loss
        self.encoder = encoder
        self.tuning = tuning
        self.sampler = sampler
        self.pruner = pruner
        self.ensembler = ensembler
        self.cv = cv
        self.folds = folds
        self.workers = workers
        self.cluster = cluster
        self.max_latency = max_latency
        self.job_timeout = job_timeout
        self.worker_memory = worker_memory
        self.id = id
        self.weight = weight
        self.group = group
        self.time = time
        self.series = series
        self.label_end = label_end
        self.lag = lag
        self.lags = lags
        self.windows = windows
        self.labeler = labeler
        self.embargo = embargo
        self.accept = accept
        self.coverage = coverage
        self.by = by
        self.background_rows = background_rows
        self.drop = drop
        self.category = category
        self.missing = missing
        self.not_missing = not_missing
        self.numeric_target = numeric_target
        self.keep_rows = keep_rows
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search, ensemble and calibrate. Raises InputError, a ValueError, for unusable input.

        With a `labeler`, `y` is the closing price.
        """
        spec, registry = self._spec(weighted=sample_weight is not None)
        return self._fit(
            spec, registry, lambda: self._prepared(X, y, sample_weight, spec, registry)
        )

    def predict(self, X: Any) -> Array:
        """The best answer for each row under the loss."""
        rows = self._rows(X)
        return self.model_.predict(rows)

    def explain(
        self,
        X: Any,
        label: Label | None = None,
        background: Any = None,
        tolerance: float | None = None,
    ) -> pd.DataFrame:
        """Shapley values: a column for each input, then `base`. See `Model.explain`."""
        rows = self._rows(X)
        background = None if background is None else self._rows(background)
        return self.model_.explain(rows, label, background, tolerance)

    def _prepared(
        self, X: Any, y: Any, weights: Any, spec: Spec, registry: Registry
    ) -> pipeline.Prepared:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        if isinstance(y, str):
            raise InputError(
                f"`y` takes the answers themselves: fit(X.drop(columns={y!r}), X[{y!r}])."
            )
        frame = read_table(self._checked(X, reset=True), spec, registry).frame
        spec = spec.model_copy(update=column_names(self.get_params(deep=False), list(frame)))
        target = as_column(y, "y")
        check_consistent_length(frame, target)
        if weights is not None:
            weights = as_column(
                weights if hasattr(weights, "dtype") else np.asarray(weights), WEIGHTS
            )
            check_consistent_length(frame, weights)
            frame = frame.assign(**{WEIGHTS: weights})
        live = self._live()
        if "cv" in live:
            groups = frame[find_column(spec.group, frame, "X")] if spec.group else None
            folds = GivenFolds.of(live.pop("cv"), frame, target, groups)
            spec, registry = spec.model_copy(update={"cv": folds.name}), registry.including([folds])
        function = live.pop("loss", None)
        examples = assemble(frame, target, spec, registry, function=function)
        prepared = pipeline.prepare(spec, registry, examples=examples, seals=False)
        return replace(prepared, parts=replace(prepared.parts, **live))

    def _checked(self, X: Any, reset: bool) -> Any:
        if has_names(X):
            # At prediction, a table's columns are matched by name and may be in any order.
            if reset:
                frame = as_frame(X)
                named = (
                    X
                    if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "integer"
                    else frame
                )
                validate_data(self, named, skip_check_array=True)
                return frame
            return X
        if isinstance(X, list):
            X = np.asarray(X, object)  # or one text among numbers would make text of them all
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return validate_data(
                self, X, reset=reset, dtype=None, accept_sparse=True, ensure_all_finite=False
            )

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        return self._checked(X, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.non_deterministic = self.budget is not None or self.trials is None
        return tags
