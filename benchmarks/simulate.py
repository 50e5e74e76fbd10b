"""Measures the estimates and the findings on generated data, through the real stages.

    python benchmarks/simulate.py results.jsonl [CASE ...] [--repeats 200] [--seconds 150]

Each repeat is stored as it ends, and is not run again. The tables are printed from the file.
"""

import argparse
import json
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import worlds

from outsample import Spec, pipeline
from outsample.api import Truth
from outsample.execution.inline import InlineExecutor
from outsample.registry import Registry
from outsample.stages.load import assemble
from outsample.training.budget import Budget

FRESH_ROWS = 10_000  # on which a model's true risk is measured
LINEAR = "linear:curves=false,interactions=false,alpha=2"
FEW = {"trials": 2, "hypothesis": [LINEAR, "decision_tree:max_depth=5"]}
MANY = {
    "trials": 30,
    "hypothesis": [
        "linear",
        "knn",
        "decision_tree",
        "kernel_ridge",
        "lightgbm:learning_rate=0.2,pairs=0",
    ],
}
TIMED = {"time": "day"}


@dataclass(frozen=True)
class Case:
    world: object
    rows: int
    settings: dict = field(default_factory=dict)
    planted: tuple[str, str] | None = None
    """The kind of finding that is due, and the column that it must name."""
    stationary: bool = True


CASES = {
    "numbers": Case(worlds.numbers, 600),
    "classes": Case(worlds.classes, 600),
    "zero_one": Case(worlds.classes, 600, {"loss": "zero_one"}),
    "auc": Case(worlds.classes, 600, {"loss": "auc"}),
    "groups": Case(worlds.groups, 800, {"group": "patient"}),
    "overlapping": Case(worlds.overlapping, 1500, TIMED | {"label_end": "known"}),
    "steady": Case(worlds.steady, 800, TIMED),
    "categories": Case(worlds.categories, 600, stationary=False),
    "noise": Case(worlds.noise, 400, planted=("no_signal", ""), stationary=False),
    "random_walk": Case(
        worlds.random_walk, 1000, TIMED | {"labeler": "triple_barrier"}, ("no_signal", ""), False
    ),
    "walk_returns": Case(
        worlds.random_walk, 1000, TIMED | {"labeler": "return:horizon=20"}, ("no_signal", ""), False
    ),
    "leak": Case(worlds.leak, 400, {}, ("leakage", "planted"), False),
    "shift": Case(worlds.shift, 800, TIMED, ("drift", "planted"), False),
    "regime": Case(worlds.regime, 800, TIMED, ("regime", "day"), False),
    "entity": Case(worlds.unnamed_groups, 900, {}, ("dependence", "f7"), False),
    "trend": Case(worlds.trend, 600, {}, ("dependence", "day"), False),
    "optimism_numbers": Case(worlds.faint_numbers, 120, MANY),
    "optimism_classes": Case(worlds.faint_classes, 120, MANY),
}


def repeat(name, seed, registry):
    case, random = CASES[name], np.random.default_rng([seed, *name.encode()])
    frame = case.world(random, case.rows)
    spec = Spec.of(FEW | case.settings | {"seed": seed, "no_report": True})
    dataset = assemble(frame.drop(columns="y"), frame["y"], spec, registry)
    # Optimism is measured as the estimators meet it, with no test rows.
    seals = not name.startswith("optimism")
    prepared = pipeline.prepare(spec, registry, examples=dataset, seals=seals)
    run = pipeline.train(prepared, registry, InlineExecutor(), Budget(None))
    fitted, measured, development = run.fitted, run.evaluation, run.split.train
    row = {
        "case": name,
        "seed": seed,
        "raw": fitted.validation_loss,
        "corrected": fitted.corrected_loss,
    }
    if case.stationary:
        model, fresh = fitted.model, case.world(random, FRESH_ROWS)
        schema, task = model.problem.schema, model.problem.task
        truth = Truth(
            values=task.encode(fresh["y"]), weights=np.ones(len(fresh)), **vars(task.cases)
        )
        predictions = model.predictions(schema.parse(schema.frame(fresh)))
        row["risk"] = float(fitted.loss.risk(predictions, truth))
        row["enclosed"] = task.metrics(predictions, truth, fitted.loss).get("coverage")
        # How much easier than usual the validation rows were. Its expectation is zero.
        constant = task.baseline(truth, fitted.loss)
        usual, seen = (
            float(fitted.loss.risk(np.tile(constant, (len(rows), 1)), rows))
            for rows in (truth, development.held_out_truth)
        )
        row["luck"] = usual - seen
    if seals:
        assert not measured.failures, measured.failures
        row["low"], row["high"] = measured.test_interval
        row["kinds"] = sorted({finding.kind for finding in measured.findings})
        if case.planted:
            row["named"] = any(names(finding, *case.planted) for finding in measured.findings)
    return row


def names(finding, kind, column):
    if finding.kind != kind or (column and column not in finding.columns):
        return False
    dates = pd.to_datetime(re.findall(r"\d{4}-\d\d-\d\d", finding.message))
    return kind != "regime" or any(abs(dates - worlds.days(800)[560]).days <= 30)


def summary(rows):
    lines = []
    for name, case in CASES.items():
        if (runs := pd.DataFrame([row for row in rows if row["case"] == name])).empty:
            continue
        line = {"case": name, "repeats": len(runs)}
        if name.startswith("optimism"):
            raw, left = (runs["risk"] - runs[loss] - runs["luck"] for loss in ("raw", "corrected"))
            line["optimism"] = f"{raw.mean():.4f} raw, {left.mean():.4f} ± {left.sem():.4f} left"
        else:
            if case.stationary:
                line["interval"] = f"{runs['risk'].between(runs['low'], runs['high']).mean():.1%}"
            if case.planted:
                line["named"] = f"{runs['named'].mean():.1%}"
            kinds = runs["kinds"].explode().value_counts() / len(runs)
            line["findings"] = ", ".join(f"{kind} {share:.1%}" for kind, share in kinds.items())
        if case.stationary and runs["enclosed"].notna().all():
            line["lower to upper"] = f"{runs['enclosed'].mean():.1%}"
        lines.append(line)
    return pd.DataFrame(lines).fillna("").to_string(index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=np.inf, help="stop after this long")
    options, registry, began = parser.parse_args(), Registry(), time.monotonic()
    with options.results.open("a+") as stored:
        stored.seek(0)
        rows = [json.loads(line) for line in stored]
        done = {(row["case"], row["seed"]) for row in rows}
        for name in options.cases or CASES:
            for seed in range(options.first_seed, options.first_seed + options.repeats):
                if (name, seed) not in done and time.monotonic() - began < options.seconds:
                    rows.append(repeat(name, seed, registry))
                    print(json.dumps(rows[-1]), file=stored, flush=True)
    print(summary(rows))


if __name__ == "__main__":
    main()
