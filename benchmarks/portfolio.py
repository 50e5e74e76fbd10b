"""Record what starting points predict and cost on many tables, and rank them from that record.

    python benchmarks/portfolio.py record RECORD TABLES... [--also CANDIDATES.txt]
    python benchmarks/portfolio.py rank RECORD

`record` fits each start of every installed class once on each table, and resumes where it stopped.
A line of CANDIDATES.txt adds one: `lightgbm:num_leaves=8`, then perhaps a training loss or `-`, and
an optimizer. `rank` trains nothing. It prints an order, and the `worth` that gives that order.
"""

import argparse
import json
import pickle
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from outsample import pipeline
from outsample.api import Scorer, Start, draw
from outsample.data.dataset import Fold
from outsample.execution import JobError
from outsample.execution.inline import InlineExecutor
from outsample.model.encoding import Encoding
from outsample.registry import Registry, parse_part
from outsample.spec import Spec
from outsample.stages.load import assemble
from outsample.stages.search.starts import OVERHEAD, realised
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialConfig

TRAINED, MOST_TRAINED, MOST_HELD_OUT = 0.55, 25_000, 10_000
LONGEST = 3.0  # seconds for one fit
SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)


def runner_for(folder, table):
    """One fold, which holds out many rows, so that small gains can be told from luck."""
    frame = pd.read_parquet(folder / f"{table['name']}.parquet")
    frame = frame.sample(min(len(frame), MOST_TRAINED + MOST_HELD_OUT), random_state=0)
    task = "regression" if table["task"] == "regression" else "classification"
    spec, registry = Spec(task=task), Registry()
    target = frame.pop(table["target"]).reset_index(drop=True)
    examples = assemble(frame.reset_index(drop=True), target, spec, registry)
    prepared = pipeline.prepare(spec, registry, examples=examples, seals=False)
    rows = np.arange(len(prepared.split.train.rows))
    held_out = draw(rows, min(MOST_HELD_OUT, round((1 - TRAINED) * len(rows))))
    train = draw(np.delete(rows, held_out), MOST_TRAINED)
    development = replace(prepared.split.train, folds=(Fold(train, held_out),))
    encoding = Encoding.fit(development.rows.take(train), development.problem.schema, registry)
    return FoldRunner(development, encoding, InlineExecutor(), None), prepared.parts.triples


def candidates(triples, shape, lines):
    classes = {triple.hypothesis.name: triple.hypothesis for triple in triples}
    starts = {
        f"{name}[{number}]": (name, start)
        for name, hypothesis in classes.items()
        for number, start in enumerate(hypothesis.starts(shape))
    }
    for line in lines:
        written, loss, *optimizers = [*line.split(), "-"][: max(2, len(line.split()))]
        name, parameters = parse_part(written)
        starts[line] = name, Start(parameters, 1, optimizers, None if loss == "-" else loss)
    for key, (name, start) in starts.items():
        if found := realised(start, [each for each in triples if each.hypothesis.name == name]):
            yield key, found.triple


def record_table(path, folder, table, lines, only):
    runner, triples = runner_for(folder, table)
    development = runner.development
    scorer = Scorer(development.problem.loss, development.held_out_truth)
    record = pickle.loads(path.read_bytes()) if path.exists() else {"fits": {}}
    record |= {"scorer": scorer, "shape": development.shape}
    for key, triple in candidates(triples, development.shape, lines):
        guess = triple.hypothesis.least_seconds(triple.shape(development.shape))
        if key in record["fits"] or guess > 2 * LONGEST or not key.startswith(tuple(only)):
            continue
        began = time.process_time()
        try:
            fit = runner.submit(TrialConfig(0, triple, len(record["fits"])), 0, LONGEST).result()
        except JobError as error:
            print(table["name"], key, error)
            continue
        seconds = min(fit.seconds, time.process_time() - began)
        record["fits"][key] = fit.held_out.astype(np.float32), seconds, guess
    path.write_bytes(pickle.dumps(record))


def joined(blend, new, scorer):
    """The loss and predictions of the best mixture of the two."""
    mixtures = [new] if blend is None else [blend, *(blend + s * (new - blend) for s in SHARES)]
    return min(((scorer(each), each) for each in mixtures), key=lambda pair: pair[0])


def ranked(records, first, count):
    """Greedily, by the mean fall in log loss for the mean cost, in units of the `first`."""
    keys = sorted({key for record in records for key in record["fits"]} - {first})
    cost = {
        key: np.mean(
            [
                (OVERHEAD + r["fits"][key][1]) / (OVERHEAD + r["fits"][first][1])
                for r in records
                if key in r["fits"]
            ]
        )
        for key in keys
    }
    blends = [joined(None, r["fits"][first][0], r["scorer"]) for r in records]

    def with_another(key):
        return [
            joined(blend[1], r["fits"][key][0], r["scorer"]) if key in r["fits"] else blend
            for r, blend in zip(records, blends, strict=True)
        ]

    def gain(key):
        pairs = zip(records, blends, with_another(key), strict=True)
        return np.mean([np.log(old[0] / new[0]) for r, old, new in pairs if key in r["fits"]])

    # A gain seldom grows, so only the one that leads on its last known gain is measured again.
    gains = {key: gain(key) for key in keys}
    for _ in range(min(count, len(keys))):
        fresh = set()
        while (best := max(gains, key=lambda key: gains[key] / cost[key])) not in fresh:
            gains[best] = gain(best)
            fresh.add(best)
        blends = with_another(best)
        yield best, gains.pop(best), cost[best]


def replayed(record, order, seconds):
    """The loss after taking the starts in order, for so long."""
    blend = None, None
    for key in filter(record["fits"].__contains__, order):
        predictions, cost, _ = record["fits"][key]
        if blend[0] is None or cost <= seconds:
            blend, seconds = joined(blend[1], predictions, record["scorer"]), seconds - cost
    return blend[0]


def rank(arguments):
    paths = sorted(arguments.record.glob("*.pickle"))
    paths = [path for path in paths if not arguments.only or path.stem in arguments.only]
    records, first = [pickle.loads(path.read_bytes()) for path in paths], arguments.first
    records = [record for record in records if first in record["fits"]]
    print(" worth   cost  start")
    for key, gain, cost in ranked(records, first, arguments.count):
        print(f"{1000 * gain:6.1f} {cost:6.2f}  {key}")
    if arguments.leave_out:
        ratios = []
        for record in records:
            others = [other for other in records if other is not record]
            order = [first, *(key for key, *_ in ranked(others, first, arguments.count))]
            alone, cost = replayed(record, [first], 0), record["fits"][first][1]
            ratios.append([replayed(record, order, times * cost) / alone for times in (3, 10, 30)])
        means = np.exp(np.mean(np.log(ratios), axis=0)).round(3)
        print(
            f"On a table left out, in 3, 10 and 30 times the first's seconds: {means} of its loss"
        )


def record(arguments):
    lines = arguments.also.read_text().splitlines() if arguments.also else []
    arguments.record.mkdir(exist_ok=True)
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(
                record_table,
                arguments.record / f"{table['name']}.pickle",
                folder,
                table,
                list(filter(None, lines)),
                arguments.classes,
            )
            for folder in arguments.tables
            for table in json.loads((folder / "manifest.json").read_text())
            if not arguments.only or table["name"] in arguments.only
        ]
        for job in jobs:
            job.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "rank"])
    parser.add_argument("record", type=Path)
    parser.add_argument("tables", type=Path, nargs="*")
    parser.add_argument("--also", type=Path)
    parser.add_argument("--classes", nargs="+", default=[""], help="record only these")
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--first", default="lightgbm[0]")
    parser.add_argument("--count", type=int, default=16)
    parser.add_argument("--leave-out", action="store_true", help="judge each table by the others")
    arguments = parser.parse_args()
    {"record": record, "rank": rank}[arguments.action](arguments)


if __name__ == "__main__":
    main()
