"""No setting is ignored, and a function as the loss means what it says."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from typer.testing import CliRunner

from outsample import AutoClassifier, AutoRegressor, InputError, Spec, pipeline
from outsample.execution import executor_for
from outsample.stages.load import assemble
from outsample.training.budget import Budget
from outsample_flows.cli import app
from outsample_plugins.hypotheses.knn import NearestNeighbours

QUICK = {"trials": 2, "workers": 0}


@pytest.mark.parametrize(
    "score",
    [metrics.r2_score, metrics.explained_variance_score, lambda y, p: -np.abs(y - p)],
)
def test_a_score_is_not_minimised(line, score):
    with pytest.raises(InputError, match=r"is a score.*Pass its negative"):
        AutoRegressor(loss=score, **QUICK).fit(*line)


@pytest.mark.parametrize("score", [metrics.roc_auc_score, metrics.average_precision_score])
def test_a_score_of_classes_is_not_minimised_and_its_negative_works(line, score):
    X, y = line[0], line[1] > 10
    with pytest.raises(InputError, match="is a score"):
        AutoClassifier(loss=score, **QUICK).fit(X, y)
    assert AutoClassifier(loss=lambda y, p: -score(y, p), **QUICK).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    "loss",
    [
        metrics.root_mean_squared_log_error,
        metrics.mean_poisson_deviance,
    ],
)
def test_a_loss_that_refuses_negative_predictions_works(line, loss):
    X, y = line[0], np.exp(line[1] - 8)
    model = AutoRegressor(loss=loss, hypothesis=["linear", "lightgbm"], trials=4, workers=0)
    assert set(model.fit(X, y).leaderboard_["state"]) <= {"complete", "pruned"}
    assert model.risk_ < 0.6 * loss(y, np.full(len(y), y.mean()))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_function_named_as_a_built_in_loss_does_not_hide_it(line, classes):
    X, y = line[0], pd.qcut(line[1], classes, labels=False)
    y[:2] = classes if classes > 2 else y[:2]  # which most folds lack
    model = AutoClassifier(loss=metrics.log_loss, hypothesis="lightgbm", trials=1, workers=0)
    (trial,) = model.fit(X, y).leaderboard_.itertuples()
    assert (trial.state, trial.training_loss) == ("complete", "log_loss")
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": "quantile:q=0.1,q=0.9"}, 'sets "q" more than once'),
        ({"hypothesis": ["linear", NearestNeighbours]}, r"Pass NearestNeighbours\(\)"),
        ({"optimizer": print}, "takes a name or an object"),
        ({"encoder": ["numbers", "numbers:impute=false"]}, "set up twice"),
        ({"lags": [1, 2]}, "--lags needs --lag"),
        ({"embargo": 0.1, "time": "a"}, "--embargo needs --label-end"),
        ({"job_timeout": 5}, "--job-timeout needs worker processes"),
    ],
)
def test_an_estimator_refuses_a_setting_that_it_would_ignore(line, settings, message):
    with pytest.raises(InputError, match=message):
        AutoRegressor(**QUICK, **settings).fit(*line)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"coverage": 0.5}, "--coverage is for intervals"),
        ({"positive": 1}, "--positive names one of two classes"),
        ({"loss": "f1:threshold=0.3"}, "is for two classes"),
    ],
)
def test_a_classifier_refuses_a_setting_that_it_would_ignore(line, settings, message):
    with pytest.raises(InputError, match=message):
        AutoClassifier(**QUICK, **settings).fit(line[0], pd.qcut(line[1], 3, labels=False))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run t.csv --target a --target b", "--target is given 2 times"),
        ("run t.csv --target a --loss=huber --loss quantile", "--loss is given 2 times"),
        ("predict m t.csv -o a.csv --output b.csv", "--output is given 2 times"),
        ("run t.csv --target a --test u.csv --test-size 0.5", "--test-size has no effect"),
        ("run t.csv --target a --cluster tcp://127.0.0.1:1 --workers 3", "--workers has no effect"),
    ],
)
def test_a_command_refuses_a_flag_that_it_would_ignore(arguments, message):
    done = CliRunner().invoke(app, arguments.split())
    assert done.exit_code == 2
    assert message in done.output


def test_a_spec_refuses_one_key_in_two_spellings_and_a_flag_overrides_either(tmp_path):
    (path := tmp_path / "spec.toml").write_text("test-size = 0.3")
    assert Spec.from_toml(path, {"test_size": 0.4}).test_size == 0.4
    path.write_text("test-size = 0.3\ntest_size = 0.4")
    with pytest.raises(InputError, match="Keep one"):
        Spec.from_toml(path)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_second_search_on_one_executor_trains_on_its_own_rows(line, registry, workers):
    X, y = line
    spec = Spec(hypothesis="linear", trials=1, workers=workers, no_report=True)
    with executor_for(spec) as executor:
        for target in (y, -y):
            prepared = pipeline.prepare(
                spec, registry, examples=assemble(X, target, spec, registry)
            )
            (trial,) = pipeline.train(prepared, registry, executor, Budget(None)).search.trials
            assert trial.validation_loss < 0.2


@pytest.mark.parametrize("given", [NearestNeighbours(), RandomForestRegressor()])
def test_a_spec_refuses_an_object_which_it_could_not_record(given):
    with pytest.raises(InputError, match=f"not as a {type(given).__name__}"):
        Spec.of({"hypothesis": given})
