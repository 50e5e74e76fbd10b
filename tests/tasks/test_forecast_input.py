"""Tables of series as people have them."""

import numpy as np
import pandas as pd
import pytest

from outsample import AutoForecaster, InputError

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
        (range(8), {}, "needs at least 11"),
        (range(30), {"holidays": "US"}, "needs dates"),
        (pd.date_range("2024", periods=30), {"holidays": "Narnia"}, "country's code"),
        (range(30), {"known": "price"}, 'No column "price"'),
        (range(30), {"loss": "log_loss"}, "log_loss"),
    ],
)
def test_bad_input_is_refused_with_its_cause(times, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(series(times), **settings)
