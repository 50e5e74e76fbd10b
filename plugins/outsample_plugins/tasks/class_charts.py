"""The report's pictures of a classifier."""

import numpy as np

from outsample.api import Array, Chart, Grid, Marks, Truth

MOST_CLASSES = 26
BINS = 10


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
        positive = 1 if truth.positive is None else truth.positive
        column, subject = np.full(len(truth), positive), f'"{truth.labels[positive]}"'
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
