"""Models that train in a fraction of a second, by which checks compare splits and capacities."""

import numpy as np
import pandas as pd

from outsample.api import Array, Truth, as_numbers

ROWS = 2400
TREES = 16
FEATURES_AT_A_SPLIT = 12
ROWS_TO_A_LEVEL = 4  # with fewer, a level's mean is mostly each row's own answer
MOST_INDICATORS = 30


def random_half(units: Array, seed: int) -> Array:
    """True for the rows of half of the units."""
    distinct, unit = np.unique(units, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(distinct)) % 2 == 0)[unit]


def numbers(values: pd.Series) -> Array:
    """A parsed column as floats: a category's code, a date's days. Missing values are NaN."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return np.where(values.isna(), np.nan, values.cat.codes)
    return as_numbers(values.to_numpy()).astype(np.float64, copy=False)


def table(inputs: pd.DataFrame) -> tuple[Array, Array]:
    """`numbers` of every column, as (columns, rows); and which of them are categories."""
    floats = np.array([kind.kind == "f" for kind in inputs.dtypes], bool)
    columns = np.empty(inputs.shape[::-1])
    columns[floats] = inputs.iloc[:, floats].to_numpy().T  # at once, since there may be thousands
    for at in np.flatnonzero(~floats):
        columns[at] = numbers(inputs.iloc[:, at])
    return columns, np.array(
        [isinstance(kind, pd.CategoricalDtype) for kind in inputs.dtypes], bool
    )


def forest(inputs: pd.DataFrame, truth: Truth, train: Array, min_samples_leaf: int = 1) -> Array:
    """Predictions for every row, by deep trees grown on the rows at `train`."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    columns, coded = table(inputs)
    for at in np.flatnonzero(coded):
        columns[at] = _in_order(columns[at], truth, train)
    ranks = pd.DataFrame(columns.T).rank(pct=True)
    matrix = ranks.fillna(-0.5).to_numpy(np.float32)
    trees = (ExtraTreesClassifier if truth.labels else ExtraTreesRegressor)(
        TREES,
        max_features=min(FEATURES_AT_A_SPLIT, matrix.shape[1]),
        min_samples_leaf=min_samples_leaf,
        random_state=0,
    )
    return _predictions(trees, matrix, truth, train)


def _in_order(codes: Array, truth: Truth, train: Array) -> Array:
    """A category's levels by their mean answer, which few splits sort."""
    answers = truth.values[train] @ np.arange(1.0, truth.values.shape[1] + 1)
    places = np.nan_to_num(codes + 1).astype(np.int64)  # the first is for a missing one
    sizes, sums = (np.bincount(places[train], each, places.max() + 1) for each in (None, answers))
    sizes[0] = 0
    if sizes.sum() < ROWS_TO_A_LEVEL * np.count_nonzero(sizes):
        return codes
    return np.where(sizes, sums / np.maximum(sizes, 1), answers.mean())[places]


def linear(inputs: pd.DataFrame, truth: Truth, train: Array) -> Array:
    """Predictions for every row, by a linear rule fitted to the rows at `train`."""
    from sklearn.linear_model import LogisticRegression, Ridge

    columns, coded = table(inputs)
    known = np.ma.masked_invalid(columns[:, train][~coded], copy=False)
    mean, spread = known.mean(axis=1).filled(0), known.std(axis=1).filled(0)
    blocks = [np.nan_to_num((columns[~coded].T - mean) / np.where(spread, spread, np.inf))]
    for codes in columns[coded]:
        common = pd.Series(codes[train]).value_counts().index.to_numpy()[:MOST_INDICATORS]
        blocks.append(codes[:, None] == common)
    matrix = np.concatenate([np.zeros((len(inputs), 1)), *blocks], axis=1)
    rule = LogisticRegression(C=0.3, max_iter=50) if truth.labels else Ridge(3.0)
    return _predictions(rule, matrix, truth, train)


def _predictions(estimator: Array, matrix: Array, truth: Truth, train: Array) -> Array:
    answers, weights = truth.values[train], truth.weights[train] / truth.weights[train].mean()
    if not truth.labels:
        estimator.fit(matrix[train], answers.squeeze(), sample_weight=weights)
        return estimator.predict(matrix).reshape(truth.values.shape)
    prior = (answers.sum(axis=0) + 0.5) / (len(train) + 0.5 * answers.shape[1])
    chances = np.tile(prior, (len(matrix), 1)).astype(np.float64)
    if len(np.unique(labels := answers.argmax(axis=1))) > 1:
        estimator.fit(matrix[train], labels, sample_weight=weights)
        # A few trees can agree by luck, and must not rule a class out.
        chances *= 0.03
        chances[:, estimator.classes_] += 0.97 * estimator.predict_proba(matrix)
    return chances
