"""Tables of series as people have them."""

import numpy as np
import pandas as pd
import pytest

from outsample import AutoForecaster, ForecastWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::outsample.FindingWarning")


def fitted(table, **settings):
    usual = {"target": "y", "time": "t", "horizon": 3, "hypothesis": "seasonal_naive"}
    return AutoForecaster(**usual | settings, trials=1, workers=0).fit(table)


def series(times):
    return pd.DataFrame({"t": times, "y": np.random.default_rng(0).normal(size=len(times))})


@pytest.mark.parametrize(
    ("times", "said"),
    [
        (pd.date_range("2024-03-27", periods=100, freq="h", tz="Europe/Berlin"), "hourly"),
        (pd.date_range("2024-10-23", periods=100, freq="h", tz="Europe/Berlin"), "hourly"),
        (pd.date_range("2024-02-21", periods=42, freq="D", tz="Europe/Berlin"), "daily"),
        (pd.date_range("2024-01-01", periods=300, freq="15min"), "every 15 minutes"),
        (pd.bdate_range("2024-01-01", periods=42), "business days, with a season of 5"),
        (pd.date_range("2024-01-05", periods=70, freq="W-FRI"), "weekly, with a season of 52"),
        (pd.date_range("2020-01-31", periods=51, freq="ME"), "monthly (month ends), with a season"),
        (pd.date_range("2020-01-31", periods=43, freq="BME"), "monthly (month ends)"),
        (
            pd.Index([pd.Timestamp("2020-01-30") + pd.DateOffset(months=n) for n in range(41)]),
            "monthly",
        ),
        (pd.date_range("2010-01-01", periods=40, freq="QS"), "quarterly, with a season of 4"),
        (pd.date_range("1990-01-01", periods=30, freq="YS"), "yearly, with no season"),
        (pd.Index(range(1990, 2020)), "steps of 1"),
        (pd.Index(range(0, 300, 5)), "steps of 5"),
    ],
)
def test_the_frequency_is_found_said_and_continued_in_any_order_and_with_a_gap(times, said):
    forecaster = fitted(series(times[:-3]).drop(index=[7, 8]).sample(frac=1, random_state=0))
    assert forecaster.predict()["t"].tolist() == times[-3:].tolist()
    assert said in " ".join(forecaster.notes_)
    assert "2 periods have no row, and were read as unknown" in " ".join(forecaster.notes_)


def test_a_season_is_found_among_whole_numbers():
    table = series(range(90))
    table["y"] += np.resize([0, 5, 20, 5, 0], 90)
    assert "a season of 5 periods" in " ".join(fitted(table).notes_)


def test_series_of_two_columns_each_go_on_from_their_own_end():
    spans = {(1, "a"): (0, 40), (1, "b"): (10, 35), (2, "a"): (38, 40)}
    parts = [series(range(*span)).assign(store=s, item=i) for (s, i), span in spans.items()]
    said = fitted(pd.concat(parts), series=["store", "item"]).predict()
    assert said.groupby(["store", "item"])["t"].min().to_dict() == {
        key: end for key, (_, end) in spans.items()
    }
    assert (said["lower"] < 0).any()


def test_a_csv_file_gives_the_frames_forecast(tmp_path):
    table = series(pd.date_range("2024-01-01", periods=40)).round({"y": 3})
    path = tmp_path / "sales.csv"
    table.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    pd.testing.assert_frame_equal(fitted(path).predict(), fitted(table).predict())


@pytest.mark.parametrize(
    ("times", "settings", "message"),
    [
        ([*range(30), 4, 9], {}, 'Rows 5 and 31 are both for the "t" 4'),
        ([*range(0, 300, 10), 304], {}, "no regular frequency"),
        ([], {}, "no rows"),
        (range(8), {}, "needs at least 11"),
        (range(30), {"holidays": "US"}, "needs dates"),
        (pd.date_range("2024", periods=30), {"holidays": "Narnia"}, "country's code"),
        (range(30), {"known": "price"}, 'No column "price"'),
        (range(30), {"known": "y"}, "names the target"),
        (range(30), {"loss": "log_loss"}, "log_loss"),
    ],
)
def test_bad_input_is_refused_with_its_cause(times, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(series(times), **settings)


def test_hours_written_with_offsets_are_answered_with_one_and_need_one():
    times = pd.date_range("2024-10-30", periods=250, freq="h", tz="America/New_York")
    table = series(times.astype("str"))
    forecaster = fitted(table[:-3])
    assert forecaster.predict()["t"].astype("str").tolist() == table["t"][-3:].tolist()
    with pytest.raises(InputError, match="had offsets such as -05:00"):
        forecaster.predict(table.assign(t=table["t"].str[:19])[-3:])


@pytest.mark.parametrize(
    ("zone", "written"),
    [("Europe/Berlin", ""), ("Europe/Berlin", "+02"), ("UTC", " UTC"), ("UTC", "Z")],
)
def test_later_times_are_read_in_their_own_zone_or_else_in_that_of_training(zone, written):
    times = pd.date_range("2024-05-01", periods=106, freq="h", tz="Europe/Berlin")
    newer = series(times[100:103].tz_convert(zone).strftime(f"%Y-%m-%d %H:%M:%S{written}"))
    assert fitted(series(times[:100])).predict(newer)["t"].tolist() == times[103:].tolist()


@pytest.fixture(scope="module")
def shops():
    table = pd.concat(series(range(40)).assign(s=name) for name in ("007", "a", "b"))
    return table.assign(y=table["y"] + 100)


def test_a_series_is_known_without_its_leading_zeros_or_in_another_case(shops):
    forecaster, newer = fitted(shops[shops["t"] < 39], series="s"), shops[shops["t"] == 39]
    said = forecaster.predict(newer.assign(s=["7", "A", "b"]))
    pd.testing.assert_frame_equal(said, forecaster.predict(newer))


@pytest.mark.parametrize(
    ("names", "time", "warning"),
    [
        (["007", "a", "b", "z"], 40, "new to the model: 1, such as s z"),
        (["007", "a"], 40, "not forecast, for want of newer or planned rows: 1, such as s b"),
        (["007", "a", "b"], 50, "between training and this history are read as unknown: 10"),
    ],
)
def test_newer_history_that_may_be_a_mistake_is_warned_of(shops, names, time, warning):
    with pytest.warns(ForecastWarning, match=warning):
        fitted(shops, series="s").predict(pd.DataFrame({"s": names, "t": time, "y": 100}))


def test_newer_history_without_its_target_is_refused(shops):
    with pytest.raises(InputError, match='needs the column "y"'):
        fitted(shops, series="s").predict(shops.rename(columns={"y": "sales"}))


def test_where_absent_is_zero_a_series_without_newer_rows_goes_on(shops):
    with pytest.warns(ForecastWarning, match="read as zero: 2"):
        said = fitted(shops, series="s", absent_is_zero=True).predict(shops[-1:].assign(t=40))
    assert said.groupby("s")["t"].min().to_dict() == {"007": 41, "a": 41, "b": 41}


def test_a_total_leaves_out_a_series_that_has_ended(shops):
    forecaster = fitted(shops[(shops["s"] != "b") | (shops["t"] < 25)], series="s")
    with pytest.warns(ForecastWarning, match="all of their periods: 1"):
        assert forecaster.predict(totals="all")["mean"].item() == pytest.approx(600, abs=20)


def test_a_series_that_is_constant_far_from_the_others_is_no_code_for_missing(shops):
    said = fitted(shops.assign(y=shops["y"].mask(shops["s"] == "b", 500)), series="s").predict()
    assert said["prediction"][-3:].tolist() == pytest.approx([500] * 3)


def test_series_whose_names_differ_only_in_case_are_pointed_out(shops):
    notes = fitted(shops.replace({"s": {"b": "A"}}), series="s").notes_
    assert 'In "s", "A", "a" are read as different series.' in notes
