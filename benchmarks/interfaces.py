"""Trains and predicts on one table through each interface, to show what each adds to the time.

python benchmarks/interfaces.py TABLE.parquet TARGET --budget 30

The target must be a number. A third of the rows are held out, as in `compare.py`. One trial is run
first, so that the home is in use and has a champion. With PREFECT_API_URL, no server is started.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
import timeit
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from outsample import AutoRegressor

WAYS = ("estimator", "command", "flow", "predict")


def command(*arguments):
    program = Path(sys.executable).with_name("outsample")
    return subprocess.run([program, *arguments], check=True, capture_output=True).stdout


def train(known, test, target, budget, chosen):
    """Prints a line for each way to train."""
    spec = {"data": "train.parquet", "test": "test.parquet", "target": target, "budget": budget}

    def by_estimator():
        model = AutoRegressor(budget=budget).fit(known.drop(columns=target), known[target])
        loss = root_mean_squared_error(test[target], model.predict(test))
        return {"trials": len(model.leaderboard_), "metrics": {"rmse": loss}}

    def by_command():
        flags = [f"--{key}={value}" for key, value in spec.items() if key != "data"]
        return json.loads(command("run", spec["data"], *flags, "--json"))

    def by_flow():
        from outsample_flows import train as flow

        return flow(spec).model_dump()

    command("run", spec["data"], f"--target={target}", "--trials=1", "--no-report")
    ways = {"estimator": by_estimator, "command": by_command, "flow": by_flow}
    for name in filter(ways.get, chosen):
        began = time.perf_counter()
        result = ways[name]()
        print(
            f"{name:9} {time.perf_counter() - began:5.1f} s, {result['trials']:3} trials, "
            f"RMSE {result['metrics']['rmse']:.5g}"
        )


def predict(rows):
    from outsample_flows.prediction.models import open_model  # it turns MLflow's telemetry off

    mlflow, address = import_module("mlflow"), "models:/train@champion"
    mlflow.set_tracking_uri("sqlite:///.outsample/mlflow.db")
    pyfunc = mlflow.pyfunc.load_model(address)
    model = open_model(address)
    ways = {
        "in Python": (model.predict, 9),
        "pyfunc": (pyfunc.predict, 9),
        "command line": (lambda _: command("predict", "train", "rows.csv", "-o", "y.csv"), 3),
    }
    for batch in (rows[:1], rows):
        batch.to_csv("rows.csv", index=False)
        for name, (way, repeats) in ways.items():
            seconds = timeit.repeat(lambda w=way, b=batch: w(b), number=1, repeat=repeats)
            print(f"{len(batch):7,} rows {name:13} {1000 * np.median(seconds):7.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("target")
    parser.add_argument("--budget", type=float, default=30)
    parser.add_argument("--only", nargs="+", choices=WAYS, default=WAYS)
    given = parser.parse_args()
    known, test = train_test_split(pd.read_parquet(given.table), test_size=1 / 3, random_state=0)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        known.to_parquet("train.parquet", index=False)
        test.to_parquet("test.parquet", index=False)
        train(known, test, given.target, given.budget, given.only)
        if "predict" in given.only:
            predict(test.drop(columns=given.target))
