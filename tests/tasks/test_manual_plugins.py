"""The plugins that docs/reference/plugins.md shows, installed as a stranger's."""

import re

import numpy as np
import pytest

from outsample.api import HypothesisClass, Task
from outsample.registry import Registry
from outsample.testing import check_part


@pytest.fixture
def registry(install, root):
    page = (root / "docs" / "reference" / "plugins.md").read_text(encoding="utf-8")
    for number, source in enumerate(re.findall(r"```python\n(.*?)```", page, re.DOTALL)):
        if "@hookimpl" in source:
            install(source, f"example{number}")
    return Registry()


def test_a_task_of_four_methods_learns_reports_and_is_stored(registry, learn, line):
    check_part(registry.get(Task, "log_regression"))
    X, y = line
    table = X.assign(y=np.exp(y / 2))
    run = learn(table, target="y", task="log_regression", hypothesis="linear")
    assert run.metrics["typical_ratio"] < 1.2 < run.baseline_metrics["typical_ratio"]
    assert "has a loss of" in run.page
    assert run.model.predict(X) == pytest.approx(table["y"], rel=0.7)


def test_a_strangers_booster_keeps_the_contract(registry):
    check_part(registry.get(HypothesisClass, "stumps:n_estimators=40"))


def test_a_strangers_booster_trains_under_a_strangers_loss(learn, line):
    X, y = line
    stumps = "stumps:n_estimators=100,learning_rate=0.5,pairs=3"
    run = learn(X.assign(y=y), report=False, target="y", loss="log_cosh", hypothesis=stumps)
    assert run.trials[0].config.triple.loss.name == "log_cosh"
    assert run.test_loss < 0.4 * run.baseline_loss
