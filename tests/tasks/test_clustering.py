import numpy as np
import pandas as pd
import pytest

from outsample import InputError

SETTINGS = {"task": "clustering", "trials": 10}


def table(points):
    return pd.DataFrame(points).add_prefix("x")


def test_it_finds_the_penguins_species_without_being_told_them(learn, penguins):
    run = learn(penguins, target="species", drop="year", **SETTINGS)
    assert run.metrics["clusters"] == 3
    assert run.metrics["adjusted_rand"] > 0.85
    assert run.test_loss < run.baseline_loss
    assert not run.kinds
    assert "Cluster 2, " in run.page
    assert "<h3>Clusters</h3>" in run.page
    answers = run.model.predict_table(penguins)  # two birds have no measurement at all
    assert list(answers) == ["prediction", "probability"]
    assert pd.crosstab(answers["prediction"], penguins["species"]).max().sum() > 330


@pytest.mark.parametrize("shape", ["uniform", "lognormal", "poisson"])
def test_one_cloud_has_no_clusters(learn, shape):
    points = getattr(np.random.default_rng(0), shape)(size=(400, 2))
    assert "no_clusters" in learn(table(points), report=False, **SETTINGS).kinds


def test_clusters_that_the_user_forces_on_one_cloud_are_doubted(learn):
    points = np.random.default_rng(0).random((400, 2))
    run = learn(table(points), report=False, task="clustering", hypothesis="k_means:clusters=4")
    assert run.metrics["clusters"] == 4
    assert "not shown to be apart" in run.findings[0].message


def test_units_and_gaps_do_not_change_the_count(learn):
    random = np.random.default_rng(0)
    points = random.normal(np.resize([[0, 0, 0], [9, 0, 9], [0, 9, 9], [9, 9, 0]], (400, 3)))
    points[random.random(points.shape) < 0.05] = np.nan
    run = learn(table(points * [1e-3, 1, 1e6] + 1e4), report=False, **SETTINGS)
    assert (run.metrics["clusters"], run.kinds) == (4, set())


def test_it_needs_numbers(learn, penguins):
    with pytest.raises(InputError, match="clustering reads only number columns"):
        learn(penguins[["island", "sex"]], **SETTINGS)
