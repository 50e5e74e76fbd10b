"""Gradient-boosted trees, from LightGBM."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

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
    Trial,
)
from outsample_plugins.hypotheses.openmp import imported

FEWEST_FEATURES = 5  # that a tree sees; with fewer it cannot find how they interact
CACHED_TREES = 40
ROWS_TO_REPAY = 300  # the cost of a call for each of those


class LightGBM(Booster):
    name = "lightgbm"
    bias = "The answer is a sum of many small trees, each mending what the earlier ones missed."
    requires = ("lightgbm",)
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

    def starts(self, shape: Shape) -> Sequence[Start]:
        varied = {"learning_rate": 0.06, "feature_fraction": 0.4, "target_encoding": True}
        random = {"learning_rate": 0.08, "extra_trees": True}
        few = shape.width <= 100  # among more, random pairs and splits rarely hit what matters
        # On a long table the first should come first, as the one fit that the least budget allows.
        long = shape.rows > 10_000 * shape.outputs
        paired = {"num_leaves": 24, "pairs": 40, "max_bin": 63}
        narrow = {"learning_rate": 0.05, "feature_fraction": 0.25, "pairs": 60}
        deep = {"num_leaves": 100, "min_samples_leaf": 5, "max_bin": 511}
        return [
            Start({"learning_rate": 0.12, "max_bin": 127}, 90 if long else 30),
            Start(varied | random | paired, 25 if few else 5),
            Start(varied | {"learning_rate": 0.12, "num_leaves": 6, "max_bin": 1023}, 9),
            # The log link suits a target whose effects multiply, such as a price.
            Start(varied | {"learning_rate": 0.08, "max_bin": 511}, 12, loss="poisson"),
            Start(varied | {"subsample": 0.8, "min_samples_leaf": 20, "reg_lambda": 5.0}, 10),
            Start(varied | narrow, 18 if few else 2),
            Start(random | {"num_leaves": 64, "min_samples_leaf": 4}, 6),
            Start({"learning_rate": 0.04, "feature_fraction": 0.5} | deep, 8),
        ]

    def seconds(self, shape: Shape) -> float:
        columns = max(FEWEST_FEATURES, self.width(shape) * self.feature_fraction)
        leaves = min(self.num_leaves, shape.rows / self.min_samples_leaf / 2)
        rounds = min(
            self.n_estimators,
            3.5 * shape.rows**0.3 / self.learning_rate * (31 / self.num_leaves) ** 0.4,
        )
        scanning = shape.rows * (8e-9 + 3e-10 * columns * math.log2(self.num_leaves))
        splitting = leaves * (3e-6 + columns * min(self.max_bin, 255) * 3e-9)
        return float(0.005 + shape.outputs**0.9 * rounds * (scanning + splitting + 3e-5))

    def built_in(self, problem: Problem) -> dict[str, Any] | None:
        """LightGBM's own version of the training loss: quicker, and otherwise the same."""
        name = problem.loss.name if problem.loss else None
        if name == "log_loss":
            return {"objective": "binary" if problem.classes == 2 else "multiclass"}
        return {"objective": "regression"} if name == "squared_error" else None

    def boost(self, problem: Problem) -> Any:
        lightgbm = imported("lightgbm")
        derivatives, built_in = LossDerivatives(problem), self.built_in(problem)
        width = problem.train.features.matrix.shape[1]
        options = {
            **(built_in or {"objective": "none"}),
            "num_class": derivatives.outputs,
            "learning_rate": self.learning_rate,
            "num_leaves": self.num_leaves,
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
            "num_threads": 1,
            "seed": problem.seed,
            "verbose": -1,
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

        for rounds in range(1, self.n_estimators + 1):
            booster.update(fobj=None if built_in else custom)
            if self.due(rounds):
                booster.eval_valid(read_held_out)
                if self.finished(problem, rounds, outputs[0]):
                    break
        text = booster.model_to_string(num_iteration=problem.stopping.best_step)
        return lightgbm.Booster(model_str=text)

    def raw(self, booster: Any, features: Features) -> Array:
        # Each row walks every tree that is asked for, so ask for as many as stay in the cache.
        rounds, matrix = booster.current_iteration(), features.matrix
        span = math.ceil(CACHED_TREES / booster.num_model_per_iteration())
        span = span if len(matrix) >= ROWS_TO_REPAY else rounds
        return sum(
            booster.predict(matrix, first, span, raw_score=True, num_threads=1)
            for first in range(0, max(rounds, 1), max(span, 1))
        )

    def to_bytes(self, booster: Any) -> bytes:
        return str(booster.model_to_string()).encode()

    def from_bytes(self, content: bytes) -> Any:
        if b"\nend of parameters" not in content:  # LightGBM would abort the process
            raise ValueError(f"{self.file} is cut short")
        return imported("lightgbm").Booster(model_str=content.decode())
