"""Intervals, the correction for optimism, and prediction intervals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import AutoClassifier, AutoRegressor, Spec, load_model, pipeline
from outsample.api import Ensembler, GroupedLoss, Loss, Scorer, Truth, weighted_mean
from outsample.data.dataset import units_of
from outsample.stages.load import assemble
from outsample.statistics.intervals import interval
from outsample.statistics.optimism import optimism


def grouped(values):
    return GroupedLoss(values, np.ones(len(values)))


@pytest.mark.parametrize(("units", "least"), [(60, 0.92), (12, 0.9)])
def test_the_interval_covers_the_mean_of_skewed_losses(units, least):
    random = np.random.default_rng(0)
    ends = [
        interval(grouped(random.chisquare(1, units)), grouped(random.chisquare(1, 4 * units)))
        for _ in range(150)
    ]
    assert least <= np.mean([low <= 1 <= high for low, high in ends]) <= 0.99


@given(st.integers(0, 1000), st.sampled_from(["log_loss", "auc"]))
def test_a_grouped_loss_keeps_the_loss_and_copies_add_no_certainty(registry, seed, name):
    random, loss = np.random.default_rng(seed), registry.get(Loss, name)
    chances = random.uniform(0.1, 0.9, 30)
    predictions = np.c_[1 - chances, chances]
    values = np.eye(2)[np.arange(30) % 2]
    truth = Truth(values=values, weights=random.uniform(1, 2, 30), labels=(0, 1))
    once, copies = (
        GroupedLoss.of(loss, predictions, truth, np.arange(30)),
        np.tile(np.arange(30), 4),
    )
    again = GroupedLoss.of(loss, predictions[copies], truth.take(copies), copies)
    assert once.mean == pytest.approx(loss.risk(predictions, truth))
    assert (again.mean, again.error) == pytest.approx((once.mean, once.error))


@pytest.mark.parametrize(
    ("settings", "fewest", "most"),
    [({}, 80, 160), ({"group": "g"}, 5, 20), ({"time": "t"}, 10, 10)],
)
def test_units_are_rows_or_groups_or_blocks_of_time(registry, settings, fewest, most):
    x = np.random.default_rng(0).normal(size=600)
    frame, spec = (
        pd.DataFrame({"x": x, "g": np.arange(600) % 60, "t": np.arange(600)}),
        Spec(**settings),
    )
    examples = assemble(frame, pd.Series(x, name="y"), spec, registry)
    test = pipeline.prepare(spec, registry, examples=examples).split.test
    assert fewest <= len(set(units_of(test))) <= most


@pytest.mark.parametrize("name", ["greedy", "best"])
def test_the_correction_removes_the_luck_of_the_best_of_many_coin_tossers(registry, name):
    ensembler = registry.get(Ensembler, name)
    random, spec, raw, corrected = np.random.default_rng(0), Spec(loss="zero_one"), [], []
    for _ in range(12):
        frame, y = (
            pd.DataFrame({"x": random.normal(size=100)}),
            pd.Series(random.random(100) < 0.5, name="y"),
        )
        dataset = assemble(frame, y, spec, registry)
        guesses = list(np.eye(2)[random.integers(2, size=(40, 100))])
        scorer = Scorer(dataset.problem.loss, dataset.rows.truth)
        chosen = weighted_mean(guesses, ensembler.weights(guesses, scorer))
        raw.append(scorer(chosen))
        luck = optimism(guesses, chosen, np.arange(100), dataset.problem.task, scorer, ensembler)
        corrected.append(raw[-1] + luck)
    assert np.mean(raw) < 0.41
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.04)


def test_risk_is_above_the_validation_loss_on_noise():
    random = np.random.default_rng(1)
    model = AutoClassifier(trials=12, workers=0, hypothesis=["knn", "decision_tree"])
    model.fit(random.normal(size=(80, 4)), random.random(80) < 0.5)
    assert model.risk_ > model.validation_loss_ + 0.005


@pytest.mark.parametrize("coverage", [0.9, 0.6])
def test_lower_and_upper_cover_their_share_and_widen_with_the_noise(coverage, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.uniform(1, 10, 6000)})
    y = 5 * X["x"] + X["x"] * random.normal(size=6000)
    model = AutoRegressor(trials=1, workers=0, hypothesis="linear", coverage=coverage)
    model.fit(X[:2000], y[:2000]).save(tmp_path / "model")
    answers = load_model(tmp_path / "model").predict_table(X[2000:])
    assert list(answers) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(model.predict_interval(X[2000:]), answers[["lower", "upper"]])
    inside = y[2000:].between(answers["lower"], answers["upper"])
    for half in (X["x"][2000:] < 4, X["x"][2000:] > 7):
        assert inside[half].mean() == pytest.approx(coverage, abs=0.04)
