"""Constraints hold exactly, for the final answer, at any values."""

import numpy as np
import pandas as pd
import pytest

from outsample import AutoClassifier, AutoRegressor, InputError, load_model

FAR = [-1e300, -1e12, -1e6, -1e3, 1e3, 1e6, 1e12, 1e300]
DERIVED = "pairs=20,crosses=6,neighbors=4,n_estimators=60"


def table(rows=700, blanks=False, seed=0):
    """The target wavers with both constrained columns, and how depends on the others."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=["up", "a", "b"]).assign(
        down=random.integers(8, size=rows),
        flag=random.random(rows) < 0.5,
        kind=random.choice(list("pqrst"), rows),
    )
    y = X.up + 1.5 * np.sin(4 * X.up) * X.a - 0.2 * X.down + np.cos(2 * X.down) * (X.kind == "p")
    y += X.flag * X.b + random.normal(0, 0.3, rows)
    if blanks:
        X = X.assign(**{name: X[name].mask(random.random(rows) < 0.2) for name in ("up", "a", "b")})
    return X, y


def steps(predict, rows, column):
    """The changes of each row's answer, as the column rises through its range and far beyond."""
    values = np.sort([*np.linspace(-4, 8, 60), *FAR]) if column != "flag" else [False, True]
    swept = rows.loc[rows.index.repeat(len(values))].assign(**{column: np.tile(values, len(rows))})
    return np.diff(predict(swept).reshape(len(rows), -1))


@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize(
    "hypothesis",
    [
        f"lightgbm:{DERIVED}",
        f"lightgbm:{DERIVED},extra_trees=true",
        f"xgboost:{DERIVED}",
        f"catboost:{DERIVED}",
        "linear:interactions=true",
        "linear:curves=true",
        "network:pieces=true,crosses=2,hidden=16,layers=3",
    ],
)
def test_each_class_keeps_them_over_random_rows(hypothesis, blanks):
    X, y = table(blanks=blanks)
    constraints = {"increasing": ["up", "flag"], "decreasing": "down"}
    model = AutoRegressor(hypothesis=hypothesis, trials=1, cv=2, workers=0, **constraints).fit(X, y)
    rows = table(150, blanks=True, seed=1)[0]
    for column, sign in (("up", 1), ("flag", 1), ("down", -1)):
        assert (sign * steps(model.predict, rows, column)).min() > -1e-12
    assert steps(model.predict, rows, "up").sum(axis=1).mean() > 1


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_a_stored_ensemble_keeps_them_for_whichever_class_is_positive(positive, tmp_path):
    X, y = table()
    labels = np.where((y > 0) == (positive == "good"), "good", "bad")
    settings = {"increasing": "UP", "decreasing": "down", "positive": positive}
    fitted = AutoClassifier(trials=8, cv=2, workers=0, **settings).fit(X, labels)
    fitted.save(tmp_path / "model")
    model, at = load_model(tmp_path / "model"), list(fitted.classes_).index(positive)
    assert model.problem.constraints == {"up": "increasing", "down": "decreasing"}
    assert len(model.members) > 1
    for column, sign in (("up", 1), ("down", -1)):
        changes = sign * steps(lambda rows: model.predict_proba(rows)[:, at], X[:100], column)
        assert changes.min() > -1e-12
        assert changes.max() > 0
    (note,) = [note for note in fitted.notes_ if "cannot keep" in note]
    assert all(f'"{name}"' in note for name in ("kernel_ridge", "extra_trees", "knn"))
    assert "constraint" not in [finding.kind for finding in fitted.findings_]


def test_an_optimizer_without_gradients_keeps_them():
    X, y = table(200)
    settings = {"hypothesis": "linear", "optimizer": "cma_es", "decreasing": "up"}
    model = AutoRegressor(trials=1, cv=2, workers=0, **settings).fit(X, y)
    assert steps(model.predict, X[:20], "up").max() < 1e-12


def test_columns_may_be_given_by_position():
    X, y = table(100)
    settings = {"increasing": np.array([0, 2]), "decreasing": 3, "by": 4, "drop": [1]}
    estimator = AutoRegressor(hypothesis="linear", trials=1, cv=2, workers=0, **settings)
    for rows, names in ((X, list(X)), (X.iloc[:, :5].to_numpy(float), "01234")):
        problem = estimator.fit(rows, y).model_.problem
        rising = dict.fromkeys([names[0], names[2]], "increasing")
        assert problem.constraints == rising | {names[3]: "decreasing"}
        assert names[1] not in problem.schema.needed
        assert {each.column for each in estimator.segments_ if not each.worst} == {names[4]}


def test_a_constraint_that_the_data_contradicts_is_a_finding():
    X, y = table()
    model = AutoRegressor(trials=2, workers=0, decreasing=["up", "down"]).fit(X, y)
    assert [f.columns for f in model.findings_ if f.kind == "constraint"] == [["up"]]


@pytest.mark.parametrize(
    ("classes", "settings", "message"),
    [
        (2, {"increasing": "up"}, "--positive"),
        (3, {"increasing": "up"}, "has 3 classes"),
        (0, {"increasing": "upp"}, 'Did you mean "up"'),
        (0, {"increasing": 6}, "position 6, but X's columns count from 0 to 5"),
        (0, {"increasing": [1, 0, -1]}, "position -1"),
        (0, {"increasing": [1, 0, 0, 0]}, "not a flag for each column"),
        (0, {"folds": 5}, "give `cv=5`"),
        (0, {"increasing": [True, False]}, "increasing"),
        (0, {"increasing": "kind"}, "read as a category"),
        (0, {"increasing": "up", "drop": "up"}, "not an input"),
        (0, {"increasing": "up", "decreasing": "Up"}, "both"),
        (0, {"increasing": "up", "hypothesis": "knn"}, '"knn" cannot keep'),
    ],
)
def test_what_cannot_be_kept_is_refused(classes, settings, message):
    X, y = table(100)
    estimator = AutoClassifier if classes else AutoRegressor
    with pytest.raises(InputError, match=message):
        estimator(trials=1, workers=0, **settings).fit(X, X.down % classes if classes else y)
