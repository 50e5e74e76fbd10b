"""Times the load stage against pandas on the same clean file, and one row's parsing.

python benchmarks/loading.py FOLDER --rows 100000 3000000
python benchmarks/loading.py FOLDER --memory 100000 1000000
python benchmarks/loading.py FOLDER --latency
"""

import argparse
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from outsample import Spec
from outsample.model.encoding import Encoding
from outsample.registry import Registry
from outsample.stages.load import assemble, load

PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
)


def table(rows, decimals=6, wholes=2, categories=2):
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.normal(50, 20, rows).round(4) for i in range(decimals)}
    columns |= {f"n{i}": random.integers(1000, size=rows) for i in range(wholes)}
    for i in range(categories):
        levels = pd.array([f"level {level}" for level in range(5 + 45 * (i % 2))], "str")
        columns[f"c{i}"] = levels.take(random.integers(len(levels), size=rows))
    frame = pd.DataFrame(columns)
    return frame.assign(y=(frame["x0"] + random.normal(0, 10, rows) > 50).astype(int))


def files(folder, rows):
    """Written once, and kept for the next time."""
    text, typed = folder / f"{rows}.csv", folder / f"{rows}.parquet"
    if not typed.exists():
        frame = table(rows)
        frame.to_csv(text, index=False)
        frame.to_parquet(typed)
    return {text: pd.read_csv, typed: pd.read_parquet}


def best(work, repeat):
    return min(timeit.repeat(work, number=1, repeat=repeat))


def loading(folder, rows):
    registry, repeat = Registry(), 3 if rows > 1e6 else 9
    for path, read in files(folder, rows).items():
        spec = Spec(data=path, target="y")
        ours = best(lambda spec=spec: load(spec, registry), repeat)
        theirs = best(lambda path=path, read=read: read(path), repeat)
        print(f"{path.name:18} load {ours:.3f} s, pandas {theirs:.3f} s: {ours / theirs:.2f} times")


def memory(folder, rows):
    from outsample import AutoClassifier

    model = folder / "model"
    if not model.exists():
        frame = table(2000)
        AutoClassifier(trials=1, workers=0).fit(frame, frame.pop("y")).save(model)
    for path in files(folder, rows):
        output = folder / f"predictions{path.suffix}"
        command = [
            Path(sys.executable).with_name("outsample"),
            "predict",
            model,
            path,
            "-o",
            output,
        ]
        done = subprocess.run(
            [sys.executable, "-c", PEAK, *command], capture_output=True, check=True
        )
        print(f"{path.name:18} predict peaks at {int(done.stdout)} MB")


def latency():
    frame, registry = table(2000, decimals=10, wholes=4, categories=6), Registry()
    target = frame.pop("y")
    dataset = assemble(frame, target, Spec(), registry)
    schema, row = dataset.problem.schema, frame.iloc[[7]]
    encoding = Encoding.fit(dataset.rows, schema, registry)

    def parse():
        return schema.parse(schema.frame(row))

    works = {"parse": parse, "parse and encode": lambda: encoding.transform(parse(), ["codes"])}
    for name, work in works.items():
        median = np.median(timeit.repeat(work, number=1, repeat=300))
        print(f"{name} one row of 20 columns: {1000 * median:.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the generated files are kept")
    parser.add_argument("--rows", type=int, nargs="*", default=[])
    parser.add_argument("--memory", type=int, nargs="*", default=[], metavar="ROWS")
    parser.add_argument("--latency", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for count in arguments.rows:
        loading(arguments.folder, count)
    for count in arguments.memory:
        memory(arguments.folder, count)
    if arguments.latency:
        latency()
