"""What a model answers for rows unlike those that it was trained on."""

import warnings

import numpy as np
import pandas as pd
import pytest

from outsample import AutoClassifier, AutoRegressor, UnseenValueWarning, load_model

QUICK = {"trials": 1, "workers": 0}
CLASSES = ["lightgbm", "xgboost", "catboost", "linear", "network", "extra_trees", "decision_tree"]


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": random.uniform(10, 90, 400),
            "born": pd.to_datetime(random.integers(5000, 9000, 400), unit="D"),
            "fuel": random.choice(["petrol", "diesel", "gas"], 400, p=[0.7, 0.2, 0.1]),
        }
    )
    age = X["born"].astype("int64").rank(pct=True)
    return X, X["income"] / 5 + 5 * age + X["fuel"].map({"petrol": 0, "diesel": 9, "gas": 30})


@pytest.mark.parametrize("hypothesis", CLASSES)
def test_a_blank_where_training_had_none_acts_as_a_typical_value(people, hypothesis):
    X, y = people
    model = AutoRegressor(hypothesis=hypothesis, **QUICK).fit(X, y)
    for name, typical in (("income", X["income"].median()), ("fuel", "petrol")):
        blank, usual = (model.predict(X[:20].assign(**{name: v})) for v in (None, typical))
        assert blank == pytest.approx(usual, abs=1e-3)
    assert np.mean(model.predict(X.assign(born=pd.NaT)) - y) == pytest.approx(0, abs=0.6)


def test_a_blank_that_training_had_keeps_its_own_meaning(people):
    X, y = people
    blank = X.index % 5 == 0
    model = AutoRegressor(hypothesis="lightgbm", **QUICK)
    model.fit(X.assign(income=X["income"].mask(blank)), y.mask(blank, 100))
    assert model.predict(X[:5].assign(income=None)) == pytest.approx([100] * 5, abs=15)


@pytest.mark.parametrize("rows", [1, 199, 5000])
def test_one_warning_names_a_column_with_unseen_values_and_counts_them(people, rows):
    X, y = people
    model = AutoClassifier(**QUICK).fit(X, y > 20)
    new = pd.concat([X[:7], X.sample(rows, replace=True, random_state=0).assign(fuel="Benzin")])
    for predict in (model.predict, model.predict_proba):
        with pytest.warns(UnseenValueWarning, match=f'^{rows:,} rows? ha.* a "fuel"') as caught:
            predict(new)
        assert len(caught) == 1


def test_neither_a_blank_nor_a_value_seen_once_is_unseen(people):
    X, y = people
    X = X.assign(fuel=X["fuel"].mask(X.index == 0, "steam"))
    model = AutoRegressor(**QUICK).fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert len(model.predict(pd.concat([X, X[:1].assign(fuel=None)]))) == len(X) + 1


@pytest.fixture(scope="module")
def tripled():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.uniform(0, 100, 300), "noise": random.normal(size=300)})
    return X, 3 * X["x"] + random.normal(size=300)


@pytest.mark.parametrize("hypothesis", ["linear", "linear:curves=true", "linear:interactions=true"])
def test_linear_is_a_line(tripled, hypothesis):
    model = AutoRegressor(hypothesis=hypothesis, trials=6, workers=0).fit(*tripled)
    far = pd.DataFrame({"x": [50, 200, 400], "noise": 0})
    assert model.predict(far) == pytest.approx([150, 600, 1200], rel=0.04)


@pytest.mark.parametrize("hypothesis", ["lightgbm", "linear", "network"])
def test_an_interval_widens_outside_the_training_range(tripled, hypothesis, tmp_path):
    AutoRegressor(hypothesis=hypothesis, **QUICK).fit(*tripled).save(tmp_path / "model")
    rows = pd.DataFrame({"x": [90, 110, 200, 90], "noise": [0, 0, 0, 5]})
    answers = load_model(tmp_path / "model").predict_table(rows)
    inside, near, far, idle = answers["upper"] - answers["lower"]
    assert inside < idle < near < far
    assert (answers["lower"] < 3 * rows["x"]).all()
    assert (3 * rows["x"] < answers["upper"]).all()


@pytest.mark.parametrize("hypothesis", ["lightgbm", "linear", "network", "kernel_ridge"])
def test_a_target_that_is_never_negative_gets_no_negative_answer(tripled, hypothesis):
    X, y = tripled
    model = AutoRegressor(hypothesis=hypothesis, **QUICK).fit(X, np.maximum(y - 150, 0).round())
    rows = pd.concat([X, X - 100])
    assert model.predict(rows).min() >= 0
    assert model.predict_interval(rows).min() >= 0


def test_negative_answers_stay_possible_if_only_the_earliest_rows_had_them(tripled):
    X, y = tripled
    X = X.assign(t=X["x"].rank())
    model = AutoRegressor(hypothesis="linear", time="t", **QUICK).fit(X, y - 30)
    assert model.predict(pd.DataFrame({"x": [0], "noise": 0}))[0] < -20


def test_a_curve_that_flattens_goes_on_at_its_last_slope():
    x = np.random.default_rng(0).lognormal(1, 1, 1000)
    model = AutoRegressor(hypothesis="linear:curves=true", **QUICK).fit(x[:, None], np.log(x))
    assert model.predict([[3 * x.max()]])[0] < np.log(x.max()) + 2 * np.ptp(np.log(x))
