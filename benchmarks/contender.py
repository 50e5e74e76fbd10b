"""Fit one system on one table and write its measurements as JSON.

`compare.py` runs this in a fresh process, under the peers' Python or ours.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

Predict = Callable[[pd.DataFrame], Any]
Fit = Callable[[pd.DataFrame, pd.Series], Predict]
CORES = 2


def autogluon(preset: str, task: str, budget: float, scratch: str) -> Fit:
    from autogluon.tabular import TabularPredictor

    settings = {"dynamic_stacking": False, "num_stack_levels": 0} if preset == "best" else {}

    def fit(inputs: pd.DataFrame, target: pd.Series) -> Predict:
        metric = "root_mean_squared_error" if task == "regression" else "log_loss"
        model = TabularPredictor(
            "__target__", problem_type=task, eval_metric=metric, path=scratch, verbosity=0
        ).fit(
            inputs.assign(__target__=target),
            presets=f"{preset}_quality",
            time_limit=budget,
            num_cpus=CORES,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
            **settings,
        )
        model.persist()
        if task == "regression":
            return model.predict
        return lambda rows: model.predict_proba(rows).reindex(columns=np.unique(target))

    return fit


def flaml(_: str, task: str, budget: float, scratch: str) -> Fit:
    from flaml import AutoML

    def fit(inputs: pd.DataFrame, target: pd.Series) -> Predict:
        model = AutoML()
        kind, metric = (task, "rmse") if task == "regression" else ("classification", "log_loss")
        model.fit(
            inputs, target, task=kind, metric=metric, time_budget=budget, n_jobs=CORES, verbose=0
        )
        return model.predict if task == "regression" else model.predict_proba

    return fit


def lightgbm(_: str, task: str, budget: float, scratch: str) -> Fit:
    """As a practised user first types it: stopped early on a tenth of the rows, or by the clock."""
    import lightgbm as lgb

    def fit(inputs: pd.DataFrame, target: pd.Series) -> Predict:
        deadline = time.perf_counter() + budget
        dates = list(inputs.select_dtypes("datetime"))
        words = inputs.columns.difference(inputs.select_dtypes(["number", "bool"]).columns)
        types = {c: pd.CategoricalDtype(inputs[c].dropna().unique()) for c in words}
        types |= dict.fromkeys(dates, "int64")

        def prepare(rows: pd.DataFrame) -> pd.DataFrame:
            return rows.astype(types).set_axis(range(rows.shape[1]), axis=1)

        losses = []

        def clock(state: Any) -> None:
            losses.append(state.evaluation_result_list)
            if time.perf_counter() > deadline:
                best = min(range(len(losses)), key=lambda step: losses[step][0][2])
                raise lgb.EarlyStopException(best, losses[best])

        classes = None if task == "regression" else target
        train, held_out, known, truth = train_test_split(
            prepare(inputs), target, test_size=0.1, random_state=0, stratify=classes
        )
        model = (lgb.LGBMRegressor if classes is None else lgb.LGBMClassifier)(
            n_estimators=100_000,
            learning_rate=0.05,
            num_leaves=int(np.clip(len(inputs) // 400, 15, 255)),
            colsample_bytree=0.7,
            reg_lambda=1,
            n_jobs=CORES,
            verbose=-1,
        )
        stopping = [lgb.early_stopping(50, verbose=False), clock]
        model.fit(train, known, eval_X=held_out, eval_y=truth, callbacks=stopping)
        predict = model.predict if classes is None else model.predict_proba
        return lambda rows: predict(prepare(rows))

    return fit


def outsample(tuning: str, task: str, budget: float, scratch: str) -> Fit:
    from outsample import AutoClassifier, AutoRegressor

    def fit(inputs: pd.DataFrame, target: pd.Series) -> Predict:
        learner = AutoRegressor if task == "regression" else AutoClassifier
        model = learner(budget=budget, workers=CORES, tuning=tuning or "tpe").fit(inputs, target)
        return model.predict if task == "regression" else model.predict_proba

    return fit


def seconds(call: Predict, rows: pd.DataFrame) -> float:
    start = time.perf_counter()
    call(rows)
    return time.perf_counter() - start


def measure(job: dict[str, Any], scratch: str) -> dict[str, float]:
    inputs = pd.read_parquet(job["path"])
    target = inputs.pop(job["target"])
    regression = job["task"] == "regression"
    if not regression:
        target = pd.Series(pd.factorize(target, sort=True)[0], index=target.index)
    train, test, known, truth = train_test_split(
        inputs,
        target,
        test_size=1 / 3,
        random_state=job["split"],
        stratify=None if regression else target,
    )
    family, _, variant = job["system"].partition("_")
    systems = {system.__name__: system for system in (autogluon, flaml, lightgbm, outsample)}
    fit = systems[family](variant, job["task"], job["budget"], scratch)
    start = time.perf_counter()
    predict = fit(train, known)
    fit_seconds = time.perf_counter() - start
    score = root_mean_squared_error if regression else log_loss
    predict(test[:300])  # so that the batch's time has no first use in it
    start = time.perf_counter()
    predictions = np.asarray(predict(test), dtype=float)
    batch_seconds = time.perf_counter() - start
    covered = {}
    if regression and family == "outsample":
        within = truth.between(*predict.__self__.predict_interval(test).T)
        covered = {"covered": round(float(within.mean()), 4)}
    return covered | {
        "loss": float(score(truth, predictions)),
        "fit_s": round(fit_seconds, 2),
        "row_ms": round(
            1000 * statistics.median(seconds(predict, test.iloc[[i]]) for i in range(11)), 2
        ),
        "batch_rows_s": round(len(test) / batch_seconds),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(sys.argv[2]).write_text(json.dumps(measure(json.loads(sys.argv[1]), folder)))
