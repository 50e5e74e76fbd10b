import logging
import re
import subprocess
import sys
import warnings

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, mean_absolute_error
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from outsample import (
    AutoClassifier,
    AutoRegressor,
    FindingWarning,
    InputError,
    SearchError,
    load_model,
)

NOT_REPEATED_ROWS = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "weights need not equal repeated rows",
)


@parametrize_with_checks(
    [AutoClassifier(trials=2, workers=0), AutoRegressor(trials=2, workers=0)],
    expected_failed_checks=lambda _: NOT_REPEATED_ROWS,
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_the_same_trials_and_seed_predict_the_same_on_any_number_of_workers(penguins):
    X, y = penguins.drop(columns="body_mass_g"), penguins["body_mass_g"]
    one, two = (AutoRegressor(trials=26, workers=n, random_state=3).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.predict(X), two.predict(X))
    pd.testing.assert_frame_equal(*(m.leaderboard_.drop(columns="seconds") for m in (one, two)))
    assert len(one.leaderboard_) == 26
    assert set(one.leaderboard_["state"]) == {"complete", "pruned"}


def test_one_trial_is_enough(penguins):
    y = penguins.pop("species")
    model = AutoClassifier(trials=1, workers=0).fit(penguins, y)
    assert len(model.leaderboard_) == 1
    assert model.score(penguins, y) > 0.95


def test_works_in_a_pipeline_under_cross_validation(line):
    pipeline = make_pipeline(StandardScaler(), AutoRegressor(trials=3, workers=0))
    assert cross_val_score(pipeline, *line, cv=2).min() > 0.9


def test_a_script_needs_no_main_guard_and_stays_silent_and_writes_nothing(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from outsample import AutoRegressor\n"
        "X = [[i, i % 7] for i in range(200)]\n"
        "y = [i + 30 * j for i, j in X]\n"
        "model = AutoRegressor(budget=30, trials=4, loss=lambda y, p: abs(y - p))\n"
        "print(model.fit(X, y).score(X, y) > 0.9)\n"
        "print({'prefect', 'mlflow'} & set(sys.modules))\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\nset()\n", "")
    assert list(tmp_path.iterdir()) == [script]


def test_leaves_the_callers_state_alone(line):
    X, y = line
    before = X.copy(), np.random.get_state()[1].tolist(), optuna.logging.get_verbosity()  # noqa: NPY002
    handlers = list(logging.root.handlers)
    AutoRegressor(trials=8, workers=0).fit(X, y)
    assert X.equals(before[0])
    assert (np.random.get_state()[1].tolist(), optuna.logging.get_verbosity()) == before[1:]  # noqa: NPY002
    assert logging.root.handlers == handlers


def test_a_budget_too_small_for_any_trial_says_what_is_needed(line, install):
    install("""
        import time
        class Slow(HypothesisClass):
            name, bias = "slow", "None."
            def fit(self, problem): time.sleep(0.9)
            def predict(self, state, features): return np.zeros((len(features.matrix), 1))
        @hookimpl
        def outsample_hypothesis_classes(): return [Slow()]
    """)
    with pytest.raises(SearchError, match=r"needs a budget of about \d+ s"):
        AutoRegressor(budget=0.1, hypothesis="slow").fit(*line)


def test_weights_reach_training_and_validation():
    random = np.random.default_rng(0)
    X, liar = random.normal(size=(300, 1)), np.arange(300) % 2 == 0
    y = np.where(liar, -X[:, 0], X[:, 0])
    for hypothesis in ("linear", "lightgbm", "network", "knn", "extra_trees", "kernel_ridge"):
        model = AutoRegressor(trials=1, workers=0, hypothesis=hypothesis)
        model.fit(X, y, sample_weight=np.where(liar, 1e-4, 1))
        assert model.score(X[~liar], y[~liar]) > 0.8, hypothesis
        assert model.validation_loss_ < 0.3, hypothesis


def test_a_function_as_the_loss_ranks_trains_and_is_stored_by_name_only(line, tmp_path):
    def shortfall_hurts(y_true, y_pred):
        return np.where(y_pred < y_true, 9 * (y_true - y_pred), y_pred - y_true)

    X, y = line
    model = AutoRegressor(
        loss=shortfall_hurts, trials=2, workers=1, hypothesis="linear", optimizer="cma_es"
    ).fit(X, y)
    assert set(model.leaderboard_["training_loss"]) == {"shortfall_hurts"}
    assert 0.8 < np.mean(model.predict(X) > y) < 0.97
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert str(loaded.problem.loss) == "shortfall_hurts"
    assert np.allclose(loaded.predict(X), model.predict(X))


def test_scikit_learn_metrics_work_as_losses(line):
    X, y = line
    assert AutoRegressor(loss=mean_absolute_error, trials=3, workers=0).fit(X, y).score(X, y) > 0.9
    model = AutoClassifier(loss=brier_score_loss, trials=3, workers=0).fit(X, y > 10)
    assert model.validation_loss_ < 0.1


def test_a_function_that_cannot_be_a_loss_is_refused_with_the_convention(line):
    with pytest.raises(InputError, match=r"f\(y_true, y_pred\)"):
        AutoRegressor(loss=lambda y: y, trials=1, workers=0).fit(*line)


def test_an_impossible_latency_says_what_is_possible(line):
    with pytest.raises(SearchError, match="The quickest needs a --max-latency of"):
        AutoRegressor(trials=3, workers=0, max_latency=1e-4).fit(*line)


def test_a_few_separable_rows_never_give_certainty():
    X = np.repeat([[0.0], [9.0]], 50, axis=0) + np.random.default_rng(0).normal(size=(100, 1))
    model = AutoClassifier(hypothesis="network", trials=2, workers=0).fit(X, X[:, 0] > 4.5)
    assert 1e-4 < model.predict_proba(X).min() < 0.01


def test_a_column_of_negative_zeros_trains(line):
    X, y = line
    assert AutoRegressor(trials=2, workers=0).fit(X.assign(zero=-0.0), y).risk_ < 1


def test_a_target_among_the_inputs_is_warned_of_and_kept_with_the_model(line, tmp_path):
    table = line[0].assign(price=line[1])
    model = AutoRegressor(hypothesis="linear", trials=1, workers=0)
    with pytest.warns(FindingWarning, match='leakage: "price" nearly gives the target away'):
        model.fit(table, table["price"])
    assert [(each.kind, each.columns) for each in model.findings_] == [("leakage", ["price"])]
    model.save(tmp_path / "model")
    assert list(load_model(tmp_path / "model").findings) == model.findings_
    with warnings.catch_warnings(action="error"):
        assert model.set_params(accept="leakage:price").fit(table, table["price"]).findings_


@pytest.mark.parametrize("settings", [{}, {"time": "day"}, {"group": "shop"}])
def test_noise_is_found_to_have_no_signal_and_a_plane_gives_no_finding(line, settings):
    X, y = (
        line[0].assign(day=range(200), shop=np.arange(200) % 50)[
            ["a", "b", "c", *settings.values()]
        ],
        line[1],
    )
    model = AutoRegressor(hypothesis=["linear", "knn"], trials=4, workers=0, **settings)
    assert not model.fit(X, y).findings_
    assert not any("did not run" in note for note in model.notes_)
    with pytest.warns(FindingWarning, match="no_signal"):
        model.fit(X, np.random.default_rng(1).normal(size=200))


def test_help_describes_every_parameter():
    for name in AutoClassifier().get_params():
        assert re.search(rf"(?m)^{name} : default=.*\n    \w", AutoClassifier.__doc__), name
    assert "--" not in AutoRegressor.__doc__.replace("---", "").replace("--\n", "")


def test_the_checks_never_score_a_rival_on_rows_that_it_trained_on(line, train_on):
    run = train_on(*line, {"hypothesis": "linear", "trials": 1, "loss": "quantile:q=0.9"})
    evidence = run.evaluation.evidence
    trained = evidence.development.inputs["a"].iloc[evidence.first_fold[0]]
    assert len(trained) > 80
    assert not trained.isin(evidence.test.inputs["a"]).any()
    assert not run.evaluation.findings
