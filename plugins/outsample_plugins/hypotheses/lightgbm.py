"""Gradient-boosted trees, from LightGBM."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from outsample.api import Array, Features, Problem, Sample, Shape, Start, Trial
from outsample_plugins.hypotheses import derived
from outsample_plugins.hypotheses.boosting import ROUNDS_BETWEEN_CHECKS, Booster, Newton, imported

FEWEST_FEATURES = 5  # that a tree sees; with fewer it cannot find how they interact
CACHED_TREES = 40
ROWS_TO_REPAY = 300  # the cost of a call for each of those


class LightGBM(Booster):
    name = "lightgbm"
    bias = "The answer is a sum of many small trees, each mending what the earlier ones missed."
    requires = ("lightgbm",)
    file = "booster.txt"

    leaves: int = Field(default=31, ge=2)
    leaf_rows: PositiveInt = 10
    rows: float = Field(default=1.0, gt=0, le=1)
    """The share of rows that each tree sees."""
    bins: int = Field(default=255, ge=2)
    random_splits: bool = False

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("rate", 0.02, 0.12, log=True)
        trial.suggest_int("leaves", 3, 128, log=True)
        trial.suggest_int("leaf_rows", 2, 64, log=True)
        trial.suggest_float("features", 0.2, 1.0)
        trial.suggest_float("rows", 0.6, 1.0)
        trial.suggest_float("l2", 0.01, 30, log=True)
        trial.suggest_categorical("bins", [63, 127, 255, 1023])
        trial.suggest_categorical("random_splits", [False, True])
        trial.suggest_categorical("target_means", [False, True])
        trial.suggest_categorical("pairs", [0, 20, 60])

    def starts(self, shape: Shape) -> Sequence[Start]:
        varied = {"rate": 0.06, "features": 0.4, "target_means": True}
        random = {"rate": 0.08, "random_splits": True}
        few = shape.width <= 100  # among more, random pairs and splits rarely hit what matters
        return [
            # On a long table it should come first, as the one fit that the least budget allows.
            Start({"rate": 0.12, "bins": 127}, 90 if shape.rows > 10_000 * shape.outputs else 30),
            Start(varied | random | {"leaves": 24, "pairs": 40, "bins": 63}, 25 if few else 5),
            Start(varied | {"rate": 0.12, "leaves": 6, "bins": 1023}, 9),
            # The log link suits a target whose effects multiply, such as a price.
            Start(varied | {"rate": 0.08, "bins": 511}, 12, loss="poisson"),
            Start(varied | {"rows": 0.8, "leaf_rows": 20, "l2": 5.0}, 10),
            Start(varied | {"rate": 0.05, "features": 0.25, "pairs": 60}, 18 if few else 2),
            Start(random | {"leaves": 64, "leaf_rows": 4}, 6),
            Start({"rate": 0.04, "features": 0.5, "leaves": 100, "leaf_rows": 5, "bins": 511}, 8),
        ]

    def seconds(self, shape: Shape) -> float:
        columns = max(FEWEST_FEATURES, (derived.width(shape) + self.pairs) * self.features)
        leaves = min(self.leaves, shape.rows / self.leaf_rows / 2)
        rounds = min(self.rounds, 3.5 * shape.rows**0.3 / self.rate * (31 / self.leaves) ** 0.4)
        scanning = shape.rows * (8e-9 + 3e-10 * columns * math.log2(self.leaves))
        splitting = leaves * (3e-6 + columns * min(self.bins, 255) * 3e-9)
        return float(0.005 + shape.outputs**0.9 * rounds * (scanning + splitting + 3e-5))

    def built_in(self, problem: Problem) -> dict[str, Any] | None:
        """LightGBM's own version of the training loss: quicker, and otherwise the same."""
        name = problem.loss.name if problem.loss else None
        if name == "log_loss":
            return {"objective": "binary" if problem.classes == 2 else "multiclass"}
        return {"objective": "regression"} if name == "squared_error" else None

    def boost(self, problem: Problem) -> Any:
        lightgbm = imported("lightgbm")
        newton, built_in = Newton(problem), self.built_in(problem)
        width = problem.train.features.matrix.shape[1]
        options = {
            **(built_in or {"objective": "none"}),
            "num_class": newton.outputs,
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(self.leaf_rows, max(1, len(newton.weights) // 20)),
            "min_data_in_bin": 1 if len(newton.weights) < 200 else 3,
            "feature_fraction": min(1.0, max(self.features, FEWEST_FEATURES / width)),
            "bagging_fraction": self.rows if len(newton.weights) >= 20 else 1.0,
            "bagging_freq": 1,
            "lambda_l2": self.l2,
            "max_bin": self.bins,
            "extra_trees": self.random_splits,
            "min_data_per_group": min(100, max(1, len(newton.weights) // 40)),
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
        start = problem.offset if built_in and problem.classes else np.zeros(newton.outputs)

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

        weights = newton.weights if np.ptp(newton.weights) else None
        train = dataset(problem.train, weight=weights).construct()
        if not any(train.feature_num_bin(at) > 1 for at in range(train.num_feature())):
            # With nothing to split on, LightGBM refuses a custom loss.
            built_in = {"objective": "multiclass" if newton.outputs > 1 else "regression"}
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
            slope, bend = newton(raw)
            return slope.reshape(raw.shape), bend.reshape(raw.shape)

        for rounds in range(1, self.rounds + 1):
            booster.update(fobj=None if built_in else custom)
            if rounds % ROUNDS_BETWEEN_CHECKS == 0 or rounds == self.rounds:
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
