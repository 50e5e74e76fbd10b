"""Derived features: what they find, what they may not see, and where they come from."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from outsample import AutoRegressor, load_model
from outsample.api import Derivation, Features, Problem, Sample, Stopping, Truth
from outsample_plugins.hypotheses.lightgbm import LightGBM
from outsample_plugins.losses.residuals import SquaredError

EVERYTHING = Derivation(pairs=4, target_encoding=True, crosses=4, neighbors=4)
LEVELS = np.array([0, 0, 0, 400, 12, 5])


def problem_of(matrix, answers, levels=LEVELS, stopping=None):
    truth = Truth(values=answers[:, None], weights=np.ones(len(answers)))
    train = Sample(Features(matrix.astype(np.float32), levels), truth)
    return Problem(
        train, None, SquaredError(), answers.mean(keepdims=True), 0, stopping or Stopping()
    )


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    codes = random.integers(LEVELS[3:], size=(rows, 3))
    return np.column_stack([random.normal(size=(rows, 3)), codes]), random


@pytest.mark.parametrize("seed", range(3))
def test_on_a_shuffled_target_no_feature_tells_a_training_rows_answer(seed):
    matrix, random = table(4000, seed)
    answers = random.normal(size=4000)
    derived = EVERYTHING.derive(problem_of(matrix, answers))[1]
    features = derived.train.features.matrix
    assert features.shape[1] > 20
    # With its own answer in it, a mean of ten rows would correlate by 0.3.
    assert max(np.corrcoef(column, answers)[0, 1] for column in features.T) < 0.1
    booster = LightGBM(n_estimators=30)
    first, second = derived.train.take(slice(3000)), derived.train.take(slice(3000, None))
    trees = booster.boost(replace(derived, train=first))
    assert np.corrcoef(booster.raw(trees, second.features), answers[3000:])[0, 1] < 0.12


def test_each_feature_changes_only_with_the_columns_that_it_names():
    matrix, _ = table(1000)
    learned, _ = EVERYTHING.derive(problem_of(matrix, matrix.sum(axis=1)))
    rows, others = table(200, 1)[0].astype(np.float32), table(200, 2)[0]
    before, sources = learned.features(Features(rows, LEVELS)).matrix, learned.sources()
    assert len(sources) == before.shape[1]
    for column in range(len(LEVELS)):
        changed = rows.copy()
        changed[:, column] = others[:, column]
        moved = (learned.features(Features(changed, LEVELS)).matrix != before).any(axis=0)
        assert moved.tolist() == [column in each for each in sources]


def test_rows_that_are_all_alike_or_blank_have_finite_neighbours():
    matrix = np.repeat([[0.0, np.nan], [1.0, np.nan], [np.nan, 2.0]], 200, axis=0)
    problem = problem_of(matrix, np.repeat([1.0, 2.0, 3.0], 200), np.zeros(2, int))
    learned, derived = Derivation(neighbors=2).derive(problem)
    for features in (derived.train.features, learned.features(problem.train.features)):
        assert features.matrix.shape[1] > 2
        assert np.isfinite(features.matrix[:, 2:]).all()


def score(hypothesis, X, y, tmp_path):
    half = len(X) // 2
    model = AutoRegressor(hypothesis=hypothesis, trials=1, workers=0, cv=2).fit(X[:half], y[:half])
    model.save(tmp_path / "model")
    predictions = load_model(tmp_path / "model").predict(X[half:])
    np.testing.assert_allclose(predictions[:3], model.predict(X[half : half + 3]), rtol=1e-9)
    return r2_score(y[half:], predictions)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "hypothesis", ["lightgbm:n_estimators=40", "network:target_encoding=true,hidden=8,layers=1"]
)
def test_crosses_find_what_only_two_categories_together_tell(hypothesis, tmp_path):
    random = np.random.default_rng(0)
    a, b = random.integers(25, size=(2, 10_000))
    X = pd.DataFrame({"a": [f"shop {each}" for each in a], "b": [f"item {each}" for each in b]})
    y = random.normal(size=(25, 25))[a, b]
    assert score(f"{hypothesis},crosses=1", X, y, tmp_path) > 0.85


def test_neighbours_find_a_fine_pattern_along_two_of_many_numbers(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).random((8000, 6))).add_prefix("x")
    y = np.sin(25 * (X["x0"] + X["x1"])) + 2 * X["x0"] - 2 * X["x1"]
    named = "lightgbm:n_estimators=30,neighbors="
    assert score(f"{named}6", X, y, tmp_path) > 0.95 > 0.85 > score(f"{named}0", X, y, tmp_path)


@pytest.mark.filterwarnings("ignore")
def test_a_level_that_training_had_once_is_learned(tmp_path):
    random = np.random.default_rng(0)
    known = np.repeat(np.arange(800), [1] * 400 + [4] * 400)
    shops, effects = (
        np.concatenate([known, np.resize(np.arange(400), 2000)]),
        random.normal(size=800),
    )
    X = pd.DataFrame({"shop": [f"s{each}x" for each in shops], "x": random.normal(size=4000)})
    named = "lightgbm:n_estimators=60"
    assert score(named, X, effects[shops], tmp_path) > 0.6
    assert score(f"{named},counts=false", X, effects[shops], tmp_path) < 0.1


def test_a_deadline_raises_the_learning_rate_and_a_replay_repeats_it():
    matrix, _ = table(500)
    answers, ticks = np.sin(matrix[:, 0]) + matrix[:, 1], iter(range(10**6))

    def fitted(stopping, **parameters):
        booster = LightGBM(learning_rate=0.01, **parameters)
        problem = problem_of(matrix, answers, stopping=stopping)
        return booster.predict(booster.fit(problem), problem.train.features)[:, 0]

    # Each has time for about 40 rounds: the second reads the clock six times as often.
    slow = fitted(Stopping(8, clock=lambda: next(ticks)))
    hurried = fitted(first := Stopping(48, clock=lambda: next(ticks)), max_learning_rate=0.25)
    assert r2_score(answers, slow) < 0.6 < 0.95 < r2_score(answers, hurried)
    assert np.array_equal(hurried, fitted(Stopping(replay=first.readings), max_learning_rate=0.25))


def test_threads_that_share_a_booster_get_their_own_answers():
    matrix, _ = table(2000)
    problem, booster = problem_of(matrix, matrix[:, 0] * matrix[:, 1]), LightGBM(n_estimators=200)
    state = booster.fit(problem)
    batches = [problem.train.take(slice(rows)).features for rows in (2000, 1, 500, 3) * 10]
    alone = [booster.predict(state, batch) for batch in batches]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda batch: booster.predict(state, batch), batches))
    assert all(map(np.array_equal, alone, together))


def test_a_worker_boosts_without_scikit_learn_or_pandas_and_lightgbm_stays_whole():
    script = """
import sys, importlib, outsample.training.jobs
from outsample_plugins.hypotheses.lightgbm import LightGBM
for name in ("outsample_plugins.losses", "outsample_plugins.optimizers", *LightGBM().imports):
    importlib.import_module(name)
assert not {"sklearn", "pandas"} & set(sys.modules)
import lightgbm
lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit([[0], [1]], [0, 1])
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_weights_that_go_with_the_target_do_not_put_it_in_a_count():
    matrix, random = table(4000)
    answers = (random.random(4000) < 0.1).astype(float)
    problem = problem_of(matrix, answers)
    problem.train.truth.weights[answers == 1] = 9
    counts = Derivation().derive(problem)[1].train.features.matrix[:, 3]
    codes = matrix[:, 3].astype(int)
    assert np.array_equal(counts, np.bincount(codes)[codes] - 1)


@pytest.mark.filterwarnings("ignore")
def test_an_unseen_level_of_many_is_not_taken_for_the_commonest():
    shops = np.concatenate([np.zeros(300, int), np.repeat(np.arange(1, 301), 4)])
    X = pd.DataFrame({"shop": [f"s{each}x" for each in shops]})
    y = 100.0 * (shops == 0) + np.random.default_rng(0).normal(size=len(shops))
    model = AutoRegressor(hypothesis="lightgbm:n_estimators=50", trials=1, workers=0).fit(X, y)
    assert abs(model.predict(pd.DataFrame({"shop": ["new"]}))[0]) < 10


def test_a_network_takes_a_category_whose_few_values_each_occur_once(line):
    X, y = line
    X["remark"] = [*"uvwxyz", *[None] * (len(X) - 6)]
    named = "network:crosses=1,hidden=8,layers=1"
    model = AutoRegressor(hypothesis=named, category="remark", trials=1, workers=0).fit(X, y)
    assert model.score(X, y) > 0.9


def test_a_booster_keeps_the_representation_that_it_takes():
    class OnScaled(LightGBM):
        takes = "scaled"

    assert (OnScaled().representation, LightGBM().representation) == ("scaled", "all_codes")


def test_the_validation_loss_is_that_of_predict_though_training_scored_otherwise():
    class Clipped(LightGBM):
        name = "clipped"

        def predict(self, state, features):
            return np.maximum(super().predict(state, features), 0)

    x = np.linspace(3, -1, 3000)
    model = AutoRegressor(hypothesis=Clipped(n_estimators=40), trials=1, workers=0, cv=2)
    model.fit(x[:, None], x)
    assert model.leaderboard_["validation_loss"][0] == pytest.approx(1 / 12, rel=0.1)
