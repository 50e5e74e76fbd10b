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
    "outsample_random": "Outsample, random search",
    "outsample_none": "Outsample, starts alone",
    "autogluon_best": "AutoGluon best",
    "autogluon_medium": "AutoGluon medium",
    "flaml": "FLAML",
    "lightgbm": "LightGBM",
}
OUR_REFERENCE = "Outsample 30 s"


def geometric_mean(table):
    return np.exp(np.log(table).mean())


def markdown(table):
    rows = [[table.index.name, *table.columns], ["---"] * (1 + table.shape[1])]
    rows += [[name, *values] for name, values in zip(table.index, table.to_numpy(), strict=True)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def losses_against(losses, reference):
    ratios = losses.div(reference, axis=0)
    without_best = ratios.apply(lambda column: column.sort_values().to_numpy()[1:])
    return {
        "Loss": geometric_mean(ratios).map("{:.3f}".format),
        "Without its best table": geometric_mean(without_best).map("{:.3f}".format),
        "Worst table": ratios.max().map("{:.3f}".format),
    }


def show(columns, title):
    print(markdown(pd.DataFrame(columns).rename_axis(title)), end="\n\n")


def plot(results, ratios, seconds, reference, path):
    figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    results = results[~results["system"].str.startswith("outsample_")]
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
    results = results.sort_values(["system", "budget"])
    labels = results["label"].unique()
    wide = results.pivot(index="table", columns="label").reindex(columns=labels, level="label")

    def relative(measure):
        values = wide[measure].astype(float)
        return values.div(values[reference], axis=0)

    losses, seconds = wide["loss"].astype(float), wide["fit_s"].astype(float)
    costs = {
        "Longest fit": seconds.max().map("{:.1f} s".format),
        "One row's time": geometric_mean(relative("row_ms")).map("{:.3f}".format),
        "Rows a second": geometric_mean(relative("batch_rows_s")).map("{:.1f}".format),
        "Peak memory": geometric_mean(relative("peak_mb")).map("{:.2f}".format),
        "Memory at worst": relative("peak_mb").max().map("{:.2f}".format),
    }
    show(losses_against(losses, losses[reference]) | costs, f"Against {reference}")
    ours = [label for label in labels if label.startswith("Outsample")]
    quick = results.loc[~results["label"].isin(ours) & (results["budget"] <= 60), "label"].unique()
    show(losses_against(losses[ours], losses[quick].min(axis=1)), "Against the best peer in 60 s")
    if OUR_REFERENCE in ours:
        show(losses_against(losses[ours], losses[OUR_REFERENCE]), f"Against {OUR_REFERENCE}")
    show(losses.map(lambda loss: f"{loss:.{4 if loss < 100 else 0}f}"), "Table")
    if not arguments.split:
        plot(results, geometric_mean(relative("loss")), seconds.median(), reference, arguments.plot)


if __name__ == "__main__":
    main()
