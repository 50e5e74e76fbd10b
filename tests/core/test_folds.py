"""Folds of the user's own: scikit-learn's splitters, pairs of positions, a column, a plugin."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection

from outsample import AutoClassifier, AutoRegressor, InputError, Spec, pipeline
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
    assert (
        len(fold_losses(*line, cv=8))
        == len(fold_losses(*line, cv="8"))
        == len(fold_losses(*line, cv="kfold:n_splits=8"))
        == 8
    )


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
        ({"cv": [(range(190), [195, 196])]}, "hold out only 2 of 200"),
        ({"folds": "side"}, "Give them with --test"),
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
    X = line[0].assign(shop=np.arange(200) % 10, day=np.arange(200), side=["train", "Test"] * 100)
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


@pytest.mark.parametrize("settings", [{"cv": selection.KFold(5)}, {"folds": "part"}])
def test_no_fold_trains_on_a_copy_of_a_row_that_it_holds_out(line, settings):
    noise = pd.Series(np.random.default_rng(1).normal(size=200))
    X, y = (pd.concat([part] * 2, ignore_index=True) for part in (line[0], noise))
    X = X.assign(part=np.arange(400) // 80) if "folds" in settings else X
    model = AutoRegressor(hypothesis="knn:n_neighbors=1", trials=1, workers=0, **settings)
    assert model.fit(X, y).risk_ > 1


def test_a_stratified_splitter_works_though_a_target_is_blank(line):
    y = pd.Series(np.where(line[1] > 10, "a", "b")).mask(line[1].index % 50 == 0)
    model = AutoClassifier(
        cv=selection.StratifiedKFold(3), hypothesis="linear", trials=1, workers=0
    )
    assert len(model.fit(line[0], y).study_.trials[0].intermediate_values) == 3


def test_a_test_file_needs_no_column_of_folds(line, registry, tmp_path):
    table = line[0].assign(y=line[1])
    table[:150].assign(part=np.arange(150) % 3).to_csv(tmp_path / "a.csv", index=False)
    table[150:].to_csv(tmp_path / "b.csv", index=False)
    spec = Spec(data=tmp_path / "a.csv", test=tmp_path / "b.csv", target="y", folds="part")
    split = pipeline.prepare(spec, registry).split
    assert (len(split.test), [len(fold.held_out) for fold in split.train.folds]) == (50, [50] * 3)


def test_a_refit_keeps_to_the_rows_that_a_class_can_hold(line):
    class Small(Mean):
        def most_rows(self, shape):
            return 60

        def fit(self, problem):
            return {"mean": np.array([float(len(problem.train.truth))])}

    cv = [(range(50), range(50, 100))]
    model = AutoRegressor(hypothesis=Small(), cv=cv, trials=1, workers=0).fit(*line)
    assert model.model_.members[0].state["mean"] == [60]


@pytest.mark.parametrize("role", ["group", "folds"])
def test_the_bias_of_a_fold_that_lacks_a_region_is_not_added_to_the_model(penguins, role):
    rows = penguins.dropna()
    X, y = rows.drop(columns="body_mass_g"), rows["body_mass_g"]
    model = AutoRegressor(hypothesis=["linear", "knn"], trials=3, workers=0, **{role: "island"})
    assert abs(np.mean(y - model.fit(X, y).predict(X))) < 50
