"""Trains on generated daily sales by the command line, and forecasts through each interface."""

import argparse
import contextlib
import json
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import numpy as np
import pandas as pd
from compare import PeakMemory
from interfaces import command

DAYS, HORIZON = 1826, 28


def write(series):
    """Counts with a week, a year and a drifting level. Many series are mostly zero."""
    random, days = np.random.default_rng(0), pd.date_range("2021-01-01", periods=DAYS)
    week = np.array([0.9, 0.85, 0.9, 1, 1.2, 1.5, 0.7])[days.day_of_week]
    year = 1 + 0.2 * np.sin(2 * np.pi * days.day_of_year.to_numpy() / 365)
    level = random.normal(0, 0.02, (series, DAYS)).cumsum(axis=1)
    units = random.poisson(np.exp(level + random.normal(0.5, 1.2, (series, 1))) * week * year)
    item = pd.Categorical.from_codes(
        np.repeat(np.arange(series), DAYS), [f"item {n}" for n in range(series)]
    )
    table = pd.DataFrame({"item": item, "day": np.tile(days, series), "units": units.ravel()})
    table.to_parquet("sales.parquet", index=False)
    return table[table["day"] == days[-1]].astype({"item": "str"})


def forecast(latest):
    from outsample_flows.prediction.models import open_model  # it turns MLflow's telemetry off

    mlflow, address = import_module("mlflow"), "models:/sales@champion"
    mlflow.set_tracking_uri("sqlite:///.outsample/mlflow.db")
    ways = {
        "in Python": open_model(address).forecast,
        "pyfunc": mlflow.pyfunc.load_model(address).predict,
        "command line": lambda _: command("predict", "sales", "rows.csv", "-o", "y.csv"),
    }
    for rows in (latest[:1], latest):
        rows.to_csv("rows.csv", index=False)
        for name, way in ways.items():
            seconds = timeit.timeit(lambda w=way, r=rows: w(r), number=1)
            print(f"{len(rows):7,} series {name:13} {seconds:6.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=30_000)
    parser.add_argument("--budget", default="120")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        with ProcessPoolExecutor(1) as other:  # whose memory is then given back
            latest = other.submit(write, given.series).result()
        flags = ["--target=units", "--time=day", "--series=item", f"--horizon={HORIZON}", "--json"]
        peak, began = PeakMemory(), time.perf_counter()
        result = json.loads(command("run", "sales.parquet", *flags, "--budget", given.budget))
        peak.stop()
        print(
            f"{time.perf_counter() - began:.0f} s, peak {peak.megabytes:.0f} MB, "
            f"{result['trials']} trials, MASE {result['test_loss']:.4f} against "
            f"{result['baseline_loss']:.4f}, coverage {result['metrics']['coverage']:.3f}",
            flush=True,
        )
        forecast(latest)
