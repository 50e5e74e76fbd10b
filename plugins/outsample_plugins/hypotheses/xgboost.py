"""Gradient-boosted trees, from XGBoost."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from outsample.api import Array, Booster, Features, LossDerivatives, Problem, Shape, Start, Trial
from outsample_plugins.hypotheses.openmp import imported


class XGBoost(Booster):
    name = "xgboost"
    bias = "The answer is a sum of many trees of one depth, each mending the earlier ones."
    requires = ("xgboost",)
    seconds_to_import = 1.3
    file = "booster.ubj"
    renamed: ClassVar = {"depth": "max_depth"}

    max_depth: PositiveInt = 6
    target_encoding: bool = True

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("learning_rate", 0.02, 0.15, log=True)
        trial.suggest_int("max_depth", 2, 10)
        trial.suggest_float("feature_fraction", 0.3, 1.0)
        trial.suggest_float("reg_lambda", 0.1, 30, log=True)

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=1)]

    def constrained(self) -> Self:
        return self

    def seconds(self, shape: Shape) -> float:
        return shape.outputs * (0.05 + 1e-6 * shape.rows * shape.width) * 0.1 / self.learning_rate

    def boost(self, problem: Problem) -> Any:
        xgboost = imported("xgboost")
        derivatives = LossDerivatives(problem)
        samples = [problem.train, *([problem.held_out] if problem.held_out else [])]
        train, *held_out = [xgboost.DMatrix(s.features.matrix, nthread=1) for s in samples]
        options: dict[str, Any] = {
            "num_target": derivatives.outputs,
            "base_score": 0.0,
            "eta": self.learning_rate,
            "max_depth": self.max_depth,
            "colsample_bynode": self.feature_fraction,
            "lambda": self.reg_lambda,
            "min_child_weight": 0.1,
            "nthread": 1,
            "seed": problem.seed,
            "verbosity": 0,
        }
        if (increasing := problem.train.features.increasing).any():
            options["monotone_constraints"] = tuple(increasing.astype(int).tolist())
        train.set_label(np.zeros((train.num_row(), derivatives.outputs)))
        booster = xgboost.Booster(options, [train, *held_out])
        for rounds in range(1, self.n_estimators + 1):
            gradient, hessian = derivatives(booster.predict(train, output_margin=True))
            booster.boost(train, rounds - 1, grad=gradient, hess=hessian)
            if self.due(rounds):
                raw = booster.predict(held_out[0], output_margin=True) if held_out else None
                if self.finished(problem, rounds, raw):
                    break
        return booster[: problem.stopping.best_step]

    def raw(self, booster: Any, features: Features) -> Array:
        return booster.inplace_predict(features.matrix, predict_type="margin")

    def to_bytes(self, booster: Any) -> bytes:
        return bytes(booster.save_raw("ubj"))

    def from_bytes(self, content: bytes) -> Any:
        return imported("xgboost").Booster({"nthread": 1}, model_file=bytearray(content))
