"""The report's pictures of a classifier."""

from typing import Any

import numpy as np

from outsample.api import Array, Chart, Grid, Marks, Truth
from outsample_plugins.losses.rankings import by_level

MOST_CLASSES = 26
BINS = 10
MOST_CURVES = 4
POINTS = 120


def confusion(decisions: Array, truth: Truth) -> Chart:
    from sklearn.metrics import confusion_matrix

    size = len(truth.labels)
    actual, weights = truth.values.argmax(axis=1), truth.weights / truth.weights.mean()
    counts = confusion_matrix(actual, decisions, labels=np.arange(size), sample_weight=weights)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    names = [str(truth.labels[position]) for position in shown]
    caption = "Test rows by their true and predicted class. The diagonal holds the right answers."
    if np.ptp(truth.weights):
        caption += " Each row counts by its weight."
    if size > MOST_CLASSES:
        caption += f" Only the {MOST_CLASSES} commonest classes are shown."
    grid = Grid(counts[np.ix_(shown, shown)], names, names)
    return Chart("Confusion matrix", caption, "predicted", "true", grid=grid)


def calibration(predictions: Array, truth: Truth) -> Chart:
    column, subject = predictions.argmax(axis=1), "the likeliest class"
    if len(truth.labels) == 2:
        column, subject = np.full(len(truth), truth.focus), f'"{truth.labels[truth.focus]}"'
    stated, happened = (
        table[np.arange(len(truth)), column] for table in (predictions, truth.values)
    )
    bins = np.array_split(np.argsort(stated), int(np.clip(len(truth) // 20, 1, BINS)))
    x, y = ([np.average(v[b], weights=truth.weights[b]) for b in bins] for v in (stated, happened))
    return Chart(
        "Calibration",
        f"Test rows in equal bins, by the probability given to {subject}. On the dashed line, a "
        "probability of 0.7 comes true 70% of the time.",
        "stated probability",
        "share that came true",
        [Marks("guide", [0, 1], [0, 1]), Marks("line", x, y)],
    )


def rankings(predictions: Array, decisions: Array, truth: Truth) -> list[Chart]:
    """ROC, precision-recall and lift: of the positive class, or of the commonest ones."""
    totals, two = truth.weights @ truth.values, len(truth.labels) == 2
    classes = [truth.focus] if two else np.argsort(-totals, kind="stable")[:MOST_CURVES]
    if not (classes := [at for at in classes if 0 < totals[at] < 0.999999 * truth.weights.sum()]):
        return []
    roc, precision, lift = [Marks("guide", [0, 1], [0, 1])], [], [Marks("guide", [0, 1], [1, 1])]

    def add(form: Any, label: str, hits: Array, misses: Array, at: int) -> None:
        recall, exact = hits / totals[at], hits / (hits + misses)
        share, origin = (hits + misses) / truth.weights.sum(), [0] * (form == "line")
        alarms = misses / (truth.weights.sum() - totals[at])
        roc.append(Marks(form, [*origin, *alarms], [*origin, *recall], label))
        precision.append(Marks(form, recall, exact, label))
        lift.append(Marks(form, share, recall / share, label))

    for at in classes:
        _, inside, outside = by_level(predictions, truth, at)
        hits, misses = np.cumsum(inside[::-1]), np.cumsum(outside[::-1])
        shares = (hits + misses) / (hits + misses)[-1]
        shown = np.unique(np.searchsorted(shares, np.linspace(0, 1, POINTS + 1)[1:] ** 1.3))
        add("line", str(truth.labels[at]), hits[shown], misses[shown], at)
        if two and (chosen := truth.weights * (decisions == at)).any():
            right = np.array([chosen @ truth.values[:, at]])
            add("points", "threshold", right, chosen.sum() - right, at)
    of = "" if two else " Each of the commonest classes is set against the rest."
    return [
        Chart(
            "ROC",
            "Every threshold's share of the class found, against its false alarms. The dashed "
            f"line is guessing.{of}",
            "false positive rate",
            "true positive rate",
            roc,
        ),
        Chart(
            "Precision and recall",
            f"As a lower threshold finds more of the class, the share chosen rightly.{of}",
            "recall",
            "precision",
            precision,
        ),
        Chart(
            "Lift",
            f"How many times commoner the class is among the highest probabilities.{of}",
            "share of rows, highest first",
            "lift",
            lift,
        ),
    ]
