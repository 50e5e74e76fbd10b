"""How the search spends its time: what it proposes next, and what it ships."""

from dataclasses import replace

import numpy as np
import optuna
import pytest
from outsample.stages.search.proposals import Proposer
from outsample.stages.search.replay import replay

from outsample.execution.inline import InlineExecutor
from outsample.spec import Spec
from outsample.stages.fit import fit
from outsample.stages.load import assemble
from outsample.stages.search import search
from outsample.stages.search.sampler import TPEByClass, quiet_study
from outsample.stages.split import develop
from outsample.training.budget import Clock
from outsample.training.trials import TrialRecord
from outsample.training.triples import searchable


@pytest.fixture
def developing(line, registry):
    def developing(**settings):
        spec = Spec.of({"task": "regression", "workers": 0, **settings}, "the test")
        return develop(assemble(line[0], line[1].rename("y"), spec, registry), spec), spec

    return developing


@pytest.fixture
def searching(developing, registry):
    def searching(**settings):
        development, spec = developing(**settings)
        return search(development, spec, registry, InlineExecutor(), Clock(spec.seconds)), spec

    return searching


NETWORK = {"hypothesis": "network:hidden=8", "optimizer": "shampoo:epochs=10", "trials": 1}


def test_spare_time_goes_to_more_seeds_which_a_replay_repeats(searching, line, registry):
    searched, spec = searching(budget=600, **NETWORK)
    fitted = fit(searched, spec)
    (seeds,) = fitted.seeds.values()
    assert (
        len({member.state["parameters"].tobytes() for member in fitted.model.members}) == seeds > 1
    )
    assert fitted.model.shares == {"network": pytest.approx(1)}

    recorded = [(t.config, [fold.readings for fold in t.fits]) for t in searched.trials]
    again = replay(recorded, searched.runner.development, spec, registry, InlineExecutor())
    repeated = fit(again, spec, [1.0], [seeds]).model
    np.testing.assert_array_equal(repeated.predict(line[0]), fitted.model.predict(line[0]))


@pytest.mark.parametrize("settings", [{}, {"budget": 600, "max_latency": 5000}])
def test_one_seed_ships_without_a_budget_or_under_a_latency_limit(searching, settings):
    assert len(fit(*searching(**NETWORK, **settings)).model.members) == 1


def test_a_blend_that_there_is_no_time_to_refit_loses_members(searching):
    classes = ["lightgbm", "knn", "extra_trees:trees=5"]
    searched, spec = searching(budget=600, hypothesis=classes, tuning="none")
    assert len(fit(searched, spec).weights) > 1
    assert len(fit(replace(searched, seconds_to_ship=-1), spec).model.members) == 1


def test_a_large_table_starts_on_samples_and_then_grows_the_blends_members(developing, registry):
    development, spec = developing()
    shape = replace(development.shape, rows=2_000_000)
    proposer = Proposer(searchable(development, spec, registry), shape, spec, False, 1)
    plans = []
    while not any(config.triple == plans[0].triple for config in plans[1:]):
        plans.append(proposer.propose(len(plans), 30, {0: 1.0} if plans else {}))
        proposer.tell(TrialRecord(plans[-1], "complete", "", 1, 0, 1, 1), 1, len(plans) == 1)
    assert 5 < len(plans) < 30
    assert (plans[-1].rows or shape.rows) > 5 * plans[0].rows


def test_each_class_is_searched_near_its_own_best_trials():
    study, best, drawn = quiet_study(TPEByClass(0)), {"good": 0.15, "poor": 0.85}, {}
    for name in list(best) * 50:
        study.enqueue_trial({"hypothesis": name})
        trial = study.ask()
        trial.suggest_categorical("hypothesis", list(best))
        miss = abs(trial.suggest_float(f"{name}.x", 0, 1) - best[name])
        drawn.setdefault(name, []).append(miss)
        study.tell(trial, miss + (name == "poor"), optuna.trial.TrialState.COMPLETE)
    assert all(np.median(misses[20:]) < 0.15 for misses in drawn.values())
