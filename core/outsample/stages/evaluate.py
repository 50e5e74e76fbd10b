"""The evaluate stage: how wrong the model is on rows that played no part in making it."""

from dataclasses import dataclass

import numpy as np

from outsample.api import Array, Loss, Truth
from outsample.dataset import Split
from outsample.stages.fit import Fit

TRAIN_ROWS = 20_000  # the training loss is measured on at most this many development rows
RESAMPLES = 1000
RESAMPLED_CELLS = 20_000_000


@dataclass(frozen=True)
class Evaluation:
    train_loss: float
    validation_loss: float
    test_loss: float
    test_interval: tuple[float, float]
    """A 95% interval for the loss on new rows."""
    baseline_loss: float
    """The test loss of the best constant prediction."""
    metrics: dict[str, float]
    baseline_metrics: dict[str, float]
    test_rows: int

    @property
    def losses(self) -> dict[str, float]:
        """Under the names that MLflow and the JSON share."""
        return {
            "train_loss": self.train_loss,
            "validation_loss": self.validation_loss,
            "test_loss": self.test_loss,
            "gap": self.test_loss - self.train_loss,
            "baseline_loss": self.baseline_loss,
        }


def rows_to_score(split: Split) -> int:
    """How many rows `evaluate` will predict, for which the search must leave time."""
    return min(len(split.development.rows), TRAIN_ROWS) + len(split.test)


def evaluate(fitted: Fit, split: Split) -> Evaluation:
    model, development, truth = fitted.model, split.development, split.test.truth
    task, loss = model.question.task, fitted.loss
    seen = development.rows.sample(TRAIN_ROWS)
    predictions = model.predictions(split.test.inputs)
    # The baseline gets a decision rule of its own, and not the one tuned for the model.
    untuned, known = development.question.loss, development.rows.truth
    constant = task.baseline(known, untuned)
    trivial = untuned.tuned(np.tile(constant, (len(known), 1)), known)
    guesses = np.tile(constant, (len(truth), 1))
    baseline_loss = float(trivial.risk(guesses, truth))
    return Evaluation(
        train_loss=float(loss.risk(model.predictions(seen.inputs), seen.truth)),
        validation_loss=fitted.validation_loss,
        test_loss=float(loss.risk(predictions, truth)),
        test_interval=_interval(loss, predictions, truth, baseline_loss),
        baseline_loss=baseline_loss,
        metrics=task.metrics(predictions, truth, loss),
        baseline_metrics=task.metrics(guesses, truth, trivial),
        test_rows=len(truth),
    )


def _interval(loss: Loss, predictions: Array, truth: Truth, baseline: float) -> tuple[float, float]:
    random, rows = np.random.default_rng(0), len(truth)
    values = loss.values(predictions, truth) if loss.per_row else None

    def resampled() -> float:
        drawn = random.integers(rows, size=rows)
        if values is None:
            return float(loss.risk(predictions[drawn], truth.take(drawn)))
        return float(np.average(values[drawn], weights=truth.weights[drawn]))

    count = int(np.clip(RESAMPLED_CELLS // rows, 100, RESAMPLES if loss.per_row else 200))
    low, high = np.quantile([resampled() for _ in range(count)], [0.025, 0.975])
    # A resample holds no mistake that the test rows happened to miss, so allow for a few.
    risk = float(loss.risk(predictions, truth))
    unseen = (rows * risk + 6 * baseline) / (rows + 6)
    return min(float(low), risk), max(float(high), unseen, risk)
