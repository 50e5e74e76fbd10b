"""Trains on a sample of a Parquet file that is beyond memory, with the peak of all processes.

python benchmarks/sampling.py write long.parquet
python benchmarks/sampling.py train long.parquet --gigabytes 4
"""

import argparse
import resource
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from compare import PeakMemory

from outsample import Spec, pipeline
from outsample.execution import executor_for
from outsample.registry import Registry
from outsample.training.budget import Budget

BATCH = 1_000_000
TOWNS = pa.array([f"town {number}" for number in range(20)])


def generate(seed):
    """A batch with a rare class, and each row's true probability of it."""
    random = np.random.default_rng(seed)
    x, town = random.standard_normal((3, BATCH), np.float32), random.integers(20, size=BATCH)
    chances = 1 / (1 + np.exp(9 - 1.5 * x[0] - np.sin(2 * x[1]) - (town < 5)))
    columns = {"x0": x[0], "x1": x[1], "x2": x[2], "town": TOWNS.take(town)}
    return pa.table({**columns, "fraud": random.random(BATCH) < chances}), chances


def write(path, millions):
    with pq.ParquetWriter(path, generate(0)[0].schema, use_dictionary=["town"]) as file:
        for seed in range(1, millions + 1):
            file.write_table(generate(seed)[0])


def train(path, gigabytes, budget):
    """The cap is on each process, so the peak says whether they kept to it together."""
    resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 2**30),) * 2)
    peak = PeakMemory()
    spec, registry = Spec(data=path, target="fraud", budget=budget, no_report=True), Registry()
    began = time.perf_counter()
    prepared = pipeline.prepare(spec, registry)
    print(*prepared.dataset.notes, sep="\n")
    print(f"load and split: {time.perf_counter() - began:.0f} s, peak {peak.megabytes:.0f} MB")
    with executor_for(spec, registry) as executor:
        run = pipeline.train(prepared, registry, executor, Budget(budget))
    peak.stop()
    print(f"in all: {time.perf_counter() - began:.0f} s, peak {peak.megabytes:.0f} MB")

    table, chances = generate(0)
    inputs = run.model.problem.schema.parse(table.to_pandas())
    stated = run.model.predictions(inputs)[:, 1].astype(np.float64)
    risk = -np.mean(chances * np.log(stated) + (1 - chances) * np.log1p(-stated))
    low, high = run.evaluation.test_interval
    print(
        f"on new rows: mean probability {stated.mean():.6f} for a true {chances.mean():.6f}; "
        f"log loss {risk:.6f} for a stated {low:.6f} to {high:.6f}"
    )
    print("findings:", [finding.kind for finding in run.evaluation.findings])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["write", "train"])
    parser.add_argument("path")
    parser.add_argument("--millions", type=int, default=100, help="of rows")
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--budget", type=float, default=20)
    arguments = parser.parse_args()
    if arguments.step == "write":
        write(arguments.path, arguments.millions)
    else:
        train(arguments.path, arguments.gigabytes, arguments.budget)
