"""The checks of a task, on each example target that it claims, and on its own examples."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from outsample.api import Task, Truth
from outsample.testing.examples import default_loss, own_datasets, require


def _bound(part: Task) -> Iterator[tuple[Task, pd.Series]]:
    for values in (["a", "b", "c"] * 10, [0, 1] * 15, np.linspace(0.5, 9, 30)):
        if part.claim(target := pd.Series(values, name="target")):
            yield part.bind(target, None), target


def _truths(part: Task) -> Iterator[tuple[Task, Truth]]:
    for task, target in _bound(part):
        weights = np.ones(len(target))
        yield task, Truth(values=task.encode(target), weights=weights, labels=task.cases.labels)
    for dataset in own_datasets(part):
        yield dataset.problem.task, dataset.rows.truth


def shapes(part: Task) -> None:
    for task, truth in _truths(part):
        loss, rows = default_loss(task), len(truth.weights)
        require(len(task.strata(truth)) == len(truth) == rows, "it lost or gained rows")
        constant = task.guesses(truth, truth, loss)
        require(constant.shape == (rows, *task.baseline(truth, loss).shape), "its baselines differ")
        adjusted = task.adjust(constant, task.calibrate(constant, truth, loss))
        require(adjusted.shape == constant.shape, "calibration changes the predictions' shape")
        require(len(task.answers(adjusted, loss, truth)["prediction"]) == rows, "answers lack rows")
        metrics = task.metrics(adjusted, truth, loss)
        require(np.isfinite(list(metrics.values())).all(), "a metric is NaN or infinite")
        metrics["loss"] = float(loss.risk(adjusted, truth))
        require(
            task.headline(loss, metrics, metrics, task.trivial), "it has no words for its result"
        )


def save_and_load(part: Task) -> None:
    for task, target in _bound(part):
        loaded = part.configured(json.loads(task.model_dump_json()))
        same = np.array_equal(loaded.encode(target), task.encode(target))
        require(same, "it encodes the target differently once saved and loaded")


CHECKS = {"shapes": shapes, "save and load": save_and_load}
