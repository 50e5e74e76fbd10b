"""Gradient-boosted trees, from LightGBM."""

import math
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveInt

from outsample.api import (
    Array,
    Booster,
    Features,
    LossDerivatives,
    Problem,
    Sample,
    Shape,
    Start,
    Stopping,
    Trial,
    draw,
)
from outsample_plugins.hypotheses.lightgbm_starts import USUAL_ROWS, starts
from outsample_plugins.hypotheses.lightgbm_trees import LIBRARY, Trees
from outsample_plugins.hypotheses.pace import Pace

FEWEST_FEATURES = 5  # that a tree sees; with fewer it cannot find how they interact
MOST_SCALED_LEAVES = 255
PILOT_ROWS, PILOT_TREES = 10_000, 40
HURRIED_ROUNDS = 100  # with time for fewer, fewer rows do better


class LightGBM(Booster):
    name = "lightgbm"
    bias = "The answer is a sum of many small trees, each mending what the earlier ones missed."
    requires = ("lightgbm",)
    threaded = reuses_scores = True
    file = "booster.txt"
    renamed: ClassVar = {
        "leaves": "num_leaves",
        "leaf_rows": "min_samples_leaf",
        "rows": "subsample",
        "bins": "max_bin",
        "random_splits": "extra_trees",
    }

    num_leaves: int = Field(default=31, ge=2)
    min_samples_leaf: PositiveInt = 10
    subsample: float = Field(default=1.0, gt=0, le=1)
    """The share of rows that each tree sees."""
    max_bin: int = Field(default=255, ge=2)
    extra_trees: bool = False
    scale_leaves: bool = False
    """Beyond 25,000 rows, multiply `num_leaves` by the root of how many times more there are."""
    max_learning_rate: float | None = Field(default=None, gt=0)
    """Where the deadline leaves too few rounds, the learning rate rises as far as this."""

    @property
    def imports(self) -> tuple[str, ...]:
        return tuple(LIBRARY if name == "lightgbm" else name for name in super().imports)

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("learning_rate", 0.02, 0.12, log=True)
        trial.suggest_int("num_leaves", 3, 128, log=True)
        trial.suggest_int("min_samples_leaf", 2, 64, log=True)
        trial.suggest_float("feature_fraction", 0.2, 1.0)
        trial.suggest_float("subsample", 0.6, 1.0)
        trial.suggest_float("reg_lambda", 0.01, 30, log=True)
        trial.suggest_categorical("max_bin", [63, 127, 255, 1023])
        trial.suggest_categorical("extra_trees", [False, True])
        trial.suggest_categorical("target_encoding", [False, True])
        trial.suggest_categorical("pairs", [0, 20, 60])
        trial.suggest_categorical("crosses", [0, 10, 36])
        trial.suggest_categorical("neighbors", [0, 4, 12])

    def starts(self, shape: Shape) -> Sequence[Start]:
        return starts(shape, self.settings)

    def constrained(self) -> Self:
        return self

    def _leaves(self, rows: int) -> int:
        scale = math.sqrt(rows / USUAL_ROWS) if self.scale_leaves else 1
        return max(self.num_leaves, min(round(scale * self.num_leaves), MOST_SCALED_LEAVES))

    def seconds(self, shape: Shape) -> float:
        travel = 1.6 * shape.rows**0.3 * (31 / self._leaves(shape.rows)) ** 0.4
        return self._seconds(shape, travel / self.learning_rate)

    def least_seconds(self, shape: Shape) -> float:
        # The neighbours' answers leave less for the trees to find.
        rounds = HURRIED_ROUNDS / (3 if self.neighbors else 1)
        hurried = self._seconds(shape, rounds) if self.max_learning_rate else math.inf
        return min(hurried, self.seconds(shape))

    def _seconds(self, shape: Shape, rounds: float) -> float:
        """The constants were fitted to the benchmark's tables."""
        flags = sum(count <= 2 for count in shape.distinct) / max(shape.width, self.width(shape))
        width = self.width(shape) * (1 - 0.8 * flags)  # LightGBM bundles them
        columns = max(FEWEST_FEATURES, width * self.feature_fraction)
        leaves = min(self._leaves(shape.rows), 2 + shape.rows / self.min_samples_leaf / 2)
        scanning = shape.rows * (2.5e-8 + 9e-10 * columns * math.log2(leaves))
        splitting = leaves * (8e-6 + columns * min(self.max_bin, 255) * 1.2e-8)
        trees = shape.outputs**0.9 * min(rounds, self.n_estimators)
        binning = shape.rows * width * 8e-8
        return float(0.005 + self.derived_seconds(shape) + binning + trees * (scanning + splitting))

    def built_in(self, problem: Problem) -> dict[str, Any] | None:
        """LightGBM's own version of the training loss: quicker, and otherwise the same."""
        name = problem.loss.name if problem.loss else None
        if name == "log_loss":
            return {"objective": "binary" if problem.classes == 2 else "multiclass"}
        return {"objective": "regression"} if name == "squared_error" else None

    def boost(self, problem: Problem) -> Any:
        lightgbm = import_module(LIBRARY)
        derivatives, built_in = LossDerivatives(problem), self.built_in(problem)
        width = problem.train.features.matrix.shape[1]
        options = {
            **(built_in or {"objective": "none"}),
            "num_class": derivatives.outputs,
            "learning_rate": self.learning_rate,
            "num_leaves": self._leaves(len(derivatives.weights)),
            "min_data_in_leaf": min(self.min_samples_leaf, max(1, len(derivatives.weights) // 20)),
            "min_data_in_bin": 1 if len(derivatives.weights) < 200 else 3,
            "feature_fraction": min(1.0, max(self.feature_fraction, FEWEST_FEATURES / width)),
            "bagging_fraction": self.subsample if len(derivatives.weights) >= 20 else 1.0,
            "bagging_freq": 1,
            "lambda_l2": self.reg_lambda,
            "max_bin": self.max_bin,
            "extra_trees": self.extra_trees,
            "min_data_per_group": min(100, max(1, len(derivatives.weights) // 40)),
            "max_cat_to_onehot": 8,
            "boost_from_average": False,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "metric": "none",
            "num_threads": problem.threads,
            "deterministic": problem.threads > 1,
            "seed": problem.seed,
            "verbose": -1,
            **_constraints(problem.train.features),
        }
        # Its own log loss starts from scores that it is given; all else starts from zero.
        start = problem.offset if built_in and problem.classes else np.zeros(derivatives.outputs)

        def dataset(sample: Sample, **more: Any) -> Any:
            values = sample.truth.values
            unit_scale = (values[:, 0] - problem.offset[0]) / problem.scale
            return lightgbm.Dataset(
                sample.features.matrix,
                values.argmax(axis=1) if problem.classes else unit_scale,
                init_score=np.atleast_1d(np.tile(start, (len(values), 1)).squeeze()),
                categorical_feature=np.flatnonzero(sample.features.levels > 2).tolist(),
                params=options,
                **more,
            )

        weights = derivatives.weights if np.ptp(derivatives.weights) else None
        train = dataset(problem.train, weight=weights).construct()
        if not any(train.feature_num_bin(at) > 1 for at in range(train.num_feature())):
            # With nothing to split on, LightGBM refuses a custom loss.
            built_in = {"objective": "multiclass" if derivatives.outputs > 1 else "regression"}
            options |= built_in
        booster = lightgbm.Booster(options, train)
        if problem.held_out is not None:
            booster.add_valid(dataset(problem.held_out, reference=train), "held_out")
        outputs: list[Array] = [None]

        def read_held_out(predictions: Array, _: Any) -> tuple[str, float, bool]:
            if built_in and problem.classes:
                both = predictions if predictions.ndim > 1 else np.c_[1 - predictions, predictions]
                predictions = problem.link.scores(both) - start
            outputs[0] = predictions
            return "unused", 0.0, False

        def custom(raw: Array, _: Any) -> tuple[Array, Array]:
            gradient, hessian = derivatives(raw)
            return gradient.reshape(raw.shape), hessian.reshape(raw.shape)

        pace = Pace(problem.stopping, self.learning_rate, self.max_learning_rate)
        for rounds in range(1, self.n_estimators + 1):
            booster.update(fobj=None if built_in else custom)
            # On a long table, the next check may be seconds away.
            late = self.max_learning_rate is not None and problem.stopping.expired()
            if late or self.due(rounds):
                booster.eval_valid(read_held_out)
                if self.finished(problem, rounds, outputs[0]):
                    break
            if rate := pace.new_rate(rounds):
                booster.reset_parameter({"learning_rate": rate})
        return Trees(booster.model_to_string(num_iteration=problem.stopping.best_step))

    def importance(self, problem: Problem) -> Array:
        """The gain of a few small trees on a sample."""
        rows = draw(np.arange(len(problem.train.truth)), PILOT_ROWS, problem.seed)
        pilot = LightGBM(
            learning_rate=0.3,
            n_estimators=max(2, PILOT_TREES // len(problem.offset)),
            num_leaves=24,
            max_bin=63,
            feature_fraction=0.5,
        )
        trees = pilot.boost(replace(problem, train=problem.train.take(rows), stopping=Stopping()))
        with trees.parsed() as booster:
            return booster.feature_importance("gain")

    def raw(self, booster: Any, features: Features) -> Array:
        # A journal of an earlier release holds LightGBM's own booster.
        trees = booster if isinstance(booster, Trees) else Trees("", booster)
        return trees.raw(features.matrix)

    def to_bytes(self, booster: Any) -> bytes:
        return str(booster.model_to_string()).encode()

    def from_bytes(self, content: bytes) -> Any:
        if b"\nend of parameters" not in content:  # LightGBM would abort the process
            raise ValueError(f"{self.file} is cut short")
        trees = Trees(content.decode())
        with trees.parsed():  # so that a damaged file fails as it is loaded
            return trees


def _constraints(features: Features) -> dict[str, Any]:
    if not features.increasing.any():
        return {}
    # The finer method finds a leaf's neighbours by their thresholds, which a blank does not obey.
    blanks = np.isnan(features.matrix).any(axis=0)[features.levels <= 2].any()
    return {
        "monotone_constraints": features.increasing.astype(int).tolist(),
        "monotone_constraints_method": "basic" if blanks else "intermediate",
    }
