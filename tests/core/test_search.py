"""How the search spends its time: what it proposes next, and what it ships."""

import time

import numpy as np
import optuna
import pytest

from outsample import Spec, pipeline
from outsample.api import HypothesisClass
from outsample.execution.inline import InlineExecutor
from outsample.stages.load import assemble
from outsample.stages.search.recorded import RecordedMember
from outsample.stages.search.tpe import TPEByClass, quiet_study
from outsample.training.budget import Budget

NETWORK = {"hypothesis": "network:hidden=8", "optimizer": "shampoo:epochs=10", "trials": 1}


def test_spare_time_goes_to_more_seeds_which_a_replay_repeats(line, train_on):
    run = train_on(*line, NETWORK | {"budget": 600})
    (trial,), (seeds,) = run.search.trials, run.fitted.seeds.values()
    assert len({member.state["parameters"].tobytes() for member in run.model.members}) == seeds > 1
    assert run.model.shares == {"network": pytest.approx(1)}

    recorded = [RecordedMember(trial.config, [fold.readings for fold in trial.fits], 1.0, seeds)]
    repeated = train_on(*line, NETWORK, recorded=recorded).model
    np.testing.assert_array_equal(repeated.predict(line[0]), run.model.predict(line[0]))


@pytest.mark.parametrize("settings", [{}, {"budget": 600, "max_latency": 5000}])
def test_one_seed_ships_without_a_budget_or_under_a_latency_limit(line, train_on, settings):
    assert len(train_on(*line, NETWORK | settings).model.members) == 1


def test_an_ensemble_that_there_is_no_time_to_refit_loses_members(line, train_on):
    settings = {"hypothesis": ["lightgbm", "knn", "extra_trees"], "tuning": "none", "trials": 5}
    assert len(train_on(*line, settings, Budget(600)).fitted.weights) > 1
    now = [0.0]

    def stage(name, work):
        now[0] = 601.0 * (name != "search")
        return work()

    late = Budget(600, clock=lambda: now[0] + time.process_time())
    assert len(train_on(*line, settings, late, stage=stage).model.members) == 1


SECONDS = [0.0]


class Iterative(HypothesisClass):
    """A thousand steps, each of which moves the test's clock on and lowers the loss."""

    name, bias, varies = "iterative", "None.", True
    step_seconds: float = 0.01

    def suggest(self, trial):
        trial.suggest_float("step_seconds", 0.001, 0.1, log=True)

    def fit(self, problem):
        for step in range(1, 1001):
            SECONDS[0] += self.step_seconds
            if problem.stopping.after(step, None if problem.held_out is None else 1 / step):
                break
        matrix, answers = problem.train.features.matrix, problem.train.truth.values
        noise = np.random.default_rng(problem.seed).normal(0, 0.3, (matrix.shape[1], 1))
        slopes = np.linalg.lstsq(matrix, answers - problem.constant)[0] + noise
        return {"slopes": slopes, "constant": problem.constant}

    def predict(self, state, features):
        return state["constant"] + features.matrix @ state["slopes"]


@pytest.mark.parametrize(("seconds", "refit"), [(3, False), (20, False), (300, False), (58, True)])
def test_a_run_ends_within_its_budget_and_uses_most_of_it(line, registry, seconds, refit):
    spec, registry = Spec(hypothesis="iterative", refit=refit), registry.including([Iterative()])
    prepared = pipeline.prepare(spec, registry, examples=assemble(*line, spec, registry))
    budget = Budget(seconds, clock=lambda: SECONDS[0])
    run = pipeline.train(prepared, registry, InlineExecutor(), budget)
    assert 0.5 * seconds < budget.elapsed() <= seconds
    assert run.evaluation.test_loss < run.evaluation.baseline_loss
    assert set(budget.reservations) == {"drawing"}


def test_each_class_is_searched_near_its_own_best_trials():
    tpe, best, drawn = TPEByClass(0, 4, 60), {"good": 0.15, "poor": 0.85}, {}

    class Sampler(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            return tpe.sample(trial, name, distribution)

    study = quiet_study(sampler=Sampler())
    for name in list(best) * 50:
        study.enqueue_trial({"hypothesis": name})
        trial = study.ask()
        trial.suggest_categorical("hypothesis", list(best))
        miss = abs(trial.suggest_float(f"{name}.x", 0, 1) - best[name])
        drawn.setdefault(name, []).append(miss)
        tpe.observe(study.tell(trial, 0), miss + (name == "poor"))
    assert all(np.median(misses[20:]) < 0.15 for misses in drawn.values())


def test_each_class_that_is_named_has_a_trial_before_any_has_a_second(line, train_on):
    classes = ["linear", "decision_tree", "knn"]
    run = train_on(*line, {"hypothesis": classes, "trials": 3})
    assert {trial.config.triple.names[0] for trial in run.search.trials} == set(classes)
