"""The plugins that docs/reference/plugins.md shows, installed as a stranger's."""

import re

import numpy as np
import pytest

from outsample.api import Task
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
