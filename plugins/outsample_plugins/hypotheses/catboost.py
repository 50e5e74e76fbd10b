"""Gradient-boosted symmetric trees, from CatBoost."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat

from outsample.api import Array, Booster, Features, LossDerivatives, Problem, Shape, Start, Trial

MOST_STAGE_ROUNDS = 25


class CatBoost(Booster):
    """CatBoost calls a custom loss row by row, which is too slow. So it is grown in stages,
    each of which fits its trees to one Newton step of the training loss."""

    name = "catboost"
    bias = "The answer is a sum of many trees that each ask the same questions of every row."
    requires = ("catboost",)
    seconds_to_import = 0.7
    file = "booster.cbm"
    renamed: ClassVar = {"depth": "max_depth"}

    max_depth: int = Field(default=6, ge=1, le=12)
    reg_lambda: NonNegativeFloat = 3.0
    target_encoding: bool = True

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("learning_rate", 0.03, 0.15, log=True)
        trial.suggest_int("max_depth", 3, 8)
        trial.suggest_float("reg_lambda", 0.3, 30, log=True)

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=3)]

    def constrained(self) -> Self:
        return self

    def seconds(self, shape: Shape) -> float:
        return shape.outputs * (0.2 + 2e-6 * shape.rows * shape.width) * 0.1 / self.learning_rate

    def boost(self, problem: Problem) -> Any:
        import catboost

        derivatives = LossDerivatives(problem)
        features, held_out = problem.train.features, problem.held_out
        if not (np.fmax.reduce(features.matrix) > np.fmin.reduce(features.matrix)).any():
            raise ValueError("every feature is constant")
        exact = problem.loss is not None and problem.loss.quadratic
        per_stage = MOST_STAGE_ROUNDS if exact else max(1, min(round(0.8 / self.learning_rate), 25))
        raw = np.zeros((len(derivatives.weights), derivatives.outputs))
        held_out_raw = np.zeros((len(held_out.truth), derivatives.outputs)) if held_out else None
        stages: list[Any] = []
        rising = dict.fromkeys(np.flatnonzero(features.increasing).tolist(), 1)
        while not stages or not self.finished(problem, per_stage * len(stages), held_out_raw):
            gradient, hessian = derivatives(raw)
            weights = hessian.mean(axis=1) + 1e-6 * derivatives.weights
            steps = np.clip(-gradient / weights[:, None] / np.sqrt(derivatives.outputs), -20, 20)
            if stages and np.ptp(steps) < 1e-9:
                break
            stage = catboost.CatBoostRegressor(
                loss_function="MultiRMSE" if derivatives.outputs > 1 else "RMSE",
                iterations=per_stage,
                learning_rate=self.learning_rate,
                depth=self.max_depth,
                l2_leaf_reg=self.reg_lambda,
                rsm=self.feature_fraction,
                boost_from_average=False,
                allow_const_label=True,
                random_seed=problem.seed + len(stages),
                thread_count=1,
                allow_writing_files=False,
                logging_level="Silent",
                **({"monotone_constraints": rising, "model_shrink_rate": 0} if rising else {}),
            )
            stages.append(stage.fit(features.matrix.copy(), steps, sample_weight=weights))
            raw += self.raw(stage, features).reshape(raw.shape)
            if held_out and held_out_raw is not None:
                held_out_raw += self.raw(stage, held_out.features).reshape(held_out_raw.shape)
        return catboost.sum_models(stages[: (problem.stopping.best_step or 0) // per_stage or 1])

    def raw(self, booster: Any, features: Features) -> Array:
        # CatBoost marks the array that it is given as read-only.
        return booster.predict(features.matrix.view(), "RawFormulaVal", thread_count=1)

    def to_bytes(self, booster: Any) -> bytes:
        return bytes(booster._serialize_model())  # what `save_model` writes

    def from_bytes(self, content: bytes) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=content)
