"""Turns the results of `compare.py` into Markdown tables and a plot of loss against time.

Each folder of tables is summarised apart, and a system is listed only if it has run on all of them.
A peer that has no result from this kind of CPU is taken from another.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from compare import HERE, cpu_kind, stored

NAMES = {
    "outsample": "Outsample",
    "outsample_random": "Outsample, random search",
    "outsample_none": "Outsample, starts alone",
    "autogluon_best": "AutoGluon best",
    "autogluon_medium": "AutoGluon medium",
    "flaml": "FLAML",
    "lightgbm": "LightGBM",
}
AUTOGLUON = "AutoGluon best 240 s"


def geometric_mean(table):
    return np.exp(np.log(table).mean())


def show(columns, title):
    table = pd.DataFrame(columns)
    rows = [[title, *table.columns], ["---"] * (1 + table.shape[1])]
    rows += [[name, *values] for name, values in zip(table.index, table.to_numpy(), strict=True)]
    print("\n".join(f"| {' | '.join(map(str, row))} |" for row in rows), end="\n\n")


def summary(ratios):
    without_best = ratios.apply(lambda column: column.sort_values().to_numpy()[1:])
    worst = {label: f"{each.max():.3f} ({each.idxmax()})" for label, each in ratios.items()}
    return {
        "Loss": geometric_mean(ratios).map("{:.3f}".format),
        "Without its best table": geometric_mean(without_best).map("{:.3f}".format),
        "Worst table": pd.Series(worst),
    }


def with_early_ends(results):
    """A LightGBM that stopped by itself would give the same result in any longer time."""
    plain = results[results["system"] == "lightgbm"]
    ended = plain[plain["fit_s"] < plain["budget"]]
    budgets = results.loc[results["system"] == "outsample", "budget"].unique()
    longer = [ended[ended["fit_s"] < budget].assign(budget=budget) for budget in budgets]
    return pd.concat([results, *longer]).drop_duplicates(["system", "budget", "table"])


def by_label(results, tables):
    """(tables, measures and labels)."""
    results = results[results["table"].isin(tables)].sort_values(["system", "budget"])
    labels = results["system"].map(NAMES) + " " + results["budget"].astype(str) + " s"
    results = results.assign(label=labels)
    whole = results[results.groupby("label")["table"].transform("size") == len(tables)]
    wide = whole.pivot(index="table", columns="label")
    return wide.reindex(columns=whole["label"].unique(), level="label")


def report(wide):
    losses, seconds = wide["loss"].astype(float), wide["fit_s"].astype(float)
    ours = [label for label in losses if label.startswith("Outsample")]
    if AUTOGLUON in losses:

        def relative(measure):
            return wide[measure].astype(float).div(wide[measure][AUTOGLUON].astype(float), axis=0)

        speed, memory = relative("batch_rows_s"), relative("peak_mb")
        costs = {
            "Rows a second": geometric_mean(speed).map("{:.1f}".format),
            "At worst": speed.min().map("{:.1f}".format),
            "One row's time": geometric_mean(relative("row_ms")).map("{:.3f}".format),
            "Peak memory at worst": memory.max().map("{:.2f}".format),
        }
        show(summary(relative("loss")) | costs, f"Against {AUTOGLUON}")
    plain = {label: f"LightGBM {label.split()[-2]} s" for label in ours}
    ratios = pd.DataFrame({a: losses[a] / losses[b] for a, b in plain.items() if b in losses})
    times = {
        "Tables above 1.005": (ratios > 1.005).sum(),
        "Median fit": seconds[list(ratios)].median().map("{:.1f} s".format),
        "Longest fit": seconds[list(ratios)].max().map("{:.1f} s".format),
    }
    show(summary(ratios) | times, "Against LightGBM in the same time")
    last = [label for label in losses if label.startswith("LightGBM")][-1:]
    if AUTOGLUON in losses:
        better = losses[[AUTOGLUON, *last]].min(axis=1)
        show(summary(losses[ours].div(better, axis=0)), "Against the better of the two")
    shown = losses[[*filter(losses.__contains__, [AUTOGLUON]), *last, *ours]]
    show(shown.map(lambda loss: f"{loss:.{4 if loss < 100 else 0}f}"), "Table")
    if "covered" in wide and len(covered := wide["covered"][ours].astype(float).stack().dropna()):
        low, mean, high = covered.min(), covered.mean(), covered.max()
        print(f"The 90% intervals covered {mean:.1%} of the test rows ({low:.1%} to {high:.1%}).\n")


def draw(wide, title, axes):
    losses = wide["loss"].astype(float)
    reference = AUTOGLUON if AUTOGLUON in losses else [n for n in losses if "LightGBM" in n][-1]
    points = pd.DataFrame(
        {
            "system": wide["system"].iloc[0],
            "seconds": wide["budget"].iloc[0].astype(float),
            "loss": geometric_mean(losses.div(losses[reference], axis=0)),
        }
    )
    for color, (system, name) in enumerate(NAMES.items()):
        if len(runs := points[points["system"] == system]):
            axes.plot(runs["seconds"], runs["loss"], "o-", label=name, color=f"C{color}")
    axes.axhline(1, color="grey", linewidth=0.5)
    axes.set(xscale="log", xlabel="Budget in seconds", ylabel=f"Loss, against {reference}")
    axes.set(title=title, xticks=[1, 3, 10, 30, 60, 240])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--results", type=Path, default=HERE / "results.jsonl")
    parser.add_argument("--cpu", default=cpu_kind())
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--plot", type=Path, default=HERE.parent / "docs/images/loss_by_time.png")
    arguments = parser.parse_args()
    results = pd.DataFrame(stored(arguments.results))
    here = results["cpu"] == arguments.cpu
    peers = ~results["system"].str.startswith("outsample")
    results = pd.concat([results[here], results[peers & ~here]])
    results = with_early_ends(results[results["split"] == arguments.split])
    count = len(arguments.tables)
    figure, panels = plt.subplots(1, count, figsize=(5.5 * count, 4.2), layout="constrained")
    for folder, axes in zip(arguments.tables, np.atleast_1d(panels), strict=True):
        names = [table["name"] for table in json.loads((folder / "manifest.json").read_text())]
        print(f"## {folder.name}\n")
        report(wide := by_label(results, names))
        draw(wide, f"{folder.name} ({len(names)})", axes)
    if not arguments.split:
        figure.savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()
