"""The report of each task and split holds its charts, and users' text stays text."""

import re
from dataclasses import replace
from itertools import repeat
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from markupsafe import escape
from sklearn.metrics import f1_score

from outsample import Spec, pipeline
from outsample.assessment import assessed
from outsample.errors import figure
from outsample.execution.inline import InlineExecutor
from outsample.execution.local import LocalExecutor
from outsample.report import Contents, begin, render, with_standing
from outsample.report.charts import PERIODS, by_group
from outsample.stages.evaluate.diagnostics import inspect
from outsample.stages.load import assemble
from outsample.training.budget import Budget

HOSTILE = "<img src=x>$\\frac$"
SHARED = {"Permutation importance", "Learning curve", "Training against validation"}
SHARED |= {"Loss over search time", "By model family", "By training loss", "By optimizer"}
SHARED |= {"Complexity", "The worst answer", "Where the model does worst", escape(HOSTILE)}


def trained(registry, classes, late=False, **settings):
    random = np.random.default_rng(1)
    x, who = random.normal(size=400), [f"{HOSTILE}{row % 40}" for row in range(400)]
    frame = pd.DataFrame({HOSTILE: x, "who": who, "day": pd.date_range("2020", periods=400)})
    y = pd.Series(x + random.normal(size=400), name=HOSTILE + "y")
    y = (y > 0).map({True: HOSTILE, False: "no"}) if classes else y
    spec = Spec.of({"trials": 2, "hypothesis": ["decision_tree", "lightgbm"], **settings})
    budget = Budget(None)

    def stage(name, work):
        if name == "evaluate" and late:
            vars(budget).update(vars(Budget(10, spent=10)))
        return work()

    prepared = pipeline.prepare(spec, registry, examples=assemble(frame, y, spec, registry))
    run = pipeline.train(prepared, registry, InlineExecutor(), budget, stage=stage)
    assert not run.evaluation.failures
    assert not run.diagnostics.failures
    return run


def report(*arguments, **settings):
    run = trained(*arguments, **settings)
    measured = SimpleNamespace(**vars(run.evaluation) | vars(run.diagnostics))
    return render(Contents.of_run(replace(run, remarks=(HOSTILE,)), HOSTILE)), measured


@pytest.mark.parametrize(
    ("classes", "settings", "charts"),
    [
        (
            True,
            {"group": "who", "loss": "auc", "positive": HOSTILE, "by": ["who", HOSTILE]},
            {
                "Confusion matrix",
                "Calibration",
                "Loss by group",
                "ROC",
                "Precision and recall",
                "Lift",
                "By “who”",
            },
        ),
        (False, {"time": "day"}, {"Residuals", "Loss over time"}),
    ],
)
def test_every_chart_is_drawn_and_text_stays_text(registry, classes, settings, charts):
    page, measured = report(registry, classes, **settings)
    assert set(re.findall(r"<h3>(.*?)</h3>", page)) >= SHARED | charts
    assert "<img" not in page
    assert "&lt;img src=x&gt;$\\frac$</th>" in page
    assert ("&lt;img src=x&gt;$\\frac$</text>" in page) == classes
    assert "<img" not in (stamped := with_standing(page, {"Promotion": HOSTILE + "\\1"}))
    assert f"<dt>Promotion</dt><dd>{escape(HOSTILE)}\\1</dd>" in stamped
    assert max(measured.importance, key=measured.importance.get) == HOSTILE
    first, *_, last = measured.complexity.points
    assert last.train_loss < first.train_loss


def test_with_the_budget_spent_the_findings_still_run_and_the_rest_is_said_to_be_skipped(registry):
    page, measured = report(registry, False, late=True, drop=HOSTILE)
    assert "no_signal" in {finding.kind for finding in measured.findings}
    assert "Left out: the complexity slider, the learning curve. " in page
    assert measured.examples


def test_the_page_calls_the_baseline_what_it_is_though_the_worker_that_draws_is_lost(registry):
    run = trained(registry, False, time="day", lag=HOSTILE + "y")
    with LocalExecutor(1, megabytes=1) as starved:
        page = begin(Contents.of_run(run, "name"), starved)()
    assert page.lower().count(run.evaluation.baseline) == 3
    assert page.count("<svg") > 5


@pytest.mark.parametrize("settings", [{"group": "who"}, {"time": "day", "series": "who"}])
def test_the_charts_judge_f1_at_the_models_own_threshold(registry, settings):
    evidence = trained(registry, True, loss="f1", positive="no", **settings).evaluation.evidence
    test, role = evidence.test, "group" if "group" in settings else "series"
    said = evidence.task.answers(test.predictions, evidence.shipped_loss, test.truth)["prediction"]
    actual = np.take(test.truth.labels, test.truth.values.argmax(axis=1))

    def loss(rows):
        return 1 - f1_score(actual[rows] == "no", said[rows] == "no", zero_division=0)

    bars = by_group(evidence)[0].marks[0]
    assert bars.x == pytest.approx([loss(test.roles[role] == name) for name in bars.y])
    if "time" in settings:
        starts, losses = evidence.over_time(PERIODS)
        assert losses[-1] == pytest.approx(loss(test.roles["time"] >= starts[-1]))


def test_it_gives_the_error_in_the_targets_units_and_owns_up_to_a_refit(registry):
    page, measured = report(registry, False, refit=True)
    assert f"<b>RMSE {figure(measured.metrics['rmse'])}</b>" in page
    assert "played no part" not in page
    assert "trained again, with the test rows too" in page
    best = np.argmin([point.held_out_loss for point in measured.complexity.points])
    assert f'value="{best}" aria-label="Complexity"' in page
    worst = measured.examples[0]
    misses = np.abs(measured.evidence.test.predictions - measured.evidence.test.truth.values)
    assert worst.position == misses.argmax()
    said = measured.evidence.test.predictions[worst.position, 0]
    assert worst.base + worst.effects.sum() == pytest.approx(said)


def linear_run(table, folder, **settings):
    """With the diagnostics that need no fit."""
    table.to_csv(path := folder / "rows.csv", index=False)
    quick = {"hypothesis": "linear", "trials": 1, "cv": 2, "workers": 0, "no_report": True}
    run = pipeline.run(Spec.of({"data": path} | quick | settings))
    said = run.evaluation.evidence.test.predictions
    return replace(run, diagnostics=inspect(run.model, run.fitted.loss, run.split.test, said, 1700))


def undrawn(contents):
    executor = Mock(
        **{"submit().exception.return_value": None, "submit().result": lambda: repeat("")}
    )
    return begin(contents, executor)()


def test_categories_are_shown_as_the_data_spells_them(tmp_path, registry):
    random = np.random.default_rng(0)
    sky = ["Light Rain", "LIGHT RAIN", *random.choice(["Light Rain", "Full Sun"], 400)]
    table = pd.DataFrame({"sky": sky, "x": random.normal(size=402)})
    table["y"] = table["x"] + random.normal(size=402) * np.where(table["sky"] == "Full Sun", 1, 5)
    table.loc[0, "y"] = np.nan
    run = linear_run(table, tmp_path, target="y", by="sky")
    table.rename(columns=str.upper).to_csv(tmp_path / "rows.csv", index=False)
    done = assessed(run.model, run.spec.model_copy(update={"no_report": False}), registry)
    for page in map(undrawn, [Contents.of_run(run, "name"), Contents.of_assessed(done, "name")]):
        assert set(re.findall("(?i)light rain|full sun", page)) == {"Light Rain", "Full Sun"}
        assert "Where “sky” is Light Rain" in page
        assert "sky = Light Rain" in page
        assert page.count("<th>Full Sun</th>") == 2  # a group, and a bar of its effect
    answers = run.model.predict_table(table[1:2].assign(x=run.model.background["x"].mean()), 1)
    assert answers["reason_1_value"].tolist() == ["LIGHT RAIN"]


def test_a_small_table_has_all_its_diagnostics_from_few_predictions(penguins, tmp_path):
    diagnostics = linear_run(penguins, tmp_path, target="species").diagnostics
    assert (len(diagnostics.importance), len(diagnostics.effects)) == (7, 6)
    assert diagnostics.examples


def test_a_page_of_texts_claims_no_search_of_them_and_no_want_of_time(tmp_path):
    verdicts = ["good", "awful"] * 50
    texts = [f"item {row} is {verdict}" for row, verdict in enumerate(verdicts)]
    table = pd.DataFrame({"title": texts, "body": texts[::-1], "verdict": verdicts})
    page = undrawn(Contents.of_run(linear_run(table, tmp_path, target="verdict"), "name"))
    assert "14 to 16 characters" in page
    assert "effect curves" not in page
    assert "Segments" not in page
