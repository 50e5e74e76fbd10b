"""A credit model meets its reviewer: reasons, other rows, another threshold, and constraints."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("review")

QUICK = ["--target", "late", "--positive", "yes", "--trials", 1, "--workers", 0]
QUICK += ["--hypothesis", "linear", "--id", "id", "--drop", "sex"]


def loans(first, rows):
    random = np.random.default_rng(first)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["debt", "income", "=age"])
    table["sex"] = np.where(table["debt"] + random.normal(size=rows) > 0, "f", "m")
    late = random.logistic(size=rows) < 2 * table["debt"] - table["income"] - 1
    return table.assign(id=first + np.arange(rows), late=np.where(late, "yes", "no"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, inline_in):
    outsample = inline_in(tmp_path_factory.mktemp("review"))
    loans(0, 1000).to_csv(outsample.folder / "loans.csv", index=False)
    loans(5000, 300).to_csv(outsample.folder / "later.csv", index=False)
    loans(9000, 5).to_csv(outsample.folder / "few.csv", index=False)
    return outsample, outsample.run("loans.csv", *QUICK, "--by", "sex")


def test_the_report_says_which_version_it_is_of_in_both_its_copies(trained):
    outsample, result = trained
    page = Path(result["report"]).read_text(encoding="utf-8")
    assert "<dt>Version</dt><dd>1</dd><dt>Promotion</dt><dd>Promoted when" in page
    assert all(fact in page for fact in ("loans.csv", result["run_id"], "By “sex”"))
    logged = outsample.mlflow.download_artifacts(result["run_id"], "report.html")
    assert Path(logged).read_text(encoding="utf-8") == page


def test_the_command_line_and_mlflow_give_the_same_reasons(trained):
    import mlflow

    outsample, result = trained
    answers = pd.read_csv(
        io.StringIO(outsample("predict", "loans", "few.csv", "--reasons", 2).stdout)
    )
    outsample("explain", "loans", "few.csv", "-o", "why.parquet")
    values = pd.read_parquet(outsample.folder / "why.parquet")
    assert list(values) == ["id", "debt", "income", "=age", "base"]
    assert np.allclose(values.drop(columns="id").sum(axis=1), answers["probability_yes"])
    served = mlflow.pyfunc.load_model(
        outsample.mlflow.download_artifacts(result["run_id"], "model")
    )
    rows = pd.read_csv(outsample.folder / "few.csv")
    assert np.allclose(served.predict(rows, params={"explain": True}), values.astype(float))
    reasons = served.predict(rows, params={"reasons": 2})
    assert list(reasons) == list(answers)
    assert np.allclose(reasons["reason_1_effect"], answers["reason_1_effect"])


def test_evaluate_measures_it_on_other_rows(trained):
    outsample, _ = trained
    found = json.loads(outsample("evaluate", "loans", "later.csv", "--json").stdout)
    assert found["interval"][0] < found["loss"] < found["interval"][1] < found["baseline_loss"]
    assert (found["rows"], found["trained_rows"]) == (300, 0)
    assert [each["group"] for each in found["segments"] if not each["worst"]] == ["f", "m"]
    assert [each["kind"] for each in found["findings"]] == ["disparity"]
    assert "<dt>Version</dt><dd>1</dd>" in Path(found["report"]).read_text(encoding="utf-8")


def test_a_new_threshold_is_a_version_that_a_later_run_does_not_undo(trained):
    outsample, first = trained
    second = json.loads(outsample("decide", "loans", "--threshold", 0.2, "--json").stdout)
    assert (second["model_uri"], second["promoted"]) == ("models:/loans/2", False)
    assert second["test_loss"] == pytest.approx(first["test_loss"])
    rates = [each["segments"][0]["metrics"]["selection_rate"] for each in (first, second)]
    assert rates[0] < rates[1]
    assert "threshold of 0.2" in Path(second["report"]).read_text(encoding="utf-8")
    outsample("promote", "loans", 2)
    answers = pd.read_csv(io.StringIO(outsample("predict", "loans", "later.csv").stdout))
    assert ((answers["prediction"] == "yes") == (answers["probability_yes"] > 0.2)).all()
    constrained = ["loans.csv", *QUICK, "--no-report", "--increasing", "debt"]
    third = outsample.run(*constrained)
    assert "Train with --loss log_loss --threshold 0.2" in third["promotion"]["reason"]
    fourth = outsample.run(*constrained, "--threshold", 0.2)
    assert fourth["promoted"]
    assert 'lacks the constraint on "debt"' in fourth["promotion"]["reason"]
    outsample("decide", "loans", "--loss", "cost:fn=4,fp=3")
    other = outsample("evaluate", "models:/loans/5", "later.csv", "--loss", "cost:fn=4", code=2)
    assert "would answer otherwise" in other.stderr


def test_a_version_of_0_3_0_is_evaluated_and_explained(project_0_3_0, tmp_path, command_line_in):
    outsample = command_line_in(project_0_3_0(tmp_path / "project"))
    found = json.loads(outsample("evaluate", "homes", "homes.csv", "--json", "--no-report").stdout)
    assert 0.7 < found["trained_rows"] / found["rows"] < 0.9
    assert "these rows stand in" in outsample("explain", "homes", "new.csv").stderr
    assert "is regression" in outsample("decide", "homes", "--threshold", 0.5, code=2).stderr
