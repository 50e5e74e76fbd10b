"""scikit-learn estimators over the same stages as the flow, with no server and no files."""

import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from outsample.api import Array, Label
from outsample.clock import Clock
from outsample.dataset import Dataset
from outsample.errors import InputError
from outsample.execution import executor_for
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.spec.section import PartName
from outsample.stages.fit import fit
from outsample.stages.load import assemble
from outsample.stages.search import search
from outsample.stages.split import develop
from outsample.table.cells import series_of
from outsample.table.frames import as_frame, has_names
from outsample.table.reading import read_table
from outsample.trials import leaderboard

Several = PartName | Sequence[PartName] | None
WEIGHTS = "sample_weight"


class AutoEstimator(BaseEstimator):  # type: ignore[misc]
    """Parameters mean what the flags of the same names mean; `random_state` is `--seed`.

    `fit` uses every row, and sets `model_`, `leaderboard_`, `validation_loss_` and `notes_`, which
    says what was left out in reading. `risk_` is the loss to expect on new rows: the validation
    loss, corrected for having chosen the model by it.
    """

    _task: ClassVar[str]

    def __init__(
        self,
        *,
        budget: float | None = None,
        trials: int | None = None,
        loss: PartName | Callable[..., Any] | None = None,
        positive: Label | None = None,
        hypothesis: Several = None,
        optimizer: Several = None,
        training_loss: Several = None,
        encoder: Several = None,
        tuning: str = "tpe",
        workers: int | None = None,
        cluster: str | None = None,
        max_latency: float | None = None,
        job_timeout: float | None = None,
        worker_memory: float | None = None,
        id: str | None = None,
        weight: str | None = None,
        group: str | None = None,
        time: str | None = None,
        series: str | None = None,
        label_end: str | None = None,
        lag: str | Sequence[str] | None = None,
        lags: int | Sequence[int] | None = None,
        windows: int | Sequence[int] | None = None,
        labeler: PartName | None = None,
        embargo: float = 0.01,
        coverage: float = 0.9,
        drop: str | Sequence[str] | None = None,
        category: str | Sequence[str] | None = None,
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
        self.hypothesis = hypothesis
        self.optimizer = optimizer
        self.training_loss = training_loss
        self.encoder = encoder
        self.tuning = tuning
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
        self.coverage = coverage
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
        """Search, blend and calibrate. Raises InputError, a ValueError, for unusable input.

        With a `labeler`, `y` is the closing price.
        """
        spec = self._spec(weighted=sample_weight is not None)
        clock, registry = Clock(spec.seconds), Registry()
        for message in registry.skipped:
            warnings.warn(message, stacklevel=2)
        with executor_for(spec, registry) as executor:
            dataset = self._load(X, y, sample_weight, spec, registry)
            searched = search(develop(dataset, spec), spec, registry, executor, clock)
            fitted = fit(searched, spec)
        self.model_ = fitted.model
        self.notes_ = (*dataset.notes, *fitted.remarks)
        for remark in fitted.remarks:
            warnings.warn(remark, stacklevel=2)
        self.leaderboard_ = leaderboard(searched.trials, fitted.weights)
        self.validation_loss_ = fitted.validation_loss
        self.risk_ = fitted.corrected_loss
        return self

    def predict(self, X: Any) -> Array:
        """The best answer for each row under the loss."""
        rows = self._rows(X)
        return self.model_.predict(rows)

    def save(self, folder: str | Path) -> None:
        """Write the model as a folder that `load_model` and `outsample predict` open."""
        check_is_fitted(self)
        self.model_.save(folder)

    def _spec(self, weighted: bool) -> Spec:
        settings = {
            key: value.item() if isinstance(value, np.generic) else value
            for key, value in self.get_params(deep=False).items()
            if value is not None and not (key == "loss" and callable(value))
        }
        seed = settings.pop("random_state", None)
        if not isinstance(seed, Integral):
            random = np.random.RandomState() if seed is None else check_random_state(seed)
            seed = int(random.randint(2**31 - 1))
        if weighted:
            if self.weight is not None:
                raise InputError("Give either `weight` or `sample_weight`, not both.")
            settings["weight"] = WEIGHTS
        return Spec.of({**settings, "seed": seed, "task": self._task}, type(self).__name__)

    def _load(self, X: Any, y: Any, weights: Any, spec: Spec, registry: Registry) -> Dataset:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        frame = read_table(self._checked(X, reset=True), spec, registry).frame
        target = _column(y, "y")
        check_consistent_length(frame, target)
        if weights is not None:
            weights = _column(
                weights if hasattr(weights, "dtype") else np.asarray(weights), WEIGHTS
            )
            check_consistent_length(frame, weights)
            frame = frame.assign(**{WEIGHTS: weights})
        function = self.loss if callable(self.loss) else None
        return assemble(frame, target, spec, registry, function=function)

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


def _column(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        column_or_1d(np.empty(values.shape), warn=True)
        values = values.iloc[:, 0]
    elif isinstance(values, pd.api.extensions.ExtensionArray | pd.Index):
        values = pd.Series(values)
    elif not isinstance(values, pd.Series) and hasattr(values, "null_count"):
        values = series_of(pa.chunked_array(values) if hasattr(values, "to_arrow") else values)
    if isinstance(values, pd.Series):
        return values.reset_index(drop=True).rename(name if values.name is None else values.name)
    return pd.Series(column_or_1d(values, warn=True), name=name).infer_objects()


class AutoClassifier(ClassifierMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for a classifier.

    >>> X, y = [[i] for i in range(40)], ["low"] * 20 + ["high"] * 20
    >>> AutoClassifier(trials=2, workers=0).fit(X, y).predict([[3], [36]]).tolist()
    ['low', 'high']
    """

    _task = "classification"

    @property
    def classes_(self) -> Array:
        return self.model_.classes_

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes) probabilities, in the order of `classes_`."""
        rows = self._rows(X)
        return self.model_.predict_proba(rows)


class AutoRegressor(RegressorMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for a regressor.

    >>> X, y = [[i] for i in range(40)], [2.0 * i for i in range(40)]
    >>> round(AutoRegressor(trials=3, workers=0).fit(X, y).predict([[20]])[0])
    40
    """

    _task = "regression"

    def predict_interval(self, X: Any) -> Array:
        """(rows, 2): `lower` and `upper`, which enclose the share `coverage` of new answers."""
        rows = self._rows(X)
        return self.model_.predict_table(rows)[["lower", "upper"]].to_numpy()
