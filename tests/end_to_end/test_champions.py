"""Which model becomes champion, through the command line."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from outsample import AutoRegressor, SearchError

QUICK = "--target", "y", "--trials", 1, "--workers", 0, "--no-report"
BOOSTED = """
    class Boosted(ScikitLearnClass):
        name, bias = "boosted", "Trees."
        {line}
        def estimator(self, problem):
            from lightgbm import LGBMRegressor
            return LGBMRegressor(n_estimators=10, verbose=-1)
    @hookimpl
    def outsample_hypothesis_classes(): return [Boosted()]
"""


@pytest.fixture
def run(tmp_path, with_store, working_in, inline, monkeypatch):
    """Trains on a table under the name "t", and gives the result."""
    monkeypatch.chdir(tmp_path)

    def run(table, *flags, hypothesis="linear"):
        table.to_csv("t.csv", index=False)
        done = inline("run", "t.csv", *QUICK, "--hypothesis", hypothesis, "--json", *flags)
        return json.loads(done.stdout) | {"said": done.stderr}

    with working_in(with_store(tmp_path)):
        yield run


def test_a_class_that_cannot_be_loaded_fails_at_once_and_names_the_line_that_mends_it(
    install, line, tmp_path
):
    site = install(BOOSTED.format(line=""))
    model = AutoRegressor(hypothesis="boosted", trials=1, workers=0)
    with pytest.raises(
        SearchError, match="add this line to the class Boosted: trusted = "
    ) as error:
        model.fit(*line)
    shutil.rmtree(site)
    install(BOOSTED.format(line=str(error.value).rpartition("Boosted: ")[2]))
    model.fit(*line).save(tmp_path / "model")
    assert (tmp_path / "model" / "manifest.json").exists()


def test_a_model_that_would_not_load_is_not_saved(line, tmp_path):
    model = AutoRegressor(hypothesis="linear", trials=1, workers=0).fit(*line)
    model.save(tmp_path / "model")
    before = (tmp_path / "model" / "manifest.json").read_bytes()
    model.model_.members[0].state["parameters"] = np.array([np.nan] * 4)
    with pytest.raises(SearchError, match="Nothing was saved"):
        model.save(tmp_path / "model")
    assert (tmp_path / "model" / "manifest.json").read_bytes() == before


def test_a_healthy_model_replaces_a_damaged_champion_but_not_one_whose_package_is_missing(
    run, plane
):
    first = run(plane(200))
    (stored,) = Path(".outsample").glob(f"artifacts/*/{first['run_id']}/artifacts/model/data/model")
    manifest = (stored / "manifest.json").read_text()
    (stored / "manifest.json").write_text(manifest.replace('"linear"', '"elsewhere"'))
    assert "Install the package" in run(plane(200), "--seed", 1)["promotion"]["reason"]

    (stored / "manifest.json").write_text(manifest)
    os.truncate(stored / "members" / "0" / "arrays.npz", 99)
    assert not run(plane(200).assign(y=plane(200, 1)["y"]))["promoted"]
    healthy = run(plane(200))
    assert healthy["promoted"]
    assert "Version 1 can never be loaded" in healthy["promotion"]["reason"]


def test_leakage_holds_back_a_first_model_and_predict_repeats_it(run, inline, plane):
    table = plane(200).assign(after=lambda rows: 2 * rows["y"])
    held = run(table)
    assert not held["promoted"]
    assert "outsample promote t 1" in held["said"]
    refused = inline("predict", "t", "t.csv", code=2).stderr
    assert "leakage:after" in refused
    assert not run(table.assign(y=plane(200, 1)["y"]))["promoted"]
    inline(*refused.strip().rpartition(": outsample ")[2].split())
    assert 'Warning, leakage: "after"' in inline("predict", "t", "t.csv").stderr

    accepted = run(table, "--accept", "leakage:after")
    assert "Warning" not in inline("predict", accepted["model_uri"], "t.csv").stderr


def test_a_name_keeps_the_task_of_its_champion(run, inline, plane):
    table = plane(400).assign(y=lambda rows: (rows["y"] + 4.5).round().clip(0, 9).astype(int))
    assert run(table)["task"] == "classification"
    table.loc[:3, "y"] = 10
    assert run(table)["task"] == "classification"
    inline("reproduce", "models:/t/2")
    other = run(table, "--task", "regression")
    assert "it is for classification" in other["promotion"]["reason"]
    inline("promote", "t", 3)
    assert run(table[4:])["task"] == "regression"


def window(night, days=60, change=50):
    """Six rows a day. From the day of the change, "c" has a large effect."""
    random, day = np.random.default_rng(0), np.repeat(np.arange(100), 6)
    rows = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "c"]).assign(day=day)
    rows["y"] = 3 * rows["a"] - 2 * rows["b"] + 25 * rows["c"] * (day >= change)
    rows["y"] += random.normal(size=600)
    return rows[(day >= night) & (day < night + days)]


def test_a_refitted_model_follows_on_newer_rows_unless_the_night_was_broken(run):
    flags, random = ("--time", "day", "--refit"), np.random.default_rng(0)
    run(window(0), *flags)
    rows = window(1)
    for broken in (
        rows.assign(y=random.permutation(rows["y"])),
        rows.assign(a=random.permutation(rows["a"])),
        rows.drop(columns="a"),
        rows.assign(a=None),
        rows[-60:],
    ):
        assert not run(broken, *flags)["promoted"]
    assert not run(rows, *flags, hypothesis="decision_tree:max_depth=1")["promoted"]
    sound = run(rows, *flags)
    assert sound["promoted"]
    assert "no_signal" in [finding["kind"] for finding in sound["findings"]]


def test_a_refitted_model_does_not_follow_if_only_its_new_rows_are_broken(run):
    flags, random = ("--time", "day", "--refit"), np.random.default_rng(0)
    run(window(0, change=99), *flags)
    day, month = window(1, change=99), window(15, change=99)
    new = month["day"] >= 60
    shuffled = month.copy()
    shuffled.loc[new, "y"] = random.permutation(month["y"][new])
    for broken, reason in (
        (day.assign(y=day["y"].mask(day["day"] == 60, 100 * day["y"])), "far outside"),
        (day.assign(y=day["y"] / 100), "no longer fits"),
        (day.rename(columns={"a": "b", "b": "a"}), "no longer fits"),
        (month.assign(a=month["a"].mask(new)), '"a" is blank in all'),
        (shuffled, "go with neither"),
    ):
        verdict = run(broken, *flags, "--accept", "no_signal")["promotion"]
        assert not verdict["promoted"]
        assert reason in verdict["reason"]
    assert run(month.assign(y=month["y"].mask(new, 9 * month["c"])), *flags)["promoted"]


@pytest.mark.parametrize("label", ["{:032x}", "T{:x}"])
def test_rows_that_a_champion_trained_on_are_not_new_under_new_labels(run, plane, label):
    for seed in (0, 1):
        tags = map(label.format, np.random.default_rng(seed).integers(2**60, size=300))
        verdict = run(plane(300).assign(etag=list(tags)), "--refit")
    assert "only 0 of the" in verdict["promotion"]["reason"]


def test_a_refitted_model_follows_though_recent_answers_were_revised(run):
    flags = "--time", "day", "--refit"
    run(window(0, change=99), *flags)
    rows = window(1, change=99)
    revised = run(rows.assign(y=rows["y"] + 0.01 * (rows["day"] > 50)), *flags)
    assert revised["promoted"]
    assert "did as well" in revised["promotion"]["reason"]


def test_rows_that_a_champion_trained_on_are_not_new_once_the_oldest_have_gone(run):
    table = pd.DataFrame({"t": range(600), "y": np.random.default_rng(0).normal(size=600).cumsum()})
    flags = "--time", "t", "--lag", "y", "--refit", "--accept", "no_signal"
    run(table, *flags)
    assert "only 0 of the" in run(table[100:], *flags)["promotion"]["reason"]


def test_the_summary_leads_with_the_users_loss_and_names_the_baseline(run, plane):
    table = plane(400).assign(y=lambda rows: np.where(rows["y"] > 2, "bad", "good"))
    result = run(table, "--loss", "cost:fn=10,fp=1", "--positive", "bad")
    assert result["in_words"].startswith("The model's loss (cost:fn=10,fp=1) was")
    assert 'Always answering "bad" has a loss of' in result["in_words"]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_lagged_targets_baseline_is_the_best_naive_forecast(run, task):
    random = np.random.default_rng(0)
    y = np.resize(random.normal(0, 10, 52), 400) + random.normal(size=400).cumsum() / 9
    y = y if task == "regression" else (random.random(400) < 0.04).cumsum() % 2
    table = pd.DataFrame({"t": range(400), "y": 1 * y, "x": random.normal(size=400)})
    result = run(table, "--time", "t", "--lag", "y", "--lags", 2, "--windows", 2)
    if task == "regression":
        assert "Repeating the value 52 rows before" in result["in_words"]
        last_year = np.mean(table["y"].diff(52).tail(result["test_rows"]) ** 2)
        assert result["baseline_loss"] == pytest.approx(last_year)
        assert "no_signal" in [finding["kind"] for finding in result["findings"]]
    else:
        assert "Repeating the last value" in result["in_words"]
        assert result["baseline_loss"] < 0.4


def test_predict_gives_one_warning_for_all_batches(inline, tmp_path, plane):
    table = plane(100).assign(fuel=["petrol", "diesel"] * 50)
    model = AutoRegressor(trials=1, workers=0, hypothesis="linear")
    model.fit(table.drop(columns="y"), table["y"]).save(tmp_path / "model")
    new = table.sample(70_000, replace=True, random_state=0).replace("diesel", "Diesel B7")
    new.to_parquet(tmp_path / "new.parquet", index=False)
    said = inline("predict", tmp_path / "model", tmp_path / "new.parquet").stderr
    assert said.count("never saw") == 1
    assert f'{sum(new["fuel"] != "petrol"):,} rows have a "fuel"' in said
