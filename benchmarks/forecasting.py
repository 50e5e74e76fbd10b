"""Forecast the last horizon of each set of series, with Outsample or with a peer.

The folder holds NAME.parquet files of `series`, `time` and `target`, and a manifest.json. The peers
need an older pandas, so run them with the Python of an environment of their own.
"""

import argparse
import json
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

KEYS = ["series", "time"]
QUANTILES = [0.05, 0.1, 0.5, 0.9, 0.95]


def outsample(history, about, seconds, hypothesis=None):
    from outsample import AutoForecaster

    forecaster = AutoForecaster(
        target="target",
        time="time",
        series="series",
        horizon=about["horizon"],
        known=about["known_covariates"],
        budget=seconds,
        hypothesis=hypothesis,
    ).fit(history)

    def predict(newer, future):
        future = future if about["known_covariates"] else None
        tables = [forecaster.predict(newer, future, coverage=each) for each in (0.9, 0.8)]
        wide, narrow = tables
        ends = wide["lower"], narrow["lower"], wide["prediction"], narrow["upper"], wide["upper"]
        return wide[KEYS].assign(**dict(zip(map(str, QUANTILES), ends, strict=True)))

    predict.calls, predict.model = 2, forecaster
    return predict


def with_chronos(history, about, seconds):
    classes = ["chronos:model=amazon/chronos-2", "lightgbm", "network", "exponential_smoothing"]
    return outsample(history, about, seconds, [*classes, "theta"])


def autogluon(history, about, seconds):
    from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

    static = history.groupby("series")[about["static_columns"]].first()

    def frame(table, with_static=True):
        table = table.drop(columns=about["static_columns"], errors="ignore")
        made = TimeSeriesDataFrame(table, id_column="series", timestamp_column="time")
        if with_static and about["static_columns"]:
            made.static_features = static.rename_axis("item_id")
        return made

    predictor = TimeSeriesPredictor(
        target="target",
        prediction_length=about["horizon"],
        freq=about["frequency"],
        known_covariates_names=about["known_covariates"],
        eval_metric="MASE",
        eval_metric_seasonal_period=about["season"],
        quantile_levels=QUANTILES,
        path=tempfile.mkdtemp(),
        verbosity=0,
    )
    pretrained = ["Chronos", "Chronos2", "Toto", "Toto2"]
    predictor.fit(frame(history), time_limit=seconds, excluded_model_types=pretrained)
    predictor.persist()

    def predict(newer, future):
        known = frame(future, False) if about["known_covariates"] else None
        past = frame(history if newer is None else newer)
        return predictor.predict(past, known).to_data_frame().rename_axis(KEYS).reset_index()

    return predict


def chronos(history, about, seconds):
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")

    def predict(newer, future):
        columns = [*KEYS, *about["known_covariates"]]
        past = (history if newer is None else newer)[[*columns, "target"]]
        return pipeline.predict_df(
            past,
            future[columns] if about["known_covariates"] else None,
            id_column="series",
            timestamp_column="time",
            prediction_length=about["horizon"],
            quantile_levels=QUANTILES,
        )

    return predict


def seasonal_naive(history, about, seconds):
    def predict(newer, future):
        past = history if newer is None else newer
        last = past.assign(target=past.groupby("series")["target"].ffill())
        last = last.groupby("series")["target"].agg(list).str[-about["season"] :]
        said = [np.resize(last[each], about["horizon"]) for each in future["series"].unique()]
        return future[KEYS].assign(**dict.fromkeys(map(str, QUANTILES), np.concatenate(said)))

    return predict


SYSTEMS = {
    each.__name__: each for each in (outsample, with_chronos, autogluon, chronos, seasonal_naive)
}


def measured(table, about, system, seconds, origins=40):
    """One series is forecast from many origins, by the one model that was trained before them."""
    horizon, origins = about["horizon"], origins if about["series_count"] == 1 else 1
    back = table.groupby("series").cumcount(ascending=False) // horizon
    history, began = table[back >= origins], time.perf_counter()
    predict = SYSTEMS[system](history, about, seconds)
    trained, parts = time.perf_counter(), []
    for origin in reversed(range(origins)):
        newer, asked = table[back > origin] if origins > 1 else None, table[back == origin]
        said = predict(newer, asked[[*KEYS, *about["known_covariates"]]])
        said = said.astype({"series": "str", "time": table["time"].dtype})
        parts.append(asked.merge(said[[*KEYS, *map(str, QUANTILES)]], "left", KEYS))
        parts[-1]["third"] = parts[-1].groupby("series").cumcount() * 3 // horizon
    forecast = (time.perf_counter() - trained) / origins / getattr(predict, "calls", 1)
    changes = history.groupby("series")["target"].diff(about["season"]).abs()
    rows = pd.concat(parts).dropna(subset="target")
    scale = rows["series"].map(changes.groupby(history["series"]).mean())
    rows, scale = rows[scale > 0], scale[scale > 0]
    misses = {q: (rows["target"] - rows[str(q)]) / scale for q in QUANTILES}
    assert not misses[0.5].isna().any(), "a row has no forecast"

    def mean(values):
        return round(float(values.groupby(rows["series"]).mean().mean()), 4)

    def covered(low, high):
        inside = (misses[low] >= 0) & (misses[high] <= 0)
        return [round(each, 3) for each in inside.groupby(rows["third"]).mean()]

    pinball = sum(2 * np.maximum(q * miss, (q - 1) * miss) for q, miss in misses.items())
    return {
        "mase": mean(misses[0.5].abs()),
        "quantile_loss": mean(pinball / len(QUANTILES)),
        "coverage_80": covered(0.1, 0.9),
        "coverage_90": covered(0.05, 0.95),
        "fit_seconds": round(trained - began, 1),
        "forecast_seconds": round(forecast, 3),
    }, predict


def sets(folder, names):
    for about in json.loads((folder / "manifest.json").read_text()):
        if not names or about["name"] in names:
            table = pd.read_parquet(folder / f"{about['name']}.parquet")
            table = table.astype(dict.fromkeys(table.select_dtypes(bool), float))
            season = about["seasonal_naive_mase_computed_here"]["mase_season"]
            yield table.sort_values(KEYS, ignore_index=True), about | {"season": season}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--system", choices=SYSTEMS, default="outsample")
    parser.add_argument("--budget", type=float, default=10)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--origins", type=int, default=40, help="for a set of one series")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for table, about in sets(given.folder, given.sets):
        found = measured(table, about, given.system, given.budget, given.origins)[0]
        named = {"set": about["name"], "system": given.system, "budget": given.budget}
        print(json.dumps(named | found), flush=True)


if __name__ == "__main__":
    main()
