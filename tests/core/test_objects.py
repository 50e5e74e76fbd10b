"""Parts and estimators that are given as objects, with no package."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn import ensemble, gaussian_process, linear_model, neighbors, neural_network, svm
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from outsample import AutoClassifier, AutoRegressor, InputError, load_model
from outsample.api import HypothesisClass
from outsample_plugins.hypotheses.linear import Linear
from outsample_plugins.losses.residuals import Quantile

SCRIPT = """
import sys, warnings
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from outsample import AutoRegressor, InputError, load_model
from outsample.api import HypothesisClass, Loss

class State:
    def __init__(self, slopes): self.slopes = slopes

class Plane(HypothesisClass):
    name, bias = "plane", "Flat."
    scale: float = 1.0
    def fit(self, problem):
        matrix = np.c_[problem.train.features.matrix, problem.train.truth.weights]
        return State(self.scale * np.linalg.lstsq(matrix, problem.train.truth.values)[0])
    def predict(self, state, features):
        return features.matrix @ state.slopes[:-1] + state.slopes[-1]
    def save(self, state, folder): np.save(folder / "slopes.npy", state.slopes)
    def load(self, folder): return State(np.load(folder / "slopes.npy"))

class Miss(Loss):
    name = "miss"
    def values(self, predictions, truth): return abs(predictions - truth.values)[..., 0]

class Zero(RegressorMixin, BaseEstimator):
    def fit(self, X, y): self.fitted_ = True; return self
    def predict(self, X): return np.zeros(len(X))

X = np.random.default_rng(0).normal(size=(100, 2))
y = X @ [1, 2] + np.random.default_rng(1).normal(0, 0.3, 100)
classes = [Plane(scale=0.5), Plane(), Zero()]
model = AutoRegressor(hypothesis=classes, loss=Miss(), trials=3, workers=1).fit(X, y)
print(sorted(model.leaderboard_["hypothesis"]), "failed" in set(model.leaderboard_["state"]))
with warnings.catch_warnings(record=True) as said:
    model.save("model")
print(said[0].message)
try:
    load_model("model")
except InputError as error:
    print(error)
loaded = load_model("model", parts=[Plane()])
print(np.allclose(loaded.predict(X), model.predict(X)), model.risk_ < 0.4)
"""


def test_parts_of_a_script_train_in_workers_and_load_only_when_they_are_given(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    trials, saving, loading, same = done.stdout.splitlines()
    assert trials == "['plane', 'plane', 'zero'] False", done.stderr
    assert "load_model('model', parts=[Plane()]" in saving
    assert '"plane". It is in no package' in loading
    assert same == "True True"


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.HistGradientBoostingClassifier(max_iter=20),
        ensemble.VotingClassifier([("a", ensemble.RandomForestClassifier(5))], voting="soft"),
        svm.LinearSVC(),
        neighbors.KNeighborsClassifier(),
        ensemble.GradientBoostingRegressor(n_estimators=30),
        gaussian_process.GaussianProcessRegressor(alpha=0.1, normalize_y=True),
        neural_network.MLPRegressor(hidden_layer_sizes=[8], learning_rate_init=0.1, max_iter=60),
        linear_model.TweedieRegressor(power=1.5, alpha=0),
        make_pipeline(PolynomialFeatures(), linear_model.Ridge()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("error:A model's folder")
def test_a_scikit_learn_estimator_trains_and_loads_with_no_word_from_anyone(
    line, tmp_path, estimator
):
    classes = hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")
    X, y = line[0], line[1] > 10 if classes else line[1]
    auto = AutoClassifier if classes else AutoRegressor
    model = clone(auto(hypothesis=estimator, trials=1, workers=0)).fit(X, y)
    assert model.score(X, y) > 0.8
    model.save(tmp_path / "model")
    for copy in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(copy.predict(X), model.predict(X))


def test_another_librarys_types_load_only_on_the_loaders_word(line, tmp_path):
    model = AutoRegressor(hypothesis=LGBMRegressor(verbose=-1), trials=1, workers=0).fit(*line)
    with pytest.warns(UserWarning, match=r"trusted=\[.*lightgbm.sklearn.LGBMRegressor") as said:
        model.save(folder := tmp_path / "model")
    types = json.loads(str(said[0].message).partition("trusted=")[2][:-1].replace("'", '"'))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["members"][0]["hypothesis"]["parameters"] |= {"allowed": types, "trusted": types}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="types from outside scikit-learn"):
        load_model(folder)
    np.testing.assert_allclose(
        load_model(folder, trusted=types).predict(line[0]), model.predict(line[0])
    )


def test_names_objects_and_estimators_are_searched_together(line):
    ridges = [linear_model.Ridge(1), linear_model.Ridge(1000)]
    classes = ["knn", Linear(alpha=7), *ridges]
    model = AutoRegressor(hypothesis=classes, loss=Quantile(q=0.9), trials=12, workers=0).fit(*line)
    board = model.leaderboard_
    assert set(board["hypothesis"]) == {"knn", "linear", "ridge", "ridge_2"}
    assert board["hypothesis"].tolist().count("ridge") == 1
    assert board["parameters"][board["hypothesis"] == "linear"].str.contains("alpha=7").all()
    assert 0.8 < np.mean(model.predict(line[0]) > line[1]) < 0.97


class Impostor(HypothesisClass):
    name, bias = "knn", "None."

    def predict(self, state, features): ...


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hypothesis": Impostor()}, 'both named "knn"'),
        ({"hypothesis": Linear}, r"Pass Linear\(\)"),
        ({"hypothesis": Quantile()}, "takes a name or an object .HypothesisClass"),
        ({"loss": Quantile}, r"Pass Quantile\(\)"),
        ({"hypothesis": StandardScaler()}, "no classifier or regressor"),
        ({"hypothesis": ensemble.HistGradientBoostingRegressor(monotonic_cst=[1, 0, 0])}, "picks"),
        ({"hypothesis": make_pipeline(make_column_transformer(("drop", [0])), svm.SVR())}, "picks"),
        ({"hypothesis": svm.SVC()}, "does not predict a number"),
    ],
)
def test_a_wrong_object_is_refused(line, settings, message):
    with pytest.raises(InputError, match=message):
        AutoRegressor(trials=1, workers=0, **settings).fit(*line)


def test_an_estimators_class_weights_and_seed_mean_what_they_do_in_scikit_learn(line):
    X, y = line[0][["c"]], np.where(line[1] > 10, 1, 2)
    given = linear_model.LogisticRegression(class_weight={1: 50}, random_state=7)
    model = AutoClassifier(hypothesis=given, trials=1, workers=0).fit(X, y)
    fitted = model.model_.members[0].state["estimator"]
    assert (fitted.class_weight, fitted.random_state) == ({0: 50}, 7)


def test_what_an_object_would_lose_or_confuse_is_refused(line):
    class Private(Impostor):
        name = "private"
        _value: int = 0

    class Subclass(Private): ...

    (changed := Private())._value = 5
    for classes, message in (
        ([changed], "Make them fields"),
        ([Subclass(), Private()], "both named"),
    ):
        with pytest.raises(InputError, match=message):
            AutoRegressor(hypothesis=classes, trials=1, workers=0).fit(*line)


@pytest.mark.parametrize("collection", [pd.Series, np.array, iter, frozenset])
def test_names_may_come_in_any_collection(line, collection):
    model = AutoRegressor(hypothesis=collection(["linear", "knn"]), trials=2, workers=0)
    assert set(model.fit(*line).leaderboard_["hypothesis"]) == {"linear", "knn"}
