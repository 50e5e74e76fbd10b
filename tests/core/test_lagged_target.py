"""A target whose own past is an input."""

import numpy as np
import pandas as pd
import pytest

from outsample import AutoClassifier, AutoRegressor, InputError, load_model

QUICK = {"trials": 1, "workers": 0, "hypothesis": "lightgbm"}


def trend(rows=400):
    noise = np.random.default_rng(0).normal(0, 1.2, rows)
    return pd.DataFrame({"t": np.arange(rows), "y": 100 + np.arange(rows) + noise})


def walk(rows=400):
    steps = np.random.default_rng(1).normal(0.002, 0.01, rows)
    return pd.DataFrame({"t": np.arange(rows), "y": 100 * np.exp(steps.cumsum())})


def shops(days=150):
    random, week = np.random.default_rng(0), np.array([0, 1, 2, 3, 9, 14, 5])
    frame = pd.DataFrame(
        {
            "shop": np.repeat(["a", "b"], days),
            "day": np.tile(pd.date_range("2024-01-01", periods=days), 2),
            "promotion": random.choice([1, np.nan], 2 * days, p=[0.2, 0.8]),
        }
    )
    return frame.assign(y=20 + week[frame["day"].dt.day_of_week] + random.normal(size=2 * days))


@pytest.mark.parametrize("frame", [trend(), walk()], ids=["trend", "walk"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hypothesis": "extra_trees"},
        {"hypothesis": "network"},
        {"loss": "poisson"},
        {"loss": "absolute_error"},
        {"loss": lambda y, p: np.abs(y - p) / y, "hypothesis": "linear"},
    ],
)
def test_beyond_the_training_levels_it_is_no_worse_than_the_last_value(frame, settings, tmp_path):
    model = AutoRegressor(time="t", lag="y", **QUICK | settings)
    model.fit(frame[["t"]][:300], frame["y"][:300]).save(tmp_path / "model")
    answers, y = load_model(tmp_path / "model").predict_table(frame)[300:], frame["y"][300:]
    last = np.mean(frame["y"].diff()[300:] ** 2) ** 0.5
    assert np.mean((answers["prediction"] - y) ** 2) ** 0.5 < 1.1 * last
    assert y.between(answers["lower"], answers["upper"]).mean() > 0.75


@pytest.mark.parametrize(
    "shape",
    [lambda t: 310 - t, lambda t: 50 + 2 * np.maximum(t - 300, 0), lambda t: 50 + 40 * (t > 320)],
    ids=["below zero", "a new trend", "a step"],
)
def test_it_keeps_up_with_a_series_that_does_what_training_never_saw(shape):
    frame = trend().assign(y=lambda rows: rows["y"] - rows["t"] - 100 + shape(rows["t"]))
    model = AutoRegressor(time="t", lag="y", **QUICK).fit(frame[["t"]][:300], frame["y"][:300])
    misses = (model.predict(frame) - frame["y"])[300:]
    assert misses.abs().mean() < 1.25 * frame["y"].diff()[300:].abs().mean()


def test_one_hole_in_training_does_not_allow_a_leap():
    frame = trend().drop(index=range(100, 114))
    model = AutoRegressor(time="t", lag="y", **QUICK).fit(frame[["t"]], frame["y"])
    with pytest.raises(InputError, match="more than one step after"):
        model.predict(pd.concat([frame, pd.DataFrame({"t": [410]})]))


@pytest.mark.parametrize("windows", [[], "none"])
def test_without_windows_a_short_history_will_do(windows):
    frame = trend()
    model = AutoRegressor(time="t", lag="y", lags="1,7", windows=windows, **QUICK)
    assert len(model.fit(frame[["t"]], frame["y"]).predict(frame[-8:])) == 8


@pytest.fixture(scope="module")
def model():
    frame = shops()
    settings = {"time": "day", "series": "shop", "lag": ["y", "promotion"]}
    return AutoRegressor(**settings, **QUICK).fit(frame.drop(columns="y"), frame["y"]).model_


def with_future(days, shop="a"):
    dates = pd.Timestamp("2024-05-29") + pd.to_timedelta(days, unit="D")
    return pd.concat([shops(), pd.DataFrame({"shop": shop, "day": dates})], ignore_index=True)


def test_the_next_row_is_answered_with_its_series_and_time_despite_a_gap_in_the_past(model):
    frame = with_future([1])
    frame.loc[120:126, "y"] = np.nan
    answers = model.predict_table(frame.drop(index=[100, 101]))
    assert list(answers) == ["shop", "day", "prediction", "lower", "upper"]
    assert answers.iloc[-1].tolist()[:3] == ["a", frame["day"][300], pytest.approx(23, abs=3)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_future(range(1, 15)), r'Row 302 \("shop" a\) needs the "y" of the row before'),
        (with_future([11]), "Row 301 .* more than one step after"),
        (with_future([1], "new"), r'Row 301 \("shop" new\) has no earlier "y"'),
    ],
)
def test_a_row_whose_lags_do_not_exist_yet_is_refused(model, frame, message):
    for predict in (model.predict, model.predict_table):
        with pytest.raises(InputError, match=f"{message}.*one step ahead"):
            predict(frame)


def test_a_season_is_found_and_read():
    random, t = np.random.default_rng(0), np.arange(260)
    y = pd.Series(np.resize(random.normal(0, 10, 52), 260) + random.normal(size=260), name="y")
    model = AutoRegressor(time="t", lag="y", **QUICK | {"hypothesis": "linear"})
    assert model.fit(pd.DataFrame({"t": t}), y).risk_ < 0.1 * y.var()


def test_a_long_lag_is_used_or_refused_and_never_dropped():
    random, X = np.random.default_rng(0), pd.DataFrame({"t": np.arange(200)})
    y = pd.Series(np.resize(random.normal(0, 10, 104), 200), name="y")
    settings = {"time": "t", "lag": "y", "windows": 3, **QUICK}
    inputs = AutoRegressor(lags=[1, 104], **settings).fit(X, y).model_.probe
    assert {"y (104 before, less the level)", "y (spread of 3 before)"} <= set(inputs)
    with pytest.raises(InputError, match="--lags has 300"):
        AutoRegressor(lags=[1, 300], **settings).fit(X, y)


def test_an_estimator_takes_a_labeler():
    bars = walk().rename(columns={"y": "close"})
    model = AutoClassifier(time="t", labeler="direction:horizon=3", embargo=0.05, **QUICK)
    assert set(model.fit(bars[["t"]], bars["close"]).predict(bars)) <= {"up", "down"}
    assert model.classes_.tolist() == ["down", "up"]
