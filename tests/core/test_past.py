"""Features that read only the past, and labels made from price bars."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import AutoRegressor, InputError, Spec, load_model, pipeline
from outsample.api import Bars, Labeler
from outsample.stages.load import load
from outsample_flows.prediction.batches import answers


def bars(seed=0, days=150, tickers="AB"):
    random = np.random.default_rng(seed)
    close = 100 * np.exp(random.normal(0, 0.01, (len(tickers), days)).cumsum(axis=1)).ravel()
    frame = pd.DataFrame(
        {
            "Date": np.tile(pd.date_range("2020-01-01", periods=days), len(tickers)),
            "Ticker": np.repeat(list(tickers), days),
            "High": close * 1.004,
            "Low": close / 1.004,
            "Close": close,
            "Volume": random.uniform(1, 9, len(close)),
        }
    )
    return frame.sample(frac=1, random_state=seed, ignore_index=True)


@pytest.fixture(scope="module")
def loaded(registry, tmp_path_factory):
    def loaded(frame, **settings):
        frame.to_parquet(path := tmp_path_factory.mktemp("bars") / "bars.parquet")
        spec = Spec.of({"data": path, "time": "Date", "series": "Ticker", **settings})
        return load(spec, registry), spec

    return loaded


@pytest.fixture(scope="module")
def schema(loaded):
    return loaded(bars(), labeler="triple_barrier", lag=["Volume", "Close"])[0].problem.schema


@given(st.integers(0, 1000), st.integers(0, 148))
def test_changing_the_future_or_another_series_changes_no_feature(schema, seed, day):
    frame, prices = bars(seed), ["High", "Low", "Close", "Volume"]
    known = (frame["Date"] <= frame["Date"].min() + pd.Timedelta(days=day)) & (
        frame["Ticker"] == "A"
    )
    changed = frame.copy()
    changed.loc[~known, prices] *= np.random.default_rng(seed).uniform(0.5, 2, ((~known).sum(), 1))
    before, after = (schema.parse(schema.frame(table)) for table in (frame, changed))
    pd.testing.assert_frame_equal(before[known], after[known])
    assert not before[~known].equals(after[~known])


def test_prediction_makes_the_features_of_training_from_the_recent_past_alone(loaded):
    frame = bars().sort_values("Date", ignore_index=True)
    dataset, _ = loaded(frame, target="Close", lag="Close")
    schema = dataset.problem.schema
    recent = frame.tail(2 * (schema.past.reach + 1)).astype({"Date": str})
    recent.iloc[-2:, recent.columns.get_loc("Close")] = np.nan
    made = schema.parse(schema.frame(recent)).tail(2)
    np.testing.assert_allclose(made, dataset.rows.inputs.tail(2))
    assert made["Close (level)"].notna().all()


def test_a_stored_model_forecasts_from_lags_in_any_batches_and_asks_for_history(tmp_path):
    random, sales = np.random.default_rng(0), np.zeros(400)
    for day in range(1, 400):
        sales[day] = 0.95 * sales[day - 1] + random.normal()
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=400), "sales": sales})
    model = AutoRegressor(trials=1, workers=0, hypothesis="linear", time="day", lag="sales")
    model.fit(frame[["day"]], frame["sales"]).save(tmp_path / "model")
    assert model.risk_ < 0.25 * sales.var()
    stored = load_model(tmp_path / "model")
    whole = stored.predict_table(frame)
    pd.testing.assert_frame_equal(
        pd.concat(answers(stored, [frame[:10], frame[10:]], Spec())), whole
    )
    assert np.isfinite(stored.predict(stored.example())).all()
    assert stored.predict_table(frame[:0]).empty
    with pytest.raises(InputError, match="reads the 60 rows before"):
        stored.predict(frame.tail(1))


def test_a_labeler_purges_unasked_and_keeps_raw_prices_out(loaded, registry):
    dataset, spec = loaded(bars(), labeler="return:horizon=7")
    parts = pipeline.prepare(spec, registry, examples=dataset).split
    assert dataset.problem.task.name == "regression"
    assert parts.train.rows.roles["label_end"].max() < parts.test.roles["time"].min()
    assert parts.purged >= 14
    assert not {"High", "Low", "Close", "Volume", "Date"} & set(dataset.rows.inputs)
    closes = bars().set_index(["Ticker", "Date"])["Close"]
    roles = dataset.rows.roles
    start, end = (
        closes[list(zip(roles["series"], roles[r], strict=True))].to_numpy()
        for r in ("time", "label_end")
    )
    np.testing.assert_allclose(dataset.rows.truth.values[:, 0], end / start - 1)


def test_an_adjusted_close_scales_the_highs_and_lows(loaded):
    frame = bars()
    plain, _ = loaded(frame, labeler="triple_barrier")
    halved = frame.assign(**{"Adj Close": frame["Close"] / 2})
    adjusted, _ = loaded(halved, labeler="triple_barrier", target="Adj Close")
    np.testing.assert_array_equal(plain.rows.truth.values, adjusted.rows.truth.values)


@pytest.mark.parametrize(
    ("high", "low", "written", "label", "end"),
    [
        (110, 100, "", "up", 4),
        (100, 90, "", "down", 4),
        (110, 90, "", "down", 4),
        (100, 100, "", "up", 5),
        (100, 100, ",flat=true", "flat", 5),
        (110, 100, ",profit=9,flat=true", "flat", 5),
    ],
)
def test_the_triple_barrier_reads_highs_and_lows(registry, high, low, written, label, end):
    close = np.array([100, 101, 100, 100, 100, 100.5, 100])
    highs, lows = close.copy(), close.copy()
    highs[4], lows[4] = high, low
    labeler = registry.get(Labeler, f"triple_barrier:horizon=3,window=2{written}")
    labels = labeler.label(Bars(close, highs, lows))
    assert (labels.values[2], labels.ends[2]) == (label, end)
    assert pd.isna(labels.values[[0, 1, 4, 5, 6]]).all()


def test_direction_is_that_of_the_next_bar(registry):
    close = np.array([1.0, 2, 2, 1])
    labels = registry.get(Labeler, "direction").label(Bars(close, close, close))
    assert labels.values.tolist() == ["up", "down", "down", None]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"labeler": "direction", "series": None}, "different series, use --series"),
        ({}, {"labeler": "direction", "series": None, "time": None}, "--labeler needs --time"),
        ({}, {"labeler": "triple_barier"}, 'Did you mean "triple_barrier"'),
        ({}, {"labeler": "return:horizon=500"}, "No series has enough bars"),
        ({"Close": lambda f: f["Close"] - 100}, {"labeler": "return"}, "prices above 0"),
        ({"High": 1.0}, {"labeler": "triple_barrier"}, "not of the same bars"),
        ({}, {"target": "Close", "lag": "Close", "label_end": "Date"}, "would read the future"),
    ],
)
def test_mistakes_are_named(loaded, change, settings, message):
    with pytest.raises(InputError, match=message):
        loaded(bars().assign(**change), **settings)
