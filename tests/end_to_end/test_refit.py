"""What ships after training again with the test rows, or failing to."""

import json

import numpy as np
import pandas as pd
import pytest

from outsample import load_model

FLAGS = "--target", "y", "--time", "t", "--trials", 1, "--workers", 0, "--no-report", "--json"
MEAN = """
    class Mean(HypothesisClass):
        name, bias = "mean", "The weighted mean."
        def fit(self, problem):
            assert not {fails}, "too many rows"
            return {{"mean": problem.constant}}
        def predict(self, state, features): return np.tile(state["mean"], (len(features.matrix), 1))
    @hookimpl
    def outsample_hypothesis_classes(): return [Mean()]
"""


@pytest.fixture
def run(tmp_path, with_store, working_in, inline):
    def run(table, *flags):
        table.to_csv(tmp_path / "t.csv", index=False)
        result = json.loads(inline("run", tmp_path / "t.csv", *FLAGS, *flags).stdout)
        (folder,) = tmp_path.glob(f".outsample/artifacts/*/{result['run_id']}/*/model/data/model")
        return result, load_model(folder)

    with working_in(with_store(tmp_path)):
        yield run


def rising(rows=200):
    return pd.DataFrame({"t": range(rows), "x": np.arange(rows) % 7, "y": np.arange(rows) + 0.5})


def test_a_refit_keeps_the_weights_of_overlapping_labels(install, run):
    install(MEAN.format(fails=False))
    table = rising().assign(y=lambda rows: np.where(rows["t"] < 100, 0.5, 10.5) + rows["x"] / 99)
    table["end"] = table["t"] + np.where(table["t"] < 100, 10, 1)
    _, model = run(table, "--label-end", "end", "--refit", "--hypothesis", "mean")
    assert model.members[0].state["mean"][0] > 9  # unweighted, it would be 5.5


def test_if_a_member_cannot_be_refitted_its_newest_fold_ships_and_the_summary_says_so(install, run):
    install(MEAN.format(fails="problem.held_out is None"))
    result, model = run(rising(), "--hypothesis", "mean")
    assert model.members[0].state["mean"][0] == pytest.approx(144 / 2)
    assert "newest validation fold ships" in result["remarks"][0]


def test_if_the_refit_fails_the_measured_model_ships_and_the_summary_says_so(install, run):
    install(MEAN.format(fails="len(problem.train.truth) > 160"))
    result, model = run(rising(), "--hypothesis", "mean", "--refit")
    assert model.members[0].state["mean"][0] == pytest.approx(160 / 2)
    assert not result["refitted"]
    assert "--refit was not done" in result["remarks"][0]


def test_a_refit_learns_a_category_that_only_the_test_rows_have(run):
    table = rising().assign(shop=lambda rows: np.where(rows["t"] % 2, "a", "b"))
    table.loc[170::2, "shop"] = "new"
    table["y"] = table["shop"].map({"a": 10, "b": 20, "new": 90}) + table["x"] / 9
    _, model = run(table, "--hypothesis", "linear", "--refit")
    assert model.predict(table[-2:]) == pytest.approx(table["y"][-2:], abs=5)
