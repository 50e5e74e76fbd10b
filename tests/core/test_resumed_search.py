"""A search that is stopped, taken up again, or repeated from its record."""

import warnings
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from outsample.stages.search import Resumed
from outsample.stages.search.recorded import RecordedMember


@pytest.fixture
def searching(line, train_on, on_each_trial):
    def searching(past=(), stop=None, **settings):
        ran = []
        listeners = [on_each_trial(ran.append), on_each_trial(lambda _: stop and stop.set())]
        settings = {"hypothesis": ["linear", "knn"]} | settings
        run = train_on(*line, settings, resumed=Resumed(past), listeners=listeners, stop=stop)
        return run.search, ran

    return searching


def test_an_untimed_search_goes_on_as_it_would_have(searching):
    whole, ran = searching(trials=14)
    resumed, again = searching(ran[:5] + ran[6:8], trials=14)
    assert [trial.number for trial in again] == [5, *range(8, 14)]
    assert [(t.config, t.validation_loss) for t in resumed.trials] == [
        (t.config, t.validation_loss) for t in whole.trials
    ]


def test_a_timed_search_repeats_no_finished_trial_and_fills_the_gaps(searching):
    _, ran = searching(trials=6, budget=600)
    past = ran[:2] + ran[3:]
    resumed, again = searching(past, trials=9, budget=600)
    assert [trial.number for trial in again] == [2, 6, 7, 8]
    assert [trial.number for trial in resumed.trials] == list(range(9))
    assert not any(new.config.triple == old.config.triple for new in again[:1] for old in past)


@pytest.mark.parametrize("budget", [None, 600])
def test_a_stopped_search_keeps_what_it_has(searching, budget):
    first, _ = searching(stop=(stop := Event()), trials=50, budget=budget)
    assert first.trials[0].state == "complete"
    assert len(first.trials) <= 2
    second, ran = searching(first.trials, stop, trials=50, budget=budget)
    assert not ran
    assert [trial.config for trial in second.trials] == [trial.config for trial in first.trials]


def test_fits_that_the_clock_cut_short_are_repeated_exactly(line, train_on):
    settings = {"hypothesis": "network", "optimizer": "adam:epochs=100000", "trials": 1}
    then = train_on(*line, settings | {"budget": 3})
    (trial,), (seeds,) = then.search.trials, then.fitted.seeds.values()
    assert all(len(fold.readings) for fold in trial.fits)
    recorded = [RecordedMember(trial.config, [fold.readings for fold in trial.fits], 1.0, seeds)]
    now = train_on(*line, settings, recorded=recorded)
    np.testing.assert_array_equal(then.model.predict(line[0]), now.model.predict(line[0]))


def test_the_study_keeps_each_trials_number_across_a_gap(searching):
    _, ran = searching(trials=5, budget=600)
    (stop := Event()).set()
    resumed, _ = searching(ran[:2] + ran[3:], stop, trials=5, budget=600)
    assert [each.user_attrs.get("trial") for each in resumed.study.trials] == [0, 1, None, 3, 4]
    assert resumed.study.trials[2].user_attrs["reason"] == "interrupted"
    assert resumed.study.best_value == min(
        t.validation_loss for t in resumed.trials if t.state == "complete"
    )


def test_an_untimed_past_that_was_proposed_otherwise_is_kept_and_not_repeated(searching):
    _, ran = searching(trials=3, hypothesis="knn")
    resumed, again = searching(ran, trials=8)
    assert [trial.number for trial in again] == [3, 4, 5, 6, 7]
    assert [trial.config for trial in resumed.trials[:3]] == [trial.config for trial in ran]
    assert ran[0].config.triple not in [trial.config.triple for trial in again]


def test_a_timed_past_may_begin_with_a_trial_whose_models_were_released(searching):
    _, ran = searching(trials=4, budget=600)
    with warnings.catch_warnings(action="error"):
        resumed, _ = searching([replace(ran[0], fits=()), *ran[1:]], trials=5, budget=600)
    assert len(resumed.trials) == 5


def test_anothers_sampler_repeats_no_trial_and_its_pruner_keeps_its_folds(searching):
    settings = {"sampler": "random", "hypothesis": "decision_tree", "budget": 600}
    settings |= {"pruner": "threshold:upper=0,n_warmup_steps=1"}
    first, ran = searching(trials=3, **settings)
    resumed, again = searching(ran, trials=6, **settings)
    assert [new.config.triple for new in again] != [old.config.triple for old in ran]
    for old, new in zip(first.study.trials, resumed.study.trials, strict=False):
        assert new.intermediate_values == old.intermediate_values
    assert len(resumed.study.trials[1].intermediate_values) == 2
