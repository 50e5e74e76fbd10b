"""The Optuna study is a real one, and any sampler or pruner can take the place of ours."""

import pickle

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

from outsample import AutoRegressor, InputError
from outsample.api import HypothesisClass

QUICK = {"hypothesis": ["linear", "knn", "decision_tree"], "workers": 0}
STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


@pytest.mark.filterwarnings("ignore:Some regimes")
def test_the_study_holds_each_trial_with_its_true_loss_and_its_folds(line):
    model = AutoRegressor(trials=16, **QUICK).fit(*line)
    study, board = model.study_, model.leaderboard_.set_index("trial")
    assert len(study.trials) == 16
    assert set(board["state"]) == set(STATES)
    for trial in study.trials:
        row, folds = board.loc[trial.number], list(trial.intermediate_values.values())
        assert (trial.state, trial.value) == (STATES[row["state"]], row["validation_loss"])
        assert trial.params["hypothesis"] == row["hypothesis"]
        assert len(folds) == (5 if row["state"] == "complete" else 1)
        assert np.mean(folds) == pytest.approx(trial.value)
        for name in ("train_loss", "gap", "seconds", "training_loss", "optimizer"):
            assert trial.user_attrs[name] == row[name]
    assert study.best_trial.number == board.index[0]
    assert "hypothesis" in optuna.importance.get_param_importances(study)
    with pytest.warns(optuna.exceptions.ExperimentalWarning):
        assert optuna.visualization.matplotlib.plot_optimization_history(study).collections
    assert pickle.loads(pickle.dumps(model)).study_.best_value == study.best_value


@pytest.mark.parametrize("sampler", ["random", "tpe:n_startup_trials=4", "qmc", "nsgaii"])
def test_a_named_sampler_chooses_the_class_the_loss_and_the_optimizer(line, sampler):
    optimizers = ["own_procedure", "closed_form", "lbfgs"]
    model = AutoRegressor(sampler=sampler, trials=14, optimizer=optimizers, **QUICK).fit(*line)
    board = model.leaderboard_
    assert type(model.study_.sampler).__name__.lower().startswith(sampler.partition(":")[0])
    assert "failed" not in set(board["state"])
    assert board["hypothesis"].nunique() > 1
    for trial in model.study_.trials:
        name, told = trial.params["hypothesis"], trial.user_attrs
        loss = trial.params[f"{name}.training_loss"]
        assert (name, loss) == (told["hypothesis"], told["training_loss"].partition(":")[0])
        assert trial.params[f"{name}.{loss}.optimizer"] == told["optimizer"]


class Last(optuna.samplers.RandomSampler):
    def sample_independent(self, study, trial, name, distribution):
        if name == "hypothesis":
            return distribution.choices[-1]
        return super().sample_independent(study, trial, name, distribution)


def test_a_sampler_object_is_obeyed_and_left_as_it_was(line):
    model = AutoRegressor(sampler=Last(seed=1), trials=4, **QUICK)
    first = model.fit(*line).leaderboard_
    assert set(first["hypothesis"]) == {"decision_tree"}
    assert model.fit(*line).leaderboard_["parameters"].equals(first["parameters"])


def test_a_sampler_that_has_tried_everything_ends_the_search(line):
    classes = [Fixed(), Fixed(shift=1)]
    model = AutoRegressor(sampler="bruteforce", hypothesis=classes, trials=20, workers=0).fit(*line)
    assert 2 <= len(model.leaderboard_) <= 6


class Fixed(HypothesisClass):
    name, bias = "fixed", "None."
    shift: float = 0.0

    def fit(self, problem):
        return {"constant": problem.constant + self.shift}

    def predict(self, state, features):
        return np.tile(state["constant"], (len(features.matrix), 1))


class ThirdFold(optuna.pruners.BasePruner):
    def prune(self, study, trial):
        return trial.last_step == 2


def test_a_pruner_sees_each_fold_and_never_takes_the_only_model(line):
    model = AutoRegressor(pruner=ThirdFold(), trials=4, **QUICK).fit(*line)
    assert [len(trial.intermediate_values) for trial in model.study_.trials] == [5, 3, 3, 3]
    assert model.leaderboard_["reason"].tolist() == ["", *["ThirdFold ended it"] * 3]
    never = AutoRegressor(pruner="nop", trials=8, **QUICK).fit(*line)
    assert set(never.leaderboard_["state"]) == {"complete"}


def test_with_others_samplers_and_pruners_a_run_still_repeats_on_any_number_of_workers(line):
    settings = QUICK | {"sampler": "tpe", "pruner": "median:n_startup_trials=2", "trials": 12}
    settings |= {"optimizer": ["own_procedure", "lbfgs"]}
    one, two = (AutoRegressor(**settings | {"workers": n}).fit(*line) for n in (0, 2))
    assert "pruned" in set(one.leaderboard_["state"])
    assert one.leaderboard_.drop(columns="seconds").equals(two.leaderboard_.drop(columns="seconds"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sampler": "tep"}, 'No sampler named "tep". Did you mean "tpe"'),
        ({"pruner": "median:patience=3"}, 'Cannot set up the pruner "median".*patience'),
        ({"sampler": "random", "tuning": "none"}, "no effect beside"),
        ({"sampler": optuna.samplers.RandomSampler(), "tuning": "none"}, "no effect beside"),
    ],
)
def test_a_wrong_sampler_or_pruner_is_refused(line, settings, message):
    with pytest.raises(InputError, match=message):
        AutoRegressor(trials=1, workers=0, **settings).fit(*line)


def test_hyperband_repeats(line):
    settings = QUICK | {"pruner": "hyperband:max_resource=4,reduction_factor=2", "trials": 10}
    boards = [AutoRegressor(**settings).fit(*line).leaderboard_["state"].tolist() for _ in range(3)]
    assert boards[0] == boards[1] == boards[2]


def test_a_sampler_that_insists_on_a_failing_class_does_not_end_the_search(line):
    class Failing(Fixed):
        name = "failing"

        def fit(self, problem):
            raise ValueError

    model = AutoRegressor(sampler=Last(), hypothesis=["knn", Failing()], trials=8, workers=0)
    counts = model.fit(*line).leaderboard_["hypothesis"].value_counts()
    assert (counts.sum(), counts["knn"] >= 2) == (8, True)
