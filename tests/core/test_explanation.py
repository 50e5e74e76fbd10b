"""Reasons are Shapley values of the whole model, whichever rows are explained together."""

import itertools
import math
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from outsample import AutoClassifier, AutoRegressor, InputError, Spec, load_model, pipeline
from outsample.api.resources import one_blas_thread
from outsample.data.schema import Column
from outsample.model import Model

QUICK = {"workers": 0, "cv": 2}


def table(rows=600):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"]).assign(
        kind=random.choice(["p", "q", "r"], rows), same=1.0 * (np.arange(rows) == 0)
    )
    X["c"] = X["c"].mask(random.random(rows) < 0.1)
    return X, X.a + X.a * X.b * (X.kind == "p") + X.c.fillna(2) + random.normal(0, 0.3, rows)


def exact(predict, row, background):
    """By the definition, over every set of columns."""
    names = list(background)
    sets = [frozenset(s) for n in range(len(names) + 1) for s in itertools.combinations(names, n)]
    mixed = pd.concat([background.assign(**{name: row[name] for name in s}) for s in sets])
    worth = dict(zip(sets, predict(mixed).reshape(len(sets), -1).mean(axis=1), strict=True))
    return [
        sum(
            (worth[s | {name}] - worth[s]) / len(names) / math.comb(len(names) - 1, len(s))
            for s in sets
            if name not in s
        )
        for name in names
    ]


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    X, y = table()
    settings = {"hypothesis": ["lightgbm:min_samples_leaf=20", "network"], "trials": 3, **QUICK}
    labels = np.where(y > 0.5, "bad", "good")
    fitted = AutoClassifier(positive="bad", loss="cost:fn=3,fp=1", **settings).fit(X, labels)
    fitted.save(folder := tmp_path_factory.mktemp("explained") / "model")
    return load_model(folder), X[1:41].set_axis(range(100, 140))


def test_they_are_the_exact_values_of_the_positive_class_and_add_up(classifier):
    model, X = classifier
    values = model.explain(X)
    assert list(values) == [*X, "base"]
    assert values.index.equals(X.index)
    assert np.allclose(values.sum(axis=1), model.predict_proba(X)[:, 0], rtol=0, atol=1e-12)
    background = model.background[list(X)].astype({"kind": "str"})
    assert len(background) == 128
    true = np.array(
        [
            exact(lambda rows: model.predict_proba(rows)[:, 0], X.iloc[n], background)
            for n in range(8)
        ]
    )
    assert np.abs(values.to_numpy()[:8, :-1] - true).sum() < 0.05 * np.abs(true).sum()
    assert values["base"].iloc[0] == pytest.approx(
        model.predict_proba(table()[0])[:, 0].mean(), abs=0.03
    )


def test_a_row_gets_the_same_reasons_alone(classifier):
    model, X = classifier
    alone = pd.concat([model.explain(X[n : n + 1]) for n in (7, 30)])
    assert np.allclose(alone, model.explain(X).loc[alone.index], rtol=0, atol=1e-12)
    assert model.explain(X[:0]).shape == (0, 6)


def test_reasons_are_what_pushed_a_row_towards_the_answer_that_it_got(classifier):
    model, X = classifier
    answers, values = model.predict_table(X, reasons=6), model.explain(X).drop(columns="base")
    assert set(answers["prediction"]) == {"bad", "good"}
    pushes = values.mul(np.where(answers["prediction"] == "bad", 1, -1), axis=0)
    assert answers["reason_1"].tolist() == pushes.idxmax(axis=1).tolist()
    named = answers[[f"reason_{rank}" for rank in range(1, 7)]].notna().sum(axis=1)
    assert named.tolist() == (pushes > 0).sum(axis=1).tolist()
    for at, name in answers["reason_1"].items():
        assert answers.loc[at, "reason_1_effect"] == values.loc[at, name]
        cell, shown = X.loc[at, name], answers.loc[at, "reason_1_value"]
        assert pd.isna(shown) if pd.isna(cell) else type(cell)(shown) == cell


def test_rows_are_parsed_and_predicted_once_for_their_answers_and_reasons(classifier):
    model, X = classifier
    with (
        patch.object(Column, "parse", autospec=True, side_effect=Column.parse) as parse,
        patch.object(Model, "predictions", autospec=True, side_effect=Model.predictions) as predict,
    ):
        model.predict_table(X[:3], reasons=1)
    assert parse.call_count == X.shape[1]
    assert [len(call.args[1]) for call in predict.call_args_list].count(3) == 1


def test_an_input_named_base_is_renamed_only_beside_the_base():
    X = table(100)[0][["a", "b"]].rename(columns={"a": "base"})
    model = AutoRegressor(hypothesis="linear", trials=1, **QUICK).fit(X, X["base"]).model_
    row = X.nlargest(1, "base")
    assert list(model.explain(row)) == ["base (input)", "b", "base"]
    answer = model.predict_table(row, reasons=1).iloc[0]
    assert (answer["reason_1"], float(answer["reason_1_value"])) == ("base", row["base"].item())


def test_any_class_is_explained_and_a_column_that_it_ignores_gets_nothing():
    X, y = table()
    trees = GradientBoostingRegressor(n_estimators=20, min_samples_leaf=5)
    model = AutoRegressor(hypothesis=trees, trials=1, **QUICK).fit(X, y)
    values = model.explain(X[:10], background=X[20:50])
    assert np.allclose(values.sum(axis=1), model.predict(X[:10]))
    assert np.allclose(values["base"], model.predict(X[20:50]).mean())
    assert np.abs(values["same"]).max() < 1e-12


def test_of_many_classes_it_is_the_predicted_one_or_one_that_is_named(penguins):
    X = penguins.drop(columns="species")[["island", "bill_length_mm"]]
    model = AutoClassifier(hypothesis="linear", trials=1, **QUICK).fit(X, penguins["species"])
    rows = X[::40]
    chances = model.predict_proba(rows)
    assert np.allclose(model.explain(rows).sum(axis=1), chances.max(axis=1))
    assert np.allclose(model.explain(rows, "gentoo").sum(axis=1), chances[:, 2])
    assert model.model_.explain_table(rows)["explained"].tolist() == model.predict(rows).tolist()
    with pytest.raises(InputError, match='"Emperor", but the labels are'):
        model.explain(rows, "Emperor")


def test_a_columns_past_is_one_reason():
    days = pd.DataFrame({"day": pd.date_range("2020", periods=200), "price": np.arange(200.0) % 5})
    days["units"] = 50 + 10 * np.sin(np.arange(200) / 9) - days["price"]
    settings = {"time": "day", "lag": "units", "hypothesis": "linear", "trials": 1, "workers": 0}
    model = AutoRegressor(**settings).fit(days.drop(columns="units"), days["units"])
    values = model.explain(days[-70:])
    assert list(values) == ["price", "day (calendar)", "units (past)", "base"]
    assert np.allclose(values.sum(axis=1), model.predict(days[-70:]))


def test_the_background_holds_no_rare_word_and_no_category_of_one_row(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "x": random.normal(size=100),
            "street": [f"lonely{n}" if n < 40 else f"shared{n % 3}" for n in range(100)],
            "note": [
                f"a remark about Ms {chr(65 + n % 26)}{'x' * (n // 26 + 2)} of ours, on {n}"
                for n in range(100)
            ],
        }
    )
    model = AutoRegressor(hypothesis="linear", trials=1, **QUICK).fit(X, X["x"])
    model.save(tmp_path / "model")
    stored = pd.read_parquet(tmp_path / "model" / "background.parquet")
    assert set(stored["note"]) == {"a remark about Ms of ours on"}
    assert set(stored["street"].cat.categories) == {"shared0", "shared1", "shared2"}
    assert np.allclose(load_model(tmp_path / "model").explain(X[:3]), model.explain(X[:3]))
    bare = model.set_params(background_rows=0).fit(X, X["x"])
    bare.save(tmp_path / "model")
    assert not (tmp_path / "model" / "background.parquet").exists()


def test_a_model_of_an_earlier_release_is_explained_against_the_rows_that_are_given():
    fixture = Path(__file__).parents[1] / "fixtures" / "format_1"
    model, rows = load_model(fixture / "model"), pd.read_csv(fixture / "rows.csv")[:6]
    values = model.explain(rows, label := model.classes_[0], tolerance=0.1)
    assert np.allclose(values.sum(axis=1), chances := model.predict_proba(rows)[:, 0])
    assert np.allclose(values["base"], chances.mean())
    assert np.allclose(model.explain(rows[:1], label, rows, 0.1), values[:1])
    with pytest.raises(InputError, match="too few to stand in"):
        model.explain(rows[:1])


def test_they_are_in_the_answers_units_where_a_task_learns_its_logarithm(install, tmp_path):
    install("""
        class Logged(Task):
            name, outcome, default_loss = "logged", "number", "squared_error"
            def encode(self, target): return np.log(target.to_numpy(float))[:, None]
            def baseline(self, truth, loss): return truth.values.mean(axis=0)
            def answers(self, predictions, loss, cases):
                return {"prediction": np.exp(predictions[:, 0])}
            def metrics(self, predictions, truth, loss): return {}

        @hookimpl
        def outsample_tasks(): return [Logged()]
    """)
    X, y = table()
    X[["a", "b"]].assign(y=np.exp(y)).to_parquet(path := tmp_path / "rows.parquet")
    settings = {"task": "logged", "hypothesis": "linear", "trials": 1, "no_report": True, **QUICK}
    model = pipeline.run(Spec.of({"data": path, "target": "y", **settings})).model
    assert np.allclose(model.explain(X[:5]).sum(axis=1), model.predict(X[:5]))


def test_with_a_text_the_base_is_still_the_mean_prediction():
    random = np.random.default_rng(0)
    good = random.random(400) < 0.5
    fillers = random.choice(["shop", "door", "staff", "price", "week", "meal", "seat"], (400, 8))
    notes = [
        f"the {' '.join(f)} was {'fine' if g else 'awful'}"
        for f, g in zip(fillers, good, strict=True)
    ]
    X = pd.DataFrame({"note": notes, "x": random.normal(size=400)})
    model = AutoClassifier(hypothesis="linear", trials=1, **QUICK).fit(X, good)
    assert model.model_.problem.schema.names("text") == ["note"]
    assert model.explain(X[:1])["base"][0] == pytest.approx(good.mean(), abs=0.03)


def test_a_number_that_many_texts_have_gets_its_credit():
    random = np.random.default_rng(0)
    failed = random.random(300) < 0.5
    notes = [f"call {n} to us ended in error {500 if bad else 404}" for n, bad in enumerate(failed)]
    X = pd.DataFrame({"x": random.normal(size=300), "note": notes})
    model = AutoRegressor(hypothesis="lightgbm", trials=1, **QUICK).fit(X, X["x"] + 10 * failed)
    assert np.allclose(model.explain(X[:8])["note"], 10 * (failed[:8] - failed.mean()), atol=1)


def test_overlapping_limits_leave_the_callers_threads_as_they_were():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2, "blas"):
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert 1 in threads()
        assert set(threads()) == {2}
