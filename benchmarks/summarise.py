"""Turns the results of `compare.py` into Markdown tables and a plot of loss against time.

Only results from one kind of CPU and one split are compared, and only systems that have run on
every table.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from compare import HERE, cpu_kind, stored

NAMES = {
    "outsample": "Outsample",
    "autogluon_best": "AutoGluon best",
    "autogluon_medium": "AutoGluon medium",
    "flaml": "FLAML",
    "lightgbm": "LightGBM",
}


def geometric_mean(table):
    return np.exp(np.log(table).mean())


def markdown(table):
    rows = [[table.index.name, *table.columns], ["---"] * (1 + table.shape[1])]
    rows += [[name, *values] for name, values in zip(table.index, table.to_numpy(), strict=True)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def plot(results, ratios, seconds, reference, path):
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for system, runs in results.drop_duplicates("label").groupby("system", sort=False):
        labels = runs.sort_values("budget")["label"]
        axes.plot(seconds[labels], ratios[labels], "o-", label=NAMES.get(system, system))
    axes.axhline(1, color="grey", linewidth=0.5)
    axes.set(xscale="log", xlabel="Median seconds to fit", ylabel=f"Loss, against {reference}")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=HERE / "results.jsonl")
    parser.add_argument("--cpu", default=cpu_kind())
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--plot", type=Path, default=HERE.parent / "docs/images/loss_by_time.png")
    arguments = parser.parse_args()
    results = pd.DataFrame(stored(arguments.results))
    results = results[(results["cpu"] == arguments.cpu) & (results["split"] == arguments.split)]
    results["label"] = [
        NAMES.get(system, system) + (f" {budget} s" if budget else "")
        for system, budget in zip(results["system"], results["budget"], strict=True)
    ]
    counts = results.groupby("label")["table"].transform("size")
    results = results[counts == results["table"].nunique()]
    peers = results[results["system"] == "autogluon_best"]
    reference = peers.loc[peers["budget"].idxmax(), "label"]
    wide = results.pivot(index="table", columns="label")

    def relative(measure):
        values = wide[measure].astype(float)
        return values.div(values[reference], axis=0)

    losses, seconds = relative("loss"), wide["fit_s"].astype(float)
    without_best = losses.apply(lambda ratios: ratios.sort_values().to_numpy()[1:])
    summary = {
        "Loss": geometric_mean(losses).map("{:.3f}".format),
        "Without its best table": geometric_mean(without_best).map("{:.3f}".format),
        "Worst table": losses.max().map("{:.3f}".format),
        "Longest fit": seconds.max().map("{:.1f} s".format),
        "One row's time": geometric_mean(relative("row_ms")).map("{:.3f}".format),
        "Rows a second": geometric_mean(relative("batch_rows_s")).map("{:.1f}".format),
        "Peak memory": geometric_mean(relative("peak_mb")).map("{:.2f}".format),
    }
    print(markdown(pd.DataFrame(summary).rename_axis(f"Against {reference}")), end="\n\n")
    each = wide["loss"].astype(float).map(lambda loss: f"{loss:.{4 if loss < 100 else 0}f}")
    print(markdown(each.rename_axis("Table")))
    plot(results, geometric_mean(losses), seconds.median(), reference, arguments.plot)


if __name__ == "__main__":
    main()
