"""A forecaster's answers: what they may read, their intervals and sums, and its classes."""

import shutil

import numpy as np
import pandas as pd
import pytest

from outsample import AutoForecaster, InputError, load_model
from outsample_plugins.forecasting import LocalForecaster

pytestmark = pytest.mark.filterwarnings(
    "ignore::outsample.FindingWarning", "ignore::outsample.ForecastWarning"
)
KEYS, HORIZON = ["shop", "day"], 7


def sales(shops=12, days=140, seed=0):
    """A cut in price doubles the sales. `visits` is known only afterwards."""
    random = np.random.default_rng(seed)
    index = [[f"s{n}" for n in range(shops)], pd.date_range("2024-01-01", periods=days)]
    table = pd.MultiIndex.from_product(index, names=KEYS).to_frame(index=False)
    table["region"] = np.repeat(np.resize(["north", "south"], shops), days)
    table["price"] = np.where(random.random(len(table)) < 0.2, 4.0, 5.0)
    size = np.repeat(random.uniform(20, 200, shops), days)
    mean = size * (1 + 0.5 * (table["day"].dt.day_of_week >= 5)) * (6 - table["price"])
    table["units"] = random.poisson(mean).astype(float)
    return table.assign(visits=3 * table["units"] + random.integers(9, size=len(table)))


def forecaster(**settings):
    usual = {"target": "units", "time": "day", "series": "shop", "horizon": HORIZON}
    return AutoForecaster(**usual | {"trials": 1, "workers": 0} | settings)


@pytest.fixture(scope="module")
def table():
    return sales(days=210)


@pytest.fixture(scope="module")
def origin(table):
    return table["day"].unique()[139]


@pytest.fixture(scope="module")
def planned(table, origin):
    return table[table["day"].between(origin, origin + pd.Timedelta(days=HORIZON), "right")]


@pytest.fixture(scope="module")
def fitted(table, origin):
    settings = {"known": "price", "hypothesis": ["lightgbm", "theta"], "trials": 2}
    return forecaster(**settings).fit(table[table["day"] <= origin].sample(frac=1, random_state=0))


def in_order(frame):
    return frame.sort_values(KEYS, ignore_index=True)


def test_it_forecasts_the_next_horizon_from_the_planned_prices(fitted, planned):
    said, actual = in_order(fitted.predict(future=planned)), in_order(planned)
    assert list(said) == [*KEYS, "prediction", "mean", "lower", "upper"]
    assert said[KEYS].to_numpy().tolist() == actual[KEYS].to_numpy().tolist()
    assert np.abs(said["prediction"] - actual["units"]).sum() < 0.12 * actual["units"].sum()
    assert said.attrs["notes"] == ("Forecast 12 series for 7 periods from the origin 2024-05-19.",)


def test_nothing_after_the_origin_moves_a_forecast_but_the_known_columns(fitted, planned):
    said = fitted.predict(future=planned[[*KEYS, "price"]])
    changed = planned.assign(units=1e6, visits=-5.0, region="west")
    pd.testing.assert_frame_equal(fitted.predict(future=changed), said)
    cheaper, dearer = (fitted.predict(future=planned.assign(price=each)) for each in (4.0, 5.0))
    assert cheaper["mean"].sum() > 1.5 * dearer["mean"].sum()


def test_the_test_periods_move_nothing_that_is_measured_on_them(learn):
    table = sales(shops=60, days=50)
    late = table["day"] > table["day"].max() - pd.Timedelta(days=HORIZON)
    changed = table.assign(
        **{n: table[n].mask(late, table[n] * 9 + 1) for n in ("units", "visits")}
    )
    settings = {"target": "units", "time": "day", "series": "shop", "horizon": HORIZON}
    settings |= {"known": "price", "hypothesis": ["lightgbm", "theta"], "trials": 2}
    first, second = (learn(each, report=False, **settings) for each in (table, changed))
    assert len(first.test.truth) == late.sum()
    assert np.array_equal(first.test.predictions, second.test.predictions)
    assert second.test_loss > 5 * first.test_loss


def test_from_newer_history_the_intervals_cover_and_so_do_those_of_totals(fitted, table, origin):
    inside, totals = {0.8: [], 0.9: []}, []
    for week in range(10):
        ahead = (table["day"] - origin).dt.days - week * HORIZON
        history, future = table[ahead <= 0], in_order(table[ahead.between(1, HORIZON)])
        for coverage, found in inside.items():
            said = in_order(fitted.predict(history, future, coverage=coverage))
            found.append(future["units"].between(said["lower"], said["upper"]).mean())
        sums = fitted.predict(history, future, totals="shop").set_index("shop").sort_index()
        assert np.allclose(sums["mean"], said.groupby("shop")["mean"].sum())
        totals.append(future.groupby("shop")["units"].sum().between(sums["lower"], sums["upper"]))
    for coverage, found in inside.items():
        assert np.mean(found) == pytest.approx(coverage, abs=0.06)
    assert np.mean(totals) > 0.8


def test_totals_are_by_a_constant_column_or_of_all(fitted, planned):
    regions, whole = (fitted.predict(future=planned, totals=by) for by in ("region", "all"))
    assert sorted(regions["region"]) == ["north", "south"]
    assert whole["mean"].item() == pytest.approx(regions["mean"].sum())
    with pytest.raises(InputError, match='"price" is none'):
        fitted.predict(future=planned, totals="price")


def test_a_missing_future_value_names_its_series_and_date(fitted, planned):
    lacking = (planned["shop"] == "s3") & (planned["day"] == "2024-05-22")
    for future in (planned[~lacking], planned.assign(price=planned["price"].mask(lacking))):
        with pytest.raises(InputError, match='"price" for shop s3 on 2024-05-22'):
            fitted.predict(future=future)
    with pytest.raises(InputError, match="future"):
        fitted.predict()


def test_a_new_or_short_series_gets_a_wider_interval(fitted, table, origin, planned):
    history = table[(table["day"] <= origin) & (table["shop"] == "s0")]
    future = planned[planned["shop"] == "s0"]
    short = pd.concat([history, history[-2:].assign(shop="short")])
    futures = pd.concat([future.assign(shop=each) for each in ("s0", "short", "new")])
    said = fitted.predict(short, futures)
    widths = (said["upper"] - said["lower"]).groupby(said["shop"]).mean()
    assert said["prediction"].notna().all()
    assert min(widths["short"], widths["new"]) > widths["s0"]
    alone = fitted.predict(history, future)
    assert np.allclose(alone["prediction"], said["prediction"][said["shop"] == "s0"])


def test_a_plan_does_not_rewrite_the_past(fitted, table, origin, planned):
    past = table[table["day"] <= origin].assign(price=9.0)
    said = fitted.predict(future=pd.concat([past, planned]))
    pd.testing.assert_frame_equal(said, fitted.predict(future=planned))


def test_a_whole_price_calendar_gives_a_late_or_new_series_the_others_origin(fitted, table, origin):
    ahead = (table["day"] - origin).dt.days
    newer = table[(ahead > 0) & (ahead <= np.where(table["shop"] == "s0", 5, 7))]
    calendar = pd.concat([table, table[table["shop"] == "s1"].assign(shop="new")])
    said = fitted.predict(newer[newer["shop"] != "s2"], calendar[[*KEYS, "price"]])
    assert said.groupby("shop")["day"].min().tolist() == [origin + pd.Timedelta(days=8)] * 13


def test_discontinued_series_teach_no_other_its_backtests():
    days, random = pd.date_range("2022-01-01", periods=500), np.random.default_rng(0)
    shocks = random.normal(0, 20, 500)
    parts = [
        pd.DataFrame({"shop": n, "day": days, "units": 200 + shocks + random.normal(size=500)})
        for n in range(70)
    ]
    table = pd.concat(part[: 500 if n < 30 else 300] for n, part in enumerate(parts))
    assert forecaster(hypothesis="lightgbm").fit(table).validation_loss_ > 0.63


def test_a_known_column_that_is_the_target_in_disguise_is_a_leak(fitted):
    found = forecaster(known=["price", "visits"], hypothesis="naive").fit(sales(days=60)).findings_
    assert [each.columns for each in found if each.kind == "leakage"] == [["visits"]]
    assert "leakage" not in [each.kind for each in fitted.findings_]


def test_a_local_class_answers_a_quantile_and_a_new_series_gets_the_widest_interval():
    table = sales(shops=20, days=100)[KEYS]
    table["units"] = np.random.default_rng(0).normal(100, 10, len(table))
    local = forecaster(hypothesis="exponential_smoothing", loss="scaled_quantile:q=0.9").fit(table)
    assert local.predict()["prediction"].mean() == pytest.approx(112.8, abs=2)
    learned = forecaster(hypothesis="linear").fit(table)
    known = learned.predict()
    new = learned.predict(future=known[KEYS][:HORIZON].assign(shop="new"))[-HORIZON:]
    assert (new["upper"] - new["lower"]).min() > (known["upper"] - known["lower"]).max()
    odd = learned.predict(table[-1:].assign(shop="odd", units=1000))
    assert (odd["upper"] > 1000).all()


def test_a_stored_forecaster_answers_as_it_did(fitted, planned, tmp_path):
    fitted.save(tmp_path / "model")
    said = load_model(tmp_path / "model").forecast(future=planned)
    pd.testing.assert_frame_equal(said, fitted.predict(future=planned))


def test_sparse_sales_have_a_median_of_zero_and_means_that_add_up():
    table, random = sales(shops=150, days=60)[KEYS], np.random.default_rng(0)
    rates = np.repeat(random.uniform(0.05, 0.5, 150), 60)
    table["units"] = random.poisson(rates)
    table.loc[table["shop"] == "s0", "units"] = 3
    sold = table[(table["units"] > 0) | (table["day"] == table["day"].min())]
    fitted = forecaster(absent_is_zero=True, hypothesis="lightgbm").fit(sold)
    said = fitted.predict()
    constant, others = said[said["shop"] == "s0"], said[said["shop"] != "s0"]
    assert len(said) == 150 * HORIZON
    assert others["prediction"].median() == 0
    assert others["mean"].mean() == pytest.approx(rates.mean(), rel=0.15)
    assert np.allclose(constant[["prediction", "mean"]], 3, atol=1e-3)
    assert any("read as zero" in note for note in fitted.notes_)
    assert any("left out of mase" in note for note in fitted.notes_)


def test_the_mean_of_skewed_sales_lies_above_their_median():
    table = sales(shops=100, days=60)[KEYS]
    table["units"] = np.random.default_rng(0).lognormal(3, 0.8, len(table))
    said = forecaster(hypothesis="linear").fit(table).predict()
    assert said["prediction"].mean() == pytest.approx(np.exp(3), rel=0.12)
    assert said["mean"].mean() == pytest.approx(np.exp(3 + 0.32), rel=0.12)


def test_a_stock_out_that_costs_five_times_a_surplus_is_met_one_time_in_six():
    def cost(actual, predicted):
        return np.where(actual > predicted, 5, -1) * (actual - predicted)

    table = sales(shops=60, days=77).drop(columns="visits")
    late = table["day"] > table["day"].max() - pd.Timedelta(days=HORIZON)
    fitted = forecaster(loss=cost, known="price", hypothesis="lightgbm").fit(table[~late])
    said = in_order(fitted.predict(future=table[late]))
    assert 0.08 < np.mean(in_order(table[late])["units"] > said["prediction"]) < 0.27
    assert said["mean"].sum() == pytest.approx(table["units"][late].sum(), rel=0.03)


@pytest.mark.parametrize(
    "loss", ["wape", "rmsse", "squared_error", "scaled_quantile:q=0.9", "mase:season=1"]
)
def test_each_loss_beats_the_naive_forecast(learn, loss):
    settings = {"target": "units", "time": "day", "series": "shop", "horizon": HORIZON}
    run = learn(sales(days=70), False, known="price", loss=loss, hypothesis="lightgbm", **settings)
    assert run.test_loss < 0.6 * run.baseline_loss


def test_the_report_draws_the_total_and_three_series(learn):
    settings = {"target": "units", "time": "day", "series": ["region", "shop"], "horizon": HORIZON}
    run = learn(sales(days=70), holidays="US", hypothesis="theta", **settings)
    for title in ("The total", "largest series", "best series", "worst series", "by step ahead"):
        assert title in run.page
    assert run.model.refitted
    assert run.model.forecast()["day"].min() == pd.Timestamp("2024-03-11")


@pytest.mark.parametrize("name", ["seasonal_naive", "exponential_smoothing", "theta"])
def test_a_local_class_continues_a_season_across_a_gap(registry, name):
    from outsample.api import HypothesisClass

    wave = np.resize([10.0, 14, 12, 20], 44)
    histories = np.array([wave[:40], wave[:40] - 13])
    histories[:, [0, 1, 17, 38]] = np.nan
    paths = registry.get(HypothesisClass, name).forecast(histories, 4, 4)
    assert np.allclose(paths, [wave[40:], wave[40:] - 13], atol=0.7)


def test_a_strangers_class_takes_a_few_lines():
    class Drift(LocalForecaster):
        name = "drift"
        bias = "A series goes on as over its last period."

        def forecast(self, histories, season, horizon):
            slope = np.nan_to_num(np.diff(histories[:, -2:]))
            return histories[:, -1:] + slope * np.arange(1, horizon + 1)

    line = pd.DataFrame({"day": range(30), "units": np.arange(30) * 2.0})
    said = forecaster(series=None, horizon=2, hypothesis=Drift()).fit(line).predict()
    assert np.allclose(said["prediction"], [60, 62], atol=0.01)


def test_chronos_is_used_if_named_gives_the_librarys_answer_and_is_stored_whole(tmp_path):
    import torch
    from chronos import BaseChronosPipeline
    from huggingface_hub import snapshot_download

    folder = shutil.copytree(snapshot_download("amazon/chronos-bolt-tiny"), tmp_path / "bolt")
    table = sales(shops=1, days=112)[[*KEYS, "units"]]
    with pytest.raises(InputError, match="as in chronos:model="):
        forecaster(hypothesis="chronos").fit(table)
    forecaster(hypothesis=f"chronos:model={folder}").fit(table).save(tmp_path / "model")
    history = torch.tensor(table["units"].to_numpy())
    theirs = BaseChronosPipeline.from_pretrained(folder).predict_quantiles(history, HORIZON, [0.5])
    shutil.rmtree(folder)
    (member,) = load_model(tmp_path / "model").members
    ours = member.state.forecast(table["units"].to_numpy()[None], 7, HORIZON)
    assert np.allclose(ours, theirs[0][..., 0], rtol=1e-4)
