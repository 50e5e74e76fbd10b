"""Times a fit on generated tables of awkward shapes, with the peak memory of all processes."""

import argparse
import time

import numpy as np
import pandas as pd
from compare import PeakMemory

from outsample import AutoClassifier, AutoRegressor

# rows, columns, classes (0 for a number), levels of one more category
SHAPES = {
    "50 rows": (50, 10, 0, 0),
    "5,000 columns": (2000, 5000, 0, 0),
    "100 classes": (20_000, 20, 100, 0),
    "100,000 levels": (400_000, 10, 0, 100_000),
    "3 million rows": (3_000_000, 30, 0, 0),
}
TEST_ROWS = 2000


def generate(rows, columns, classes, levels):
    random, rows = np.random.default_rng(0), rows + TEST_ROWS
    X = pd.DataFrame(random.normal(size=(rows, columns)), copy=False).add_prefix("x")
    y = 2 * X["x0"] + np.sin(2 * X["x1"]) + X["x2"] * X["x3"] + random.normal(0, 0.5, rows)
    if levels:
        level = random.integers(levels, size=rows)
        X["shop"] = pd.Series(level).map("shop {}".format)
        y += random.normal(size=levels)[level]
    return X, pd.qcut(y, classes, labels=False) if classes else y


def measure(name, budget):
    X, y = generate(*SHAPES[name])
    model = (AutoClassifier if SHAPES[name][2] else AutoRegressor)(budget=budget)
    peak = PeakMemory()
    began = time.perf_counter()
    model.fit(X[TEST_ROWS:], y[TEST_ROWS:])
    seconds = time.perf_counter() - began
    peak.stop()
    print(
        f"{name}: budget {budget:g} s, took {seconds:.1f} s, {len(model.leaderboard_)} trials, "
        f"score {model.score(X[:TEST_ROWS], y[:TEST_ROWS]):.3f}, peak {peak.megabytes:.0f} MB "
        f"for a frame of {X.memory_usage(deep=True).sum() / 2**20:.0f} MB"
    )
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--budget", type=float, default=10)
    arguments = parser.parse_args()
    measure(arguments.shape, arguments.budget)
