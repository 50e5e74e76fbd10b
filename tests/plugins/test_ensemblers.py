import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import AutoRegressor, InputError, SearchError, Spec, pipeline
from outsample.api import Ensembler, Loss, Scorer, Truth, weighted_mean
from outsample.testing import violations

QUICK = {"trials": 4, "workers": 0, "hypothesis": ["linear", "knn", "decision_tree"]}


class Mean(Ensembler):
    """Every trial alike."""

    name = "mean"

    def weights(self, predictions, scorer):
        return np.full(len(predictions), 1 / len(predictions))


class Careless(Mean):
    name = "careless"

    def weights(self, predictions, scorer):
        return np.ones(len(predictions) + 1)


@given(st.integers(0, 10_000), st.integers(1, 30), st.sampled_from([0, 0.05]))
def test_the_ensemble_is_never_worse_than_its_best_trial(registry, seed, count, tolerance):
    random = np.random.default_rng(seed)
    each = list(random.normal(size=(count, 50, 1)) * random.uniform(0.5, 3, (count, 1, 1)))
    truth = Truth(values=np.zeros((50, 1)), weights=np.ones(50))
    scorer = Scorer(registry.get(Loss, "squared_error"), truth)
    weights = registry.get(Ensembler, f"greedy:tolerance={tolerance}").weights(each, scorer)
    assert scorer(weighted_mean(each, weights)) <= (1 + tolerance) * min(map(scorer, each)) + 1e-12
    assert np.isclose(weights.sum(), 1)
    assert (weights >= 0).all()


def test_the_named_ensembler_weighs_the_model(line):
    best = AutoRegressor(ensembler="best", **QUICK).fit(*line)
    assert best.leaderboard_["weight"].tolist() == [1, 0, 0, 0]
    board = AutoRegressor(ensembler=Mean(), pruner="nop", **QUICK).fit(*line).leaderboard_
    assert board["weight"].tolist() == [0.25] * 4


def test_a_faulty_ensembler_is_named_in_a_run_and_by_its_checks(line):
    assert not violations(Mean())
    assert "weights for 4 trials" in violations(Careless())[0]
    with pytest.raises(SearchError, match='"careless" must give'):
        AutoRegressor(ensembler=Careless(), **QUICK).fit(*line)


def test_answers_that_cannot_be_averaged_refuse_an_ensembler_that_does(root, registry):
    spec = Spec(data=root / "examples" / "penguins.csv", task="clustering", ensembler="greedy")
    with pytest.raises(InputError, match="cannot be averaged"):
        pipeline.prepare(spec, registry)
