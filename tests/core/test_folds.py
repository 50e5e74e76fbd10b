"""Folds of the user's own: scikit-learn's splitters, pairs of positions, a column, a plugin."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection

from outsample import AutoRegressor, InputError, Spec, pipeline
from outsample.api import HypothesisClass, Splitter
from outsample.testing import violations


class Mean(HypothesisClass):
    name, bias, own_loss = "mean", "None.", None

    def fit(self, problem):
        return {"mean": problem.constant}

    def predict(self, state, features):
        return np.tile(state["mean"], (len(features.matrix), 1))


def fold_losses(X, y, **settings):
    model = AutoRegressor(hypothesis=Mean(), trials=1, workers=0, accept="no_signal", **settings)
    return list(model.fit(X, y).study_.trials[0].intermediate_values.values())


def by_hand(y, pairs):
    return pytest.approx([((y[test] - y[train].mean()) ** 2).mean() for train, test in pairs])


@pytest.mark.parametrize(
    "cv",
    [
        selection.KFold(3, shuffle=True, random_state=0),
        selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        selection.ShuffleSplit(2, random_state=0),
        selection.PredefinedSplit([-1] * 150 + [0] * 50),
    ],
)
def test_a_scikit_learn_splitter_makes_the_folds(line, cv):
    assert fold_losses(*line, cv=cv) == by_hand(line[1], cv.split(line[0]))


def test_positions_count_the_rows_as_given_though_some_are_left_out(line):
    X, y = line[0], line[1].mask(line[1].index % 7 == 0)
    pairs = [(np.arange(120), np.arange(120, 200))]
    assert fold_losses(X, y, cv=pairs) == by_hand(y, pairs)
    assert fold_losses(X, y, cv=[(X.index < 120, X.index >= 120)]) == by_hand(y, pairs)


def test_a_number_is_so_many_folds(line):
    assert len(fold_losses(*line, cv=8)) == len(fold_losses(*line, cv="kfold:n_splits=8")) == 8


def test_a_splitter_of_groups_is_given_the_group(line):
    X, cv = line[0].assign(shop=np.arange(200) % 10), selection.GroupKFold(2)
    pairs = cv.split(X, groups=X["shop"])
    assert fold_losses(X, line[1], cv=cv, group="shop") == by_hand(line[1], pairs)


def test_in_time_the_newest_fold_comes_first(line):
    X, cv = line[0].assign(day=np.arange(200)), selection.TimeSeriesSplit(3)
    assert fold_losses(X, line[1], cv=cv, time="day") == by_hand(line[1], [*cv.split(X)][::-1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": [(range(120), range(100, 200))]}, "trains on 20 of the rows that it holds out"),
        ({"cv": [(range(120), [])]}, "holds out no row"),
        ({"cv": [(range(120), [500])]}, "Cannot make folds"),
        ({"cv": []}, "no fold"),
        ({"cv": selection.GroupKFold(2)}, "Name their column with `group`"),
        ({"cv": selection.KFold(2), "group": "shop"}, '"shop" .* on both of its sides'),
        ({"cv": selection.KFold(2), "time": "day"}, "must train on earlier rows"),
        ({"folds": "shop", "time": "day"}, "must train on earlier rows"),
        ({"folds": "day"}, "names 200 folds"),
        ({"folds": "shop", "cv": 3}, "no effect beside"),
        ({"folds": "shop", "cv": selection.KFold(2)}, "no effect beside"),
    ],
)
def test_folds_that_would_leak_or_cannot_work_are_refused(line, settings, message):
    X = line[0].assign(shop=np.arange(200) % 10, day=np.arange(200))
    with pytest.raises(InputError, match=message):
        fold_losses(X, line[1], **settings)


@pytest.mark.parametrize(
    ("values", "held_out"),
    [([0, 1, 2], [0, 1, 2]), ([-1, -1, 4], [4]), (["Train", None, "valid"], ["valid"])],
)
def test_a_column_states_the_folds_and_is_no_input(line, registry, tmp_path, values, held_out):
    table = line[0].assign(y=line[1], part=pd.Series(values * 67)[:200])
    table.to_csv(tmp_path / "t.csv", index=False)
    train = pipeline.prepare(
        Spec(data=tmp_path / "t.csv", target="y", folds="part"), registry
    ).split.train
    parts = table["part"].iloc[train.rows.origins].to_numpy()
    assert [set(parts[fold.held_out]) for fold in train.folds] == [{each} for each in held_out]
    assert all(len(fold.train) + len(fold.held_out) == len(parts) for fold in train.folds)
    assert list(train.rows.inputs) == ["a", "b", "c"]


class Halves(Splitter):
    """Each half in turn."""

    name = "halves"

    def split(self, rows):
        first = rows.units % 2 == 0
        for side in (first, ~first):
            yield np.flatnonzero(~side), np.flatnonzero(side)


class Masks(Halves):
    def split(self, rows):
        yield rows.units % 2 == 0, rows.units % 2 == 1


class Overlapping(Halves):
    def split(self, rows):
        yield np.arange(len(rows)), np.arange(10)


def test_a_splitter_of_ones_own_works_and_its_faults_are_named(line):
    assert not violations(Halves())
    assert len(fold_losses(*line, cv=Halves())) == 2
    assert "numpy.flatnonzero" in violations(Masks())[0]
    assert "trains on 10 of the rows that it holds out" in violations(Overlapping())[0]
