"""Each finding is raised where its fault is planted, and not on a lookalike."""

import re

import numpy as np
import pandas as pd
import pytest

from outsample import Spec, pipeline
from outsample.registry import Registry
from outsample.stages.load import assemble
from outsample_flows.prediction.batches import answers
from outsample_flows.prediction.drift import Watch

ROWS = 900
DAYS = pd.date_range("2020-01-01", periods=ROWS)
WHO = np.arange(ROWS) // 20


def noise(seed, size=ROWS):
    return np.random.default_rng(seed).normal(size=size)


def table(**changes):
    frame = pd.DataFrame({"a": noise(1), "b": noise(2), "c": noise(3)})
    return frame.assign(y=frame["a"] - frame["b"] + 0.7 * noise(4)).assign(**changes)


def run(frame, target="y", given_test=0, **settings):
    spec = Spec.of(
        {"trials": 1, "hypothesis": "linear", "no_report": True, "workers": 0, **settings}
    )
    inputs = frame.drop(columns=target)
    done = pipeline.run(
        spec, assemble(inputs, frame[target], spec, Registry(), given_test=given_test)
    )
    return done.model, done.evaluation


def findings(frame, **settings):
    measured = run(frame, **settings)[1]
    assert not measured.failures
    return {finding.kind: finding for finding in measured.findings}


@pytest.mark.parametrize("loss", ["log_loss", "zero_one", "auc"])
def test_a_clean_table_raises_nothing_and_noise_has_no_signal(loss):
    assert not findings(table(y=lambda f: f["y"] > 0), loss=loss)
    assert list(findings(table(y=noise(5) > 0), loss=loss)) == ["no_signal"]


def test_the_penguins_are_easy_and_honest(penguins):
    assert not findings(penguins, target="species")


@pytest.mark.parametrize(
    "changes",
    [
        {"later": lambda f: np.exp(f["y"])},
        {"y": lambda f: f["y"] > 0, "later": lambda f: np.where(f["y"] ^ (noise(6) > 2), "x", "z")},
        {"y": lambda f: f["y"] > 1, "later": lambda f: f["c"].where(f["y"])},
    ],
    ids=["rescaled", "nearly", "missing"],
)
def test_a_leak_is_named(changes):
    assert findings(table(**changes))["leakage"].columns == ["later"]


def test_a_test_file_of_training_rows_is_a_leak_unless_rows_repeat_by_nature():
    frame = pd.concat([table(), table()[:100]], ignore_index=True)
    leak = findings(frame, test="test.csv", given_test=200)["leakage"]
    assert "100 of the 200 test rows" in leak.message
    assert "leakage" not in findings(frame > 0, test="test.csv", given_test=200)


def test_yesterdays_level_of_a_slow_target_is_no_leak():
    level = pd.Series(noise(7).cumsum())
    assert "leakage" not in findings(table(day=DAYS, y=level, before=level.shift()), time="day")


@pytest.mark.parametrize(
    ("name", "settings"), [("patient", {}), ("patient", {"drop": "patient"}), ("f7", {})]
)
def test_an_entity_is_named_with_both_losses_and_the_flag(name, settings):
    frame = table(c=noise(8)[WHO], y=lambda f: f["y"] + 2 * noise(9)[WHO], **{name: WHO})
    found = findings(frame, hypothesis="extra_trees", **settings)
    assert next(iter(found)) == "dependence"
    assert found["dependence"].columns == [name]
    assert f"--group {name}" in found["dependence"].message
    assert found["dependence"].figures["split_loss"] > found["dependence"].figures["random_loss"]
    assert "dependence" not in findings(frame, group=name)


def test_an_ordinary_category_or_an_idle_entity_is_not_dependence():
    shop = np.random.default_rng(0).integers(30, size=ROWS)
    frame = table(
        product=[f"p{number}" for number in shop],
        code=shop * 7,
        customer_id=WHO,
        y=lambda f: f["y"] + 3 * noise(9)[shop],
    )
    assert not findings(frame)


def test_a_clock_is_named_only_where_time_matters():
    found = findings(table(day=DAYS, y=lambda f: f["y"] + np.arange(ROWS) / 80))
    assert "--time day" in found["dependence"].message
    assert not findings(table(day=DAYS))


def test_drift_names_the_column_that_moved_and_not_the_calendar():
    calendar = {"day": DAYS, "month": DAYS.month, "elapsed": np.arange(ROWS) / 7, "due": DAYS}
    assert not findings(table(**calendar), time="day")
    moved = table(**calendar, c=noise(3) + 1.5 * (np.arange(ROWS) > 720))
    assert findings(moved, time="day")["drift"].columns == ["c"]


def test_drift_is_checked_on_a_large_batch_at_prediction(registry):
    frame = table(colour=np.where(noise(5) > 0, "red", "blue"))
    model = run(frame)[0]

    def watched(rows):
        watch = Watch()
        list(answers(model, [rows[:300], rows[300:]], Spec(), watch))
        return [sorted(finding.columns) for finding in watch.findings(registry)]

    assert not watched(frame.sort_values(["colour", "a"]))
    assert not watched(frame.assign(a=9)[:50])
    assert watched(frame.assign(a=frame["a"] + 1, colour="green")) == [["a", "colour"]]


def test_a_change_of_regime_is_dated():
    frame = table(day=DAYS, y=lambda f: f["y"] + 2 * noise(6) * (np.arange(ROWS) >= 600))
    (date,) = re.findall(r"\d{4}-\d\d-\d\d", findings(frame, time="day")["regime"].message)
    assert abs(pd.Timestamp(date) - DAYS[600]).days <= 20


def test_overfit_needs_more_than_a_low_training_loss():
    assert "linear rule" in findings(table(), hypothesis="knn:n_neighbors=1")["overfit"].message
    curved = table(y=lambda f: f["a"] * f["b"] + 0.5 * noise(4))
    assert not findings(curved, hypothesis="extra_trees")


def test_a_test_loss_far_above_validation_is_overfit():
    frame = table(y=lambda f: f["y"] + 1.5 * noise(6) * (np.arange(ROWS) >= 700))
    assert "validation promised" in findings(frame, test="t.csv", given_test=200)["overfit"].message


def test_a_rule_too_simple_is_underfit():
    frame = table(y=lambda f: f["y"] + 2 * f["a"] * f["c"])
    assert list(findings(frame, hypothesis="linear:interactions=false,curves=false")) == [
        "underfit"
    ]


def test_a_strangers_check_runs_and_a_faulty_one_costs_nothing(install):
    install("""
        class Small(Check):
            "Too few rows."
            name = "small"
            def examine(self, evidence):
                return [self.found("Bring more.", rows=len(evidence.test.truth))]

        class Faulty(Check):
            "Raises."
            name = "faulty"
            def examine(self, evidence):
                raise KeyError("oops")

        @hookimpl
        def outsample_checks():
            return [Faulty(), Small()]
    """)
    measured = run(table())[1]
    assert [finding.kind for finding in measured.findings] == ["small"]
    assert measured.failures == ["The check faulty did not run: KeyError: 'oops'"]


def test_a_leak_in_the_order_of_a_skewed_target_is_not_said_to_explain_its_variance():
    claims = (noise(5) > 1.2) * 1.0
    frame = table(claims=claims, y=claims * np.exp(2 * noise(6)))
    leak = findings(frame)["leakage"]
    best = (
        1 - (frame["y"] - frame.groupby("claims")["y"].transform("mean")).var() / frame["y"].var()
    )
    assert leak.columns == ["claims"]
    assert "nearly the right order" in leak.message
    assert leak.figures["explained"] == pytest.approx(best, abs=0.1)
    assert f"explains {leak.figures['explained']:.1%}" in leak.message
