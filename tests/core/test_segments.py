"""Figures by group, the search for where a model does worst, and a stored model's assessment."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, log_loss, mean_squared_error

from outsample import AutoClassifier, AutoRegressor, InputError, Spec, load_model, pipeline
from outsample.assessment import assessed
from outsample.data.segments import groups_of
from outsample.decision import KeptPredictions, decided

QUICK = {"hypothesis": "linear", "trials": 1, "workers": 0}


def loans(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"debt": random.normal(size=rows), "age": random.integers(20, 70, rows)})
    table["Sex"] = np.where(random.random(rows) < 1 / (1 + np.exp(-2 * table["debt"])), "F", "M")
    table["late"] = np.where(random.logistic(size=rows) < 2 * table["debt"] - 1, "Yes", "No")
    return table


def run_on(table, folder, **settings):
    table.to_csv(folder / "rows.csv", index=False)
    settings = {"data": folder / "rows.csv", "no_report": True} | QUICK | settings
    run = pipeline.run(Spec.of(settings))
    run.model.save(folder / "model")
    return run, load_model(folder / "model")


def measured(model, table, folder, registry, **flags):
    table.to_csv(folder / "new.csv", index=False)
    given = {"data": folder / "new.csv", "target": model.problem.target, "no_report": True}
    return assessed(model, Spec.of(model.training.settings | given | flags), registry)


@pytest.fixture(scope="module")
def credit(tmp_path_factory):
    settings = {"target": "late", "positive": "Yes", "drop": "Sex", "by": ["sex", "age"]}
    return run_on(loans(), tmp_path_factory.mktemp("credit"), **settings)


def test_each_group_has_the_usual_figures_of_its_test_rows(credit):
    run, model = credit
    test = loans().iloc[run.split.test.origins]
    groups = {each.group: each for each in run.evaluation.segments if each.column == "Sex"}
    for sex, rows in test.groupby("Sex"):
        (tn, fp), (fn, tp) = confusion_matrix(rows["late"], model.predict(rows))
        chances, ours = model.predict_proba(rows)[:, 1], groups.pop(sex)
        assert (ours.rows, ours.loss) == (len(rows), pytest.approx(log_loss(rows["late"], chances)))
        assert ours.interval[0] < ours.loss < ours.interval[1]
        assert ours.metrics == pytest.approx(
            {
                "selection_rate": (fp + tp) / len(rows),
                "actual_rate": (fn + tp) / len(rows),
                "calibration": chances.mean() - (fn + tp) / len(rows),
                "error_rate": (fp + fn) / len(rows),
                "false_positive_rate": fp / (fp + tn),
                "false_negative_rate": fn / (fn + tp),
            }
        )
        wilson = binomtest(fp + tp, len(rows)).proportion_ci(method="wilson")
        assert ours.intervals["selection_rate"] == pytest.approx(wilson, abs=0.003)
    assert not groups
    assert len([each for each in run.evaluation.segments if each.column == "age"]) == 5
    assert [(each.kind, each.columns) for each in run.evaluation.findings] == [
        ("disparity", ["Sex"])
    ]


@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0.0, np.nan]), min_size=1, max_size=60))
def test_bands_hold_every_row_in_order(numbers):
    codes, names = groups_of(values := pd.Series(numbers, dtype=float))
    assert [names[code] == "(blank)" for code in codes] == values.isna().tolist()
    assert (np.diff(codes[np.argsort(values.to_numpy())]) >= 0).all()


@pytest.mark.parametrize("estimator", [AutoRegressor, AutoClassifier])
@pytest.mark.parametrize("planted", [False, True])
def test_a_noisier_segment_is_found_and_none_is_made_up(estimator, planted):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 4)), columns=list("abcd"))
    X["weather"] = random.choice(["sun", "rain", "fog", "snow"], 2000)
    noise = random.normal(size=2000) * np.where(planted & (X["weather"] == "rain"), 2, 1)
    y = 2 * X["a"] - X["b"] + (X["weather"] == "fog") + noise
    model = estimator(**QUICK).fit(X, y if estimator is AutoRegressor else y > 0)
    assert [(each.column, each.group) for each in model.segments_] == [
        ("weather", "rain")
    ] * planted


def test_on_its_own_test_rows_a_stored_model_has_its_runs_figures(credit, tmp_path, registry):
    run, model = credit
    table = loans().iloc[run.split.test.origins]
    table = table.assign(late=table["late"].str.lower()).rename(columns=str.upper)
    done = measured(model, table, tmp_path, registry)
    assert done.trained_rows == 0
    assert done.measured.test_loss == pytest.approx(run.evaluation.test_loss)
    assert done.measured.metrics == pytest.approx(run.evaluation.metrics)
    ours, theirs = (each.segments for each in (done.measured, run.evaluation))
    assert [each.loss for each in ours] == pytest.approx([each.loss for each in theirs])


def test_rows_that_it_was_trained_on_are_counted_and_the_rest_measured(credit, tmp_path, registry):
    run, model = credit
    done = measured(model, loans().sample(frac=1, random_state=0), tmp_path, registry)
    assert done.trained_rows == len(run.split.train.rows)
    assert done.new_rows_loss == pytest.approx(run.evaluation.test_loss)
    assert done.measured.findings[0].kind == "trained_rows"
    assert "of the rows that it was tested on." in done.measured.in_words


def test_rows_whose_ids_and_inputs_disagree_are_not_called_new(tmp_path, registry):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("aby"))
    model = run_on(table := table.assign(key=range(200)), tmp_path, target="y", id="key")[1]
    done = measured(model, table.round(2), tmp_path, registry)
    assert done.trained_rows is None
    assert 'the "key" of a training row' in done.notes[0]
    assert measured(model, table.assign(key=range(500, 700)), tmp_path, registry).trained_rows > 100


def test_a_label_that_the_model_does_not_know_is_refused_with_its_row(credit, tmp_path, registry):
    table = loans(50, seed=1)
    table.loc[6, "late"] = "Maybe"
    with pytest.raises(InputError, match=r'(?s)row 7.*"Maybe"|"Maybe".*row 7'):
        measured(credit[1], table, tmp_path, registry)
    with pytest.raises(InputError, match='No column "late"'):
        measured(credit[1], table.drop(columns="late"), tmp_path, registry)


def test_its_weights_count_and_intervals_that_fail_are_a_finding(tmp_path, registry):
    def homes(noise, seed):
        random = np.random.default_rng(seed)
        table = pd.DataFrame({"x": random.normal(size=500), "w": random.integers(1, 4, 500)})
        return table.assign(y=table["x"] + random.normal(0, noise, 500))

    model, later = run_on(homes(0.5, 0), tmp_path, target="y", weight="w")[1], homes(1, 1)
    done = measured(model, later, tmp_path, registry).measured
    expected = mean_squared_error(later["y"], model.predict(later), sample_weight=later["w"])
    assert done.test_loss == pytest.approx(expected)
    assert [each.kind for each in done.findings] == ["coverage"]
    assert not measured(model, homes(0.5, 2), tmp_path, registry).measured.findings


def test_a_lagged_model_is_measured_against_a_naive_forecast(tmp_path, registry):
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    table = pd.DataFrame({"day": pd.date_range("2020", periods=300), "level": walk})
    run, model = run_on(table, tmp_path, target="level", time="day", lag="level")
    done = measured(model, table, tmp_path, registry)
    assert done.measured.baseline == "repeating the last value"
    assert done.trained_rows == len(run.split.train.rows)
    assert done.new_rows_loss == pytest.approx(run.evaluation.test_loss)


@pytest.mark.parametrize(
    ("asked", "threshold"),
    [
        ({"threshold": 0.3}, 0.3),
        ({"loss": "cost:fn=4,fp=1"}, 0.2),
        ({"loss": "cost:fn=9,fp=1", "threshold": 0.6}, 0.6),
    ],
)
def test_another_rule_decides_as_a_run_with_it_would(credit, asked, threshold, tmp_path, registry):
    run, model = credit
    KeptPredictions.of(run).save(tmp_path / "kept.npz")
    new = decided(model, KeptPredictions.load(tmp_path / "kept.npz"), Spec.of(asked), registry)
    new.model.save(tmp_path / "decided")
    stored, rows = load_model(tmp_path / "decided"), loans(300, seed=1)
    assert np.array_equal(chances := stored.predict_proba(rows), model.predict_proba(rows))
    assert np.array_equal(stored.predict(rows) == "Yes", chances[:, 1] > threshold)
    assert f"threshold of {threshold}" in stored.problem.task.decision_rule(stored.problem.loss)
    again = measured(stored, loans().iloc[run.split.test.origins], tmp_path, registry).measured
    assert new.measured.test_loss == pytest.approx(again.test_loss)
    assert [each.metrics for each in new.measured.segments] == [
        pytest.approx(each.metrics) for each in again.segments
    ]
    trained = AutoClassifier(positive="Yes", **asked, **QUICK).fit(rows[["debt"]], rows["late"])
    assert np.array_equal(
        trained.predict(rows) == "Yes", trained.predict_proba(rows)[:, 1] > threshold
    )


@pytest.mark.parametrize("extra", ["time", "width"])
def test_a_worst_segment_is_found_beside_inputs_that_are_not_searched(extra):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"weather": random.choice(["sun", "rain"], 900), "x": random.normal(size=900)})
    y = 3 * X["x"] + random.normal(size=900) * np.where(X["weather"] == "rain", 4, 1)
    if extra == "time":
        X, settings = X.assign(day=pd.date_range("2020", periods=900)), {"time": "day"}
    else:
        X, settings = X.join(pd.DataFrame(random.normal(size=(900, 205))).add_prefix("c")), {}
    model = AutoRegressor(**QUICK, **settings).fit(X, y)
    assert (model.segments_[0].column, model.segments_[0].group) == ("weather", "rain")


def test_rows_of_one_class_that_lack_the_runs_groups_are_measured(credit, tmp_path, registry):
    table = loans(400, seed=3).query("late == 'No'").drop(columns="Sex")
    table.to_csv(path := tmp_path / "good.csv", index=False)
    spec = Spec.of(
        credit[1].training.settings | {"data": path, "target": "late", "no_report": True}
    )
    done = assessed(credit[1], spec, registry, inherited=["by"])
    assert {each.column for each in done.measured.segments if not each.worst} == {"age"}
    assert 'Its run had --by "sex", which the data lacks' in " ".join(done.notes)
    assert "no_signal" not in [each.kind for each in done.measured.findings]


def test_a_few_rows_that_agree_by_chance_do_not_get_a_narrow_interval(credit, tmp_path, registry):
    table = loans(400, seed=1).assign(branch="large")
    table.loc[:4, ["debt", "age", "late", "branch"]] = -3.0, 40, "No", "small"
    segments = measured(credit[1], table, tmp_path, registry, by=["branch"]).measured.segments
    (small,) = (each for each in segments if each.group == "small")
    assert small.loss < 0.01 < 0.2 < small.interval[1]
    assert np.ptp(small.intervals["calibration"]) > 0.2


def test_small_groups_share_one_reading_of_all_the_rows(credit, tmp_path, registry):
    table, task = loans(100, seed=1).assign(branch=[*"abcde"] * 20), type(credit[1].problem.task)
    with patch.object(task, "row_metrics", autospec=True, side_effect=task.row_metrics) as metrics:
        measured(credit[1], table, tmp_path, registry, by=["branch"])
    sizes = [len(call.args[1]) for call in metrics.call_args_list]
    assert sizes.count(100) <= 2 < sizes.count(20)  # the coverage check reads them too
