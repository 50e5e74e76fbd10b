import array_api_strict as strict
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from outsample import AutoClassifier, AutoRegressor, InputError, load_model
from outsample.api import Link, Loss, Task, Truth

QUICK = {"trials": 3, "workers": 0}
seeds = st.integers(0, 10_000)


def classified(seed):
    random = np.random.default_rng(seed)
    y, weights = np.arange(40) % 2, random.uniform(0.1, 3, 40)
    chances = Link.LOGIT.predictions(random.normal(size=(40, 1)).round(1))
    return y, chances, Truth(values=np.eye(2)[y], weights=weights, labels=(0, 1), positive=1)


@given(seeds)
def test_losses_of_classes_agree_with_scikit_learn(registry, seed):
    y, p, truth = classified(seed)
    weighted = {"sample_weight": truth.weights}
    expected = {
        "log_loss": metrics.log_loss(y, p, **weighted),
        "focal:gamma=0": metrics.log_loss(y, p, **weighted),
        "brier": metrics.brier_score_loss(y, p[:, 1], **weighted),
        "hinge": metrics.hinge_loss(y, np.log(p[:, 1] / p[:, 0]), **weighted),
        "zero_one": metrics.zero_one_loss(y, p.argmax(axis=1), **weighted),
        "auc": 1 - metrics.roc_auc_score(y, p[:, 1], **weighted),
        "f1:threshold=0.3": 1 - metrics.f1_score(y, p[:, 1] > 0.3, **weighted),
        "f1": 1 - max(metrics.f1_score(y, p[:, 1] >= t, **weighted) for t in set(p[:, 1])),
    }
    assert {n: registry.get(Loss, n).risk(p, truth) for n in expected} == pytest.approx(expected)


@given(seeds)
def test_losses_of_numbers_agree_with_scikit_learn(registry, seed):
    y, p, weights = np.random.default_rng(seed).uniform(0.1, 9, (3, 30))
    y, truth = y.round(), Truth(values=y.round()[:, None], weights=weights)
    weighted = {"sample_weight": weights}
    expected = {
        "squared_error": metrics.mean_squared_error(y, p, **weighted),
        "huber:delta=100": metrics.mean_squared_error(y, p, **weighted) / 2,
        "absolute_error": metrics.mean_absolute_error(y, p, **weighted),
        "quantile:q=0.8": metrics.mean_pinball_loss(y, p, alpha=0.8, **weighted),
        "poisson": metrics.mean_poisson_deviance(y, p, **weighted),
    }
    ours = {name: registry.get(Loss, name).risk(p[:, None], truth) for name in expected}
    assert ours == pytest.approx(expected)


def test_losses_follow_the_array_api(registry):
    _, chances, classes = classified(0)
    numbers = Truth(values=chances[:, :1], weights=classes.weights)
    for loss in registry.all(Loss):
        if not loss.per_row or loss.outcome not in ("class", "number") or loss.task:
            continue
        truth, scores = classes if loss.outcome == "class" else numbers, chances[:, 1:]
        foreign = Truth(
            values=strict.asarray(truth.values),
            weights=strict.asarray(truth.weights),
            labels=truth.labels,
            positive=truth.positive,
        )
        risk = loss.risk(loss.link.predictions(strict.asarray(scores)), foreign)
        assert float(risk) == pytest.approx(loss.risk(loss.link.predictions(scores), truth))
        if loss.differentiable:
            gradient = np.from_dlpack(loss.gradient(strict.asarray(scores), foreign))
            assert np.allclose(gradient, loss.gradient(scores, truth))


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"debt": random.normal(size=600), "amount": random.uniform(1, 30, 600)})
    return X, np.where(2 * X["debt"] + random.logistic(size=600) > 2, "bad", "good")


@pytest.mark.parametrize("fn", ["10", "amount"])
def test_cost_takes_the_decision_with_the_least_expected_cost(loans, fn, tmp_path):
    X, y = loans
    model = AutoClassifier(loss=f"cost:fn={fn},fp=1", positive="bad", **QUICK).fit(X, y)
    model.save(tmp_path / "model")
    bad, good = model.predict_proba(X).T
    alarms = bad * (X["amount"] if fn == "amount" else 10) > good
    assert np.array_equal(load_model(tmp_path / "model").predict(X) == "bad", alarms)
    assert alarms.mean() > 2 * (bad > good).mean()


def test_a_cost_matrix_is_read_by_label(loans):
    X, _ = loans
    y = pd.qcut(X["debt"] + np.sin(X["amount"]), 3, labels=["low", "mid", "high"]).astype(str)
    matrix = {
        "high": {"mid": 20, "low": 50},
        "mid": {"high": 1, "low": 2},
        "low": {"high": 1, "mid": 1},
    }
    model = AutoClassifier(loss={"name": "cost", "matrix": matrix}, **QUICK).fit(X, y)
    table = pd.DataFrame(matrix).T.fillna(0).loc[model.classes_]
    cheapest = (model.predict_proba(X) @ table.values).argmin(axis=1)
    assert np.array_equal(model.predict(X), table.columns[cheapest])
    del matrix["low"]["mid"]
    with pytest.raises(InputError, match='predicting "mid" for "low"'):
        AutoClassifier(loss={"name": "cost", "matrix": matrix}, **QUICK).fit(X, y)


@pytest.mark.parametrize("loss", ["cost:fn=10,fp=1", "f1", "focal:alpha=0.8"])
def test_a_loss_that_takes_sides_needs_the_positive_label(loans, loss):
    with pytest.raises(InputError, match='--positive: the labels are "bad", "good"'):
        AutoClassifier(loss=loss, **QUICK).fit(*loans)


def test_f1_ships_the_threshold_that_it_was_measured_with(loans, tmp_path):
    X, y = loans
    model = AutoClassifier(loss="f1", positive="bad", **QUICK).fit(X, y)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    threshold = loaded.problem.loss.threshold
    assert np.array_equal(loaded.predict(X) == "bad", model.predict_proba(X)[:, 0] > threshold)
    assert 0.1 < threshold < 0.6


def test_a_negative_count_is_refused_for_poisson(line):
    X, y = line
    with pytest.raises(InputError, match="at least 0"):
        AutoRegressor(loss="poisson", **QUICK).fit(X, y - 10)


@pytest.mark.parametrize("hypothesis", ["lightgbm", "linear", "extra_trees"])
def test_a_quantile_covers_its_share_of_new_rows(hypothesis):
    random = np.random.default_rng(0)
    X = random.uniform(size=(3000, 2))
    y = 5 * X[:, 0] + (0.2 + X[:, 1]) * random.normal(size=3000)
    model = AutoRegressor(loss="quantile:q=0.9", hypothesis=hypothesis, trials=1, workers=0)
    assert 0.87 < np.mean(y[800:] <= model.fit(X[:800], y[:800]).predict(X[800:])) < 0.93


@pytest.mark.filterwarnings("error")
def test_metrics_pass_over_a_class_that_the_rows_lack_and_a_label_that_is_new(registry):
    task = registry.get(Task, "classification").bind(pd.Series(["a", "b", "c"]), None)
    values = task.encode(pd.Series(["a", "a", "b", "new"]))
    truth = Truth(values=values, weights=np.array([1.0, 3, 4, 9]), labels=task.labels)
    predictions = 0.1 + 0.7 * np.eye(3)[[0, 2, 1, 0]]
    metrics = task.metrics(predictions, truth, registry.get(Loss, "log_loss"))
    assert (metrics["accuracy"], metrics["balanced_accuracy"]) == (5 / 8, (1 / 4 + 1) / 2)
