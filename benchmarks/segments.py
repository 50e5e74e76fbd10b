"""How often a planted segment is found, and one is made up; and groups beside Fairlearn's."""

import argparse
import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd

from outsample import AutoClassifier, AutoRegressor, Spec
from outsample.assessment import assessed
from outsample.registry import Registry

ROWS, NEW_ROWS = 2000, 30_000


def table(seed, planted, classes, rows):
    """Its shape, its noise and how often it rains differ with the seed."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 6)), columns=list("abcdef"))
    rain = random.uniform(0.15, 0.35)
    X["weather"] = random.choice(["rain", "sun", "fog"], rows, p=[rain, 0.8 - rain, 0.2])
    X["shop"] = random.choice(list("pqrstuvw"), rows)
    signal = X[list("abcd")] @ random.normal(size=4) + random.normal() * (X["shop"] == "p")
    signal += seed % 2 * (np.sin(2 * X["a"]) + 0.5 * X["b"] * X["c"]) + 0.5 * (
        X["weather"] == "sun"
    )
    spread = random.uniform(0.3, 0.8) * signal.std()
    y = signal + random.normal(0, spread, rows) * np.where(planted & (X["weather"] == "rain"), 2, 1)
    return X, y > np.quantile(y, random.uniform(0.3, 0.7)) if classes else y


def excess(model, X, y, column, group):
    """On new rows, the squared error in a segment, as a multiple of that of the other rows."""
    if X[column].dtype == float:
        edges = [float(each) for each in re.findall(r"-?[\d.]+", group)]
        edges = [-np.inf, *edges] if group.startswith("under") else [*edges, np.inf]
        inside = X[column].between(*edges[:2])
    else:
        inside = X[column] == group
    misses = (model.predict_proba(X)[:, 1] if y.dtype == bool else model.predict(X)) - y
    return (misses[inside] ** 2).mean() / (misses[~inside] ** 2).mean()


def against_fairlearn(path):
    from fairlearn import metrics

    X, y = table(0, True, True, rows=4000)
    model = AutoClassifier(trials=1, workers=0).fit(X[:2000], y[:2000]).model_
    X[2000:].assign(y=y, weight=(weights := np.linspace(1, 3, 2000))).to_parquet(path)
    spec = Spec(data=path, target="y", by=("shop",), weight="weight", no_report=True)
    ours = {
        s.group: s.metrics
        for s in assessed(model, spec, Registry()).measured.segments
        if not s.worst
    }
    names = "selection_rate", "false_positive_rate", "false_negative_rate"
    theirs = metrics.MetricFrame(
        metrics={name: getattr(metrics, name) for name in names},
        y_true=y[2000:].astype(int),
        y_pred=model.predict(X[2000:]).astype(int),
        sensitive_features=X["shop"][2000:],
        sample_params={name: {"sample_weight": weights} for name in names},
    ).by_group
    return (pd.DataFrame(ours).T[list(names)] - theirs).abs().to_numpy().max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument(
        "--fairlearn", metavar="FILE", help="a Parquet file to write; needs Fairlearn"
    )
    given, counts = parser.parse_args(), Counter()
    warnings.simplefilter("ignore")
    if given.fairlearn:
        print("Largest difference from Fairlearn:", against_fairlearn(given.fairlearn))
    for estimator in (AutoRegressor, AutoClassifier):
        for planted in (True, False):
            for seed in range(given.tables):
                X, y = table(seed, planted, estimator is AutoClassifier, rows=ROWS + NEW_ROWS)
                model = estimator(trials=2, workers=0, hypothesis=["lightgbm", "linear"])
                model.fit(X[:ROWS], y[:ROWS])
                named = [(each.column, each.group) for each in model.segments_]
                hit = ("weather", "rain") in named if planted else bool(named)
                counts[estimator.__name__, "found" if planted else "named"] += hit
                for each in () if planted else named:
                    ratio = excess(model, X[ROWS:], y[ROWS:], *each)
                    print(f"Table {seed}: {each} has {ratio:.2f} times the error on new rows")
            print(*list(counts.items())[-1], "of", given.tables, flush=True)


if __name__ == "__main__":
    main()
