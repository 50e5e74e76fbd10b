"""Measures a model's reasons against exact Shapley values, and against `shap`, which it needs.

A table of over ten columns has too many sets to count. There, the reference is 2,048 paths a row.
"""

import argparse
import math
import time
import warnings

import numpy as np
import pandas as pd

from outsample import AutoClassifier, AutoRegressor
from outsample.model.explanation.paths import RowPool
from outsample.model.explanation.shapley import Explainer

MOST_ROWS = 30_000


def mixing(model, inputs):
    """Predicts for rows of positions among the background's rows, and then those of `inputs`."""
    pool = RowPool([model.background, inputs], model.problem.schema.sources)
    return lambda picks: model.predictions(pool.mixed(np.asarray(picks, np.int64)))


def exact(model, inputs, outputs):
    predict, count, width = mixing(model, inputs), len(model.background), inputs.shape[1]
    sets = np.arange(2**width)
    masks, values = sets[:, None] >> np.arange(width) & 1, np.empty((len(inputs), width))
    shares = np.array([1 / width / math.comb(width - 1, min(n, width - 1)) for n in masks.sum(1)])
    for row, output in enumerate(outputs):
        picks = np.where(masks[:, None], count + row, np.arange(count)[:, None])
        worth = predict(picks.reshape(-1, width))[:, output].reshape(-1, count).mean(axis=1)
        values[row] = [shares @ (worth[sets | 1 << at] - worth) for at in range(width)]
    return values


def by_shap(model, inputs, outputs, permutations):
    import shap

    count, width, predict = len(model.background), inputs.shape[1], mixing(model, inputs)
    rows = np.tile(np.arange(count + len(inputs), dtype=float)[:, None], width)
    masker = shap.maskers.Independent(rows[:count], max_samples=count)
    explainer = shap.explainers.Permutation(predict, masker, seed=0)
    explainer(rows[count : count + 1], max_evals=2 * width + 1, silent=True)  # it compiles
    began = time.perf_counter()
    found = explainer(rows[count:], max_evals=permutations * (2 * width + 1), silent=True).values
    found = found.reshape(len(inputs), width, -1)[np.arange(len(inputs)), :, outputs]
    return found, (time.perf_counter() - began) / len(inputs)


def error(values, true):
    return np.abs(values - true).sum() / np.abs(true).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("target")
    parser.add_argument("--columns", nargs="+")
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--rows", type=int, default=1000, help="to explain, and time")
    parser.add_argument("--checked", type=int, default=40, help="of them, against the reference")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    read = pd.read_csv if given.table.endswith(".csv") else pd.read_parquet
    table = read(given.table).dropna(subset=given.target).sample(frac=1, random_state=0)[:MOST_ROWS]
    y, count = table.pop(given.target), min(given.rows, len(table) // 3)
    X, estimator = (
        table[given.columns or table.columns],
        AutoClassifier if y.nunique() < 10 else AutoRegressor,
    )
    model = estimator(budget=given.budget).fit(X[count:], y[count:]).model_
    began = time.perf_counter()
    ours = model.explain(X[:count]).to_numpy()[: given.checked, :-1]
    seconds = time.perf_counter() - began
    inputs = model.problem.schema.parse(X[: given.checked])
    ends = model.predictions(inputs)
    outputs = ends.argmax(axis=1) if ends.shape[1] > 2 else np.full(len(ends), ends.shape[1] - 1)
    if inputs.shape[1] <= 10:
        true = exact(model, inputs, outputs)
    else:  # in another order, so that its paths are not those of the estimate
        true = Explainer(model, model.background[::-1]).rough_values(inputs, ends, outputs, 2048)
    same = np.mean(np.abs(ours).argmax(axis=1) == np.abs(true).argmax(axis=1))
    theirs, each = by_shap(model, inputs[:20], outputs[:20], permutations := 2)
    # Its error falls with the root of the permutations, of which it takes at least one.
    needed = max(1, permutations * (error(theirs, true[:20]) / error(ours, true)) ** 2)
    print(
        f"{model}, {inputs.shape[1]} columns: {count} rows in {seconds:.1f} s, error "
        f"{error(ours, true):.1%}, the same top reason in {same:.0%}. shap has "
        f"{error(theirs, true[:20]):.1%} in {1000 * each:.0f} ms a row, so at our error we take "
        f"{seconds / count / (each * needed / permutations):.3f} of its time."
    )


if __name__ == "__main__":
    main()
