from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from outsample import AutoClassifier, AutoRegressor, load_model
from outsample.api import Derivation, HypothesisClass, Optimizer
from outsample.data.dataset import shape_of
from outsample.testing import examples
from outsample_plugins.hypotheses.lightgbm import LightGBM

DATASETS = [*examples.datasets("class"), *examples.datasets("number")]


def held_out_scores(hypothesis, optimizer, dataset):
    problem = examples.problem(dataset, hypothesis.representation, dataset.problem.loss)
    return hypothesis.predict(hypothesis.train(problem, optimizer), problem.held_out.features)


@pytest.mark.parametrize("dataset", DATASETS, ids=["two classes", "three classes", "numbers"])
def test_lightgbms_own_losses_equal_ours(registry, dataset):
    class WithoutFastPath(LightGBM):
        def built_in(self, problem):
            return None

    own = registry.get(Optimizer, "own_procedure")
    fast, ours = (
        held_out_scores(c(n_estimators=20, feature_fraction=1), own, dataset)
        for c in (LightGBM, WithoutFastPath)
    )
    assert np.ptp(fast) > 1
    assert np.allclose(fast, ours, atol=1e-4)


def test_the_closed_form_is_the_minimum_that_lbfgs_finds(registry):
    linear = registry.get(HypothesisClass, "linear:alpha=5")
    solved, found = (
        held_out_scores(linear, registry.get(Optimizer, name), DATASETS[-1])
        for name in ("closed_form", "lbfgs")
    )
    assert np.allclose(solved, found, atol=0.01)


@pytest.mark.parametrize("hypothesis", ["linear", "network", "lightgbm"])
def test_the_training_loss_really_trains(hypothesis):
    """The median rises with x and the mean falls, which no shift afterwards can hide."""
    x = np.random.default_rng(0).uniform(-1, 1, 600)
    y = np.where(np.arange(600) % 5, x, -9 * x)

    def slope(loss):
        model = AutoRegressor(hypothesis=hypothesis, loss=loss, trials=1, workers=0)
        return np.polyfit(x, model.fit(x[:, None], y).predict(x[:, None]), 1)[0]

    assert slope("absolute_error") > 0.5 > -0.5 > slope("squared_error")


def test_target_means_never_hold_a_rows_own_target():
    problem = examples.problem(DATASETS[-1], "codes", DATASETS[-1].problem.loss)
    problem.train.truth.values[0] = 1e6
    means = Derivation(target_encoding=True).derive(problem)[1].train.features.matrix[:, -1]
    assert means[0] < 0 < means.max()


@pytest.mark.parametrize("name", ["lightgbm", "linear", "network", "kernel_ridge", "knn"])
def test_every_kind_of_column_is_learned_from_and_may_be_missing_or_new(name, tmp_path):
    random = np.random.default_rng(0)
    days = pd.to_timedelta(random.integers(300, size=400), "D")
    X = pd.DataFrame(
        {
            "number": random.normal(size=400),
            "colour": random.choice(["red", "green", "blue"], 400),
            "flag": pd.array(random.random(400) < 0.5, "boolean"),
            "day": pd.Timestamp("2024-01-01") + days,
            "remark": [f"order {i} was {random.choice(['awful', 'lovely'])}" for i in range(400)],
        }
    )
    targets = {
        "number": X["number"] > 0,
        "colour": X["colour"] == "red",
        "flag": X["flag"].astype(bool),
        "day": X["day"] > "2024-06-01",
        "remark": X["remark"].str.contains("lovely"),
    }
    gappy = X.mask(random.random(X.shape) < 0.03)
    for column, y in targets.items():
        model = AutoClassifier(hypothesis=name, trials=1, workers=0).fit(gappy[[column]], y)
        assert model.score(X[[column]], y) > 0.9, column
    model.fit(gappy, y).save(tmp_path / "model")
    strange = pd.concat([X[:1].assign(colour="mauve", remark="ünseen"), X[:1].mask(X[:1].notna())])
    chances = load_model(tmp_path / "model").predict_proba(strange)
    assert np.allclose(chances, model.predict_proba(strange))
    assert np.allclose(chances.sum(axis=1), 1)


def test_shampoo_fits_a_network_closer_than_adamw_in_the_same_steps(registry):
    network = registry.get(HypothesisClass, "network:hidden=24,layers=3,alpha=0")
    dataset = DATASETS[-1]

    def training_loss(name):
        problem = examples.problem(dataset, "scaled", dataset.problem.loss)
        problem = replace(problem, held_out=None)
        optimizer = registry.get(Optimizer, f"{name}:rate=0.02,weight_decay=0,batch=512,epochs=100")
        scores = network.predict(network.train(problem, optimizer), problem.train.features)
        return problem.loss.risk(scores, problem.train.truth)

    assert training_loss("shampoo") < 0.7 * training_loss("adamw")


@pytest.mark.parametrize("layers", [1, 3])
def test_a_networks_matrices_cover_all_but_its_gains(registry, layers):
    network = registry.get(HypothesisClass, f"network:hidden=5,layers={layers}")
    places = [at + np.arange(rows * columns) for at, rows, columns in network.matrices(7, 2)]
    size = len(network.initial(7, 2, np.random.default_rng(0)))
    assert np.concatenate(places).tolist() == list(range(7, size))


@pytest.mark.parametrize("classes", [2, 50])
def test_lightgbm_answers_a_row_alike_alone_and_in_a_large_batch(classes):
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = pd.qcut(X[:, 0], classes, labels=False)
    rounds = 95 if classes == 2 else 7
    named = f"lightgbm:n_estimators={rounds},learning_rate=0.02"
    model = AutoClassifier(hypothesis=named, trials=1, workers=0)
    together = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(together[:5], model.predict_proba(X[:5]), rtol=1e-10)


@pytest.mark.parametrize("kind", ["date", "text", "image"])
def test_a_shapes_width_is_about_what_the_encoders_make(kind):
    (dataset,) = examples.datasets("number", kind)
    made = examples.problem(dataset, "codes", None).train.features.matrix.shape[1]
    assert shape_of(dataset.problem, dataset.rows).width == pytest.approx(made, rel=0.15)
