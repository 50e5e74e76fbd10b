"""A search that is stopped, taken up again, or repeated from its record."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from outsample.stages.search.history import History
from outsample.stages.search.replay import replay

from outsample.execution import executor_for
from outsample.spec import Spec
from outsample.stages.fit import fit
from outsample.stages.load import assemble
from outsample.stages.search import search
from outsample.stages.split import develop
from outsample.training.budget import Clock


@pytest.fixture
def searching(line, registry):
    def searching(history=None, listener=None, **settings):
        spec = Spec.of({"workers": 0, "hypothesis": ["linear", "knn"]} | settings)
        development = develop(assemble(line[0], line[1].rename("y"), spec, registry), spec)
        ran = []
        listeners = [ran.append, *filter(None, [listener])]
        executor, clock = executor_for(spec), Clock(spec.seconds)
        return search(development, spec, registry, executor, clock, listeners, 0, history), ran

    return searching


def after(trials):
    history = History()
    history.past = trials
    return history


def test_an_untimed_search_goes_on_as_it_would_have(searching):
    whole, ran = searching(trials=14)
    resumed, again = searching(after(ran[:5] + ran[6:8]), trials=14)
    assert [trial.number for trial in again] == [5, *range(8, 14)]
    assert [(t.config, t.validation_loss) for t in resumed.trials] == [
        (t.config, t.validation_loss) for t in whole.trials
    ]


def test_a_timed_search_repeats_no_finished_trial_and_fills_the_gaps(searching):
    _, ran = searching(trials=6, budget=600)
    past = ran[:2] + ran[3:]
    resumed, again = searching(after(past), trials=9, budget=600)
    assert [trial.number for trial in again] == [2, 6, 7, 8]
    assert [trial.number for trial in resumed.trials] == list(range(9))
    assert not any(new.config.triple == old.config.triple for new in again[:1] for old in past)


@pytest.mark.parametrize("budget", [None, 600])
def test_a_stopped_search_keeps_what_it_has(searching, budget):
    history = History()
    stop = lambda _: setattr(history, "stopped", True)  # noqa: E731
    first, _ = searching(history, stop, trials=50, budget=budget)
    assert first.trials[0].state == "complete"
    assert len(first.trials) <= 2
    history.past = first.trials
    second, ran = searching(history, trials=50, budget=budget)
    assert not ran
    assert [trial.config for trial in second.trials] == [trial.config for trial in first.trials]


def test_fits_that_the_clock_cut_short_are_repeated_exactly(searching, line, registry):
    settings = {"hypothesis": "network", "optimizer": "adam:epochs=100000", "trials": 1}
    timed, _ = searching(budget=2, **settings)
    recorded = [(t.config, [fold.readings for fold in t.fits]) for t in timed.trials]
    spec = Spec(workers=0)
    again = replay(recorded, timed.runner.development, spec, registry, executor_for(spec))
    assert all(len(readings) for readings in recorded[0][1])
    then = fit(timed, spec)
    now = fit(again, spec, [1.0], list(then.seeds.values()))
    np.testing.assert_array_equal(then.model.predict(line[0]), now.model.predict(line[0]))


def test_an_untimed_past_that_was_proposed_otherwise_is_kept_and_not_repeated(searching):
    _, ran = searching(trials=3, hypothesis="knn")
    resumed, again = searching(after(ran), trials=8)
    assert [trial.number for trial in again] == [3, 4, 5, 6, 7]
    assert [trial.config for trial in resumed.trials[:3]] == [trial.config for trial in ran]
    assert ran[0].config.triple not in [trial.config.triple for trial in again]


def test_a_timed_past_may_begin_with_a_trial_whose_models_were_released(searching):
    _, ran = searching(trials=4, budget=600)
    with warnings.catch_warnings(action="error"):
        resumed, _ = searching(after([replace(ran[0], fits=()), *ran[1:]]), trials=5, budget=600)
    assert len(resumed.trials) == 5
