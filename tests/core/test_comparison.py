"""The paired comparison's false alarms and power, by simulation."""

import numpy as np
import pytest

from outsample.api import Loss, Truth
from outsample.statistics.comparison import paired_comparison


@pytest.mark.parametrize("sizes", [[1] * 30, [3, 6, 12, 24, 55]], ids=["rows", "uneven groups"])
@pytest.mark.parametrize("name", ["brier", "auc"])
def test_an_equal_model_seldom_wins_and_a_better_one_mostly_does(registry, name, sizes):
    loss, random = registry.get(Loss, name), np.random.default_rng(0)
    units = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.arange(len(units)) % 2
    truth = Truth(values=np.eye(2)[labels], weights=np.ones(len(units)), labels=("no", "yes"))

    def predictions(skill):
        noise = random.normal(size=len(units)) + random.normal(0, 0.5, len(sizes))[units]
        chance = 1 / (1 + np.exp(-skill * (labels - 0.5) - noise))
        return np.column_stack([1 - chance, chance])

    def wins(skill):
        return (
            paired_comparison(loss, predictions(skill), predictions(1), truth, units).interval[1]
            < 0
        )

    assert np.mean([wins(1) for _ in range(200)]) <= 0.08
    assert np.mean([wins(4) for _ in range(30)]) >= 0.6
