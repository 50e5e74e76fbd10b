"""A plugin that misbehaves costs only its own trials."""

import pytest

from outsample import AutoRegressor, Spec, pipeline
from outsample.registry import Registry
from outsample.stages.load import assemble

FAULTY = """
    import os, time
    class Faulty(HypothesisClass):
        name, bias = "faulty", "None."
        def suggest(self, trial): {suggest}
        def fit(self, problem): {fit}
        def predict(self, state, features): return {predict}
    @hookimpl
    def outsample_hypothesis_classes(): return [Faulty()]
"""
SOUND = {"suggest": "pass", "fit": "return {}", "predict": "np.zeros((len(features.matrix), 1))"}


def trials_of(line, **settings):
    spec = Spec(no_report=True, **settings)
    run = pipeline.run(spec, assemble(*line, spec, Registry()))
    assert run.fitted.validation_loss < 0.2
    return run.search.trials


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"fit": "raise KeyError('oops')"}, "KeyError: 'oops'"),
        ({"fit": "raise SystemExit"}, "SystemExit"),
        ({"fit": "time.sleep(600)"}, "timed out"),
        ({"fit": "os._exit(7)"}, "crashed its process (exit code 7)"),
        ({"fit": "kept = np.ones(80_000_000); time.sleep(600)"}, "out of memory"),
        ({"fit": "return (each for each in ())"}, "pickle"),
        ({"fit": "return lambda: 0"}, "cannot be saved"),
        ({"predict": "np.full((len(features.matrix), 1), np.nan)"}, "NaN"),
        ({"predict": "np.zeros(3)"}, "wrong shape"),
        ({"suggest": "raise KeyError('oops')"}, "search space"),
    ],
)
def test_a_fault_is_recorded_and_the_class_is_dropped(install, line, fault, reason):
    install(FAULTY.format(**SOUND | fault))
    timeout = 2 if reason == "timed out" else 60
    trials = trials_of(
        line,
        hypothesis=["faulty", "linear"],
        trials=12,
        workers=1,
        job_timeout=timeout,
        worker_memory=500,
    )
    faulty = [trial for trial in trials if trial.config.triple.hypothesis.name == "faulty"]
    assert 1 <= len(faulty) <= 6
    assert all(trial.state == "failed" and reason in trial.reason for trial in faulty)
    assert len(trials) == 12
    assert sum(trial.state == "failed" for trial in trials) == len(faulty)


def test_a_hang_is_ended_by_the_budget_alone(install, line):
    install(FAULTY.format(**SOUND | {"fit": "time.sleep(6000)"}))
    trials = trials_of(line, hypothesis=["faulty", "linear"], budget=10, workers=2)
    assert any("timed out" in trial.reason for trial in trials)


def test_what_a_plugin_prints_goes_nowhere(install, line, capfd):
    install(FAULTY.format(**SOUND | {"fit": "print('noise'); os.write(1, b'noise'); return {}"}))
    model = AutoRegressor(hypothesis="faulty", trials=1, workers=1).fit(*line)
    assert model.leaderboard_["state"].tolist() == ["complete"]
    assert capfd.readouterr() == ("", "")


def test_a_broken_optimizer_does_not_cost_the_class_its_other_trials(install, line):
    install("""
        class Lost(Optimizer):
            name = "lost"
            def minimize(self, objective): return objective.start * np.nan
        @hookimpl
        def outsample_optimizers(): return [Lost()]
    """)
    trials = trials_of(line, hypothesis="linear", optimizer=["lost", "lbfgs"], trials=20, workers=0)
    assert len(trials) == 20
    assert {t.config.triple.optimizer.name for t in trials if t.state == "failed"} == {"lost"}


def test_a_class_that_cannot_size_up_the_table_is_named_and_skipped(install, line):
    install(FAULTY.format(**SOUND).replace("suggest(self, trial)", "starts(self)"))
    with pytest.warns(UserWarning, match='Skipped the class "faulty"'):
        assert len(trials_of(line, trials=6, workers=0)) == 6


def test_a_class_that_fails_only_in_the_refit_ships_a_folds_model(install, line):
    install(FAULTY.format(**SOUND | {"fit": "return {'rows': len(problem.held_out.truth)}"}))
    model = AutoRegressor(hypothesis="faulty", trials=1, workers=0).fit(*line)
    assert model.model_.members[0].state == {"rows": 40}
