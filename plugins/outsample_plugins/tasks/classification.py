"""Classification, of two classes or many."""

import math
import re
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from outsample.api import (
    Array,
    Calibration,
    Cases,
    Chart,
    Claim,
    InputError,
    Label,
    Link,
    Loss,
    Task,
    Truth,
    listed,
)
from outsample_plugins.losses.probabilities import LogLoss
from outsample_plugins.losses.rankings import AUC, f1_score
from outsample_plugins.tasks import class_charts, words

MOST_INTEGER_CLASSES = 10
MOST_CLASSES = 1000
MOST_LONE_CLASSES = 50  # in a target where nearly every row has a class of its own
NAMES_CLASSES = re.compile(r"(^|[\W_])(class|category|type|cluster|digit)([\W_]?id)?$", re.I)
MOST_SELECTED = 5  # classes, for each to have its selection rate
CALIBRATION_CELLS = 200_000


class Classification(Task):
    """Predicts one of a set of labels, with a probability for each."""

    name = "classification"
    outcome = "class"
    default_loss = "log_loss"

    labels: tuple[Label, ...] = ()
    positive: int | None = None
    threshold: float | None = None

    def claim(self, target: pd.Series) -> Claim | None:
        if not types.is_numeric_dtype(target) or types.is_bool_dtype(target):
            return Claim(3, f'"{target.name}" holds {len(_labels(target))} labels')
        if target.head(10 * MOST_CLASSES).nunique() > MOST_CLASSES:
            return None
        values = _labels(target)
        distinct = len(values)
        if distinct <= 2:
            return Claim(3, f'"{target.name}" has only two values')
        if not (values % 1 == 0).all():
            return None
        if NAMES_CLASSES.search(str(target.name)) and distinct <= len(target) / 3:
            return Claim(2, f'"{target.name}" is named for classes, and holds {distinct} codes')
        few = distinct <= min(MOST_INTEGER_CLASSES, len(target) / 3)
        return Claim(2 if few else 0, f'"{target.name}" holds only {distinct} whole numbers')

    def bind(self, target: pd.Series, positive: Label | None) -> Self:
        values = _labels(target)
        if types.is_float_dtype(values) and len(values) > 2 and not (values % 1 == 0).all():
            raise InputError(
                f'Unknown label type: "{target.name}" is continuous. It suits regression.'
            )
        labels = sorted(values.tolist())
        if len(labels) < 2:
            raise InputError(
                f'The target "{target.name}" has one class, "{labels[0]}", so there is nothing to '
                "learn. It needs at least two."
            )
        if len(labels) > MOST_CLASSES:
            raise InputError(
                f'The target "{target.name}" has {len(labels)} classes, and the limit is '
                f"{MOST_CLASSES}. Is it an id, or a number with text in it?"
            )
        if len(labels) > max(MOST_LONE_CLASSES, 0.9 * len(target)):
            raise InputError(
                f'The target "{target.name}" has {len(labels)} classes in {len(target)} rows, so '
                "hardly any repeats. Is it an id, or a number with text in it?"
            )
        return self.configured({"labels": labels, "positive": None}).deciding(positive, None)

    def deciding(self, positive: Label | None, threshold: float | None) -> Self:
        at = self.positive if positive is None else self.cases.position(positive, "--positive")
        if threshold is not None and len(self.labels) != 2:
            raise InputError(f"--threshold is for two classes, and there are {len(self.labels)}.")
        if threshold is not None and at is None:
            raise InputError(
                "--threshold is of the positive class's probability. Say which class that is with "
                f"--positive: the labels are {listed(self.labels)}."
            )
        return self.configured({"positive": at, "threshold": threshold})

    def encode(self, target: pd.Series) -> Array:
        if len(self.labels) == 2 and target.dtype.kind in "iubf":  # needs no hashing
            return np.stack(
                [target.to_numpy() == label for label in self.labels], axis=1, dtype=np.float32
            )
        codes, found = pd.factorize(target, use_na_sentinel=False)
        positions = pd.Index(self.labels).get_indexer(_plain(found))
        return (positions[:, None] == np.arange(len(self.labels))).astype(np.float32).take(codes, 0)

    @property
    def cases(self) -> Cases:
        return Cases(labels=self.labels, positive=self.positive, threshold=self.threshold)

    def strata(self, truth: Truth) -> Array:
        return truth.values.argmax(axis=1)

    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        # A hundredth of a row for each class keeps one that these rows lack possible.
        totals = truth.weights @ truth.values + 0.01 * truth.weights.mean()
        return totals / totals.sum()

    def naive(self, learned_from: Truth, past: Array, now: Array, loss: Loss) -> Array:
        """How often each class has followed that earlier value."""
        weights = learned_from.weights / learned_from.weights.mean()
        counts = pd.DataFrame(learned_from.values * weights[:, None]).groupby(past).sum()
        totals = counts.reindex(now, fill_value=0).to_numpy() + self.baseline(learned_from, loss)
        return totals / totals.sum(axis=1, keepdims=True)

    def calibrate(self, predictions: Array, truth: Truth, loss: Loss) -> Calibration:
        """One temperature, drawn towards 1 where rows are few; and smoothing towards even odds."""
        from scipy.optimize import minimize_scalar

        judge = loss if loss.differentiable else LogLoss()
        # No mistake in a few hundred rows does not show that one cannot happen.
        smoothing = 0.2 / len(truth)
        rows = slice(None, None, 1 + predictions.size // CALIBRATION_CELLS)
        scores, truth = Link.LOGIT.scores(predictions[rows]), truth.take(rows)

        def penalised(log_sharpness: float) -> float:
            adjusted = _calibrated(scores, math.exp(-log_sharpness), smoothing)
            return float(judge.risk(adjusted, truth)) + 2 * log_sharpness**2 / len(truth)

        best = minimize_scalar(penalised, bounds=(-2, 1.5), options={"xatol": 0.01})
        return {"temperature": math.exp(-best.x), "smoothing": smoothing}

    def adjust(self, predictions: Array, calibration: Calibration) -> Array:
        if not calibration:
            return predictions
        # Up to release 0.4.0, models and journals stored the smoothing as "doubt".
        smoothing = calibration["smoothing" if "smoothing" in calibration else "doubt"]
        return _calibrated(Link.LOGIT.scores(predictions), calibration["temperature"], smoothing)

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        labels = np.array(self.labels, object if isinstance(self.labels[0], str) else None)
        columns = {f"probability_{label}": predictions[:, i] for i, label in enumerate(self.labels)}
        return {"prediction": labels[loss.decisions(predictions, cases)], **columns}

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        from sklearn.metrics import accuracy_score, recall_score

        decisions, actual = loss.decisions(predictions, truth), truth.values.argmax(axis=1)
        weights = truth.weights * truth.values.any(axis=1)  # a label that is new counts for nothing
        present = np.unique(actual[weights > 0])
        metrics = {
            "accuracy": accuracy_score(actual, decisions, sample_weight=weights),
            # Unlike balanced_accuracy_score, this does not warn of a class that these rows lack.
            "balanced_accuracy": recall_score(
                actual, decisions, labels=present, average="macro", sample_weight=weights
            ),
            # The rest are losses too, and must agree with those.
            "f1": f1_score(np.eye(len(self.labels))[decisions], truth),
            "log_loss": LogLoss().risk(predictions, truth),
        }
        if len(present) > 1:
            metrics["auc"] = 1 - AUC().risk(predictions, truth)
        return {name: float(value) for name, value in metrics.items()}

    def row_metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, Array]:
        decisions, rows = loss.decisions(predictions, truth), np.arange(len(truth))
        wrong = 1.0 - truth.values[rows, decisions]
        if len(self.labels) > 2:
            overstated = predictions[rows, decisions] - (1 - wrong)
            shown = self.labels if len(self.labels) <= MOST_SELECTED else ()
            rates = {f"selection_rate_{each}": decisions == at for at, each in enumerate(shown)}
            return {"error_rate": wrong, "calibration": overstated, **rates}
        actual = truth.values[:, truth.focus]
        return {
            "selection_rate": decisions == truth.focus,
            "actual_rate": actual,
            "calibration": predictions[:, truth.focus] - actual,
            "error_rate": wrong,
            "false_positive_rate": np.where(actual, np.nan, wrong),
            "false_negative_rate": np.where(actual, wrong, np.nan),
        }

    def decision_rule(self, loss: Loss) -> str:
        own = loss.overrides(Loss, "decide")
        if len(self.labels) > 2:
            chosen = f"best class under {loss}" if own else "likeliest class"
            return f"It answers with the {chosen}."
        opening = f'It answers "{self.labels[self.cases.focus]}" where its probability is above'
        if self.threshold is not None:
            return f"{opening} the threshold of {self.threshold:g}, which was given."
        if loss.reads:
            return f"{opening} a threshold that follows from each row's {listed(loss.reads)}."
        chances = np.linspace(0, 1, 100_001)
        pairs = np.column_stack([chances, 1 - chances])[:, :: -1 if self.cases.focus else 1]
        threshold = chances[np.argmax(loss.decide(pairs, self.cases) == self.cases.focus)]
        return f"{opening} the threshold of {threshold:.3g}{f', the best under {loss.name}' * own}."

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        decisions = loss.decisions(predictions, truth)
        return [
            class_charts.confusion(decisions, truth),
            class_charts.calibration(predictions, truth),
            *class_charts.rankings(predictions, decisions, truth),
        ]

    def headline(
        self, loss: Loss, metrics: dict[str, float], baseline: dict[str, float], trivial: str
    ) -> str:
        if loss.overrides(Loss, "decide"):  # it gives up accuracy on purpose
            return super().headline(loss, metrics, baseline, trivial)
        who = f"At the threshold of {self.threshold:g}, the" if self.threshold else "The"
        return (
            f"{who} model was right on {metrics['accuracy']:.1%} of the rows that it was tested "
            f"on. {words.opening(trivial)} is right on {baseline['accuracy']:.1%}."
        )


def _calibrated(scores: Array, temperature: float, smoothing: float) -> Array:
    chances = Link.LOGIT.predictions(scores / temperature)
    return (1 - smoothing) * chances + smoothing / chances.shape[-1]


def _labels(target: pd.Series) -> pd.Series:
    if target.dtype.kind in "iub" and int(high := target.max()) - int(low := target.min()) == 1:
        return _plain([low, high])  # many times quicker than hashing every row
    return _plain(target.unique())


def _plain(labels: Any) -> pd.Series:
    """Labels as booleans, numbers or text, which a manifest can hold."""
    values = pd.Series(pd.Series(labels).tolist())
    return values if types.is_numeric_dtype(values) else values.astype("str")
