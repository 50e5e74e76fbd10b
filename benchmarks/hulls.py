"""How often the pointer network gives exactly the hull of fresh uniform points."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from command import trained

from outsample import Spec
from outsample.registry import Registry
from outsample.stages.load import assemble


def instances(sizes, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame({"points": [random.random((size, 2)).tolist() for size in sizes]})


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="for the instances and the run")
arguments, flags = parser.parse_known_args()
arguments.folder.mkdir(parents=True, exist_ok=True)
instances(np.resize(np.arange(5, 51), 30_000), 0).to_parquet(
    data := arguments.folder / "hulls.parquet"
)
_, model = trained(arguments.folder, data, "--task=hull", "--test-size=0.05", *flags)
for size in (5, 10, 50, 100):
    rows = assemble(instances([size] * 2000, size), None, Spec(task="hull"), Registry()).rows
    measures = model.problem.task.metrics(model.predictions(rows.inputs), rows.truth, None)
    print(f"{size} points:", ", ".join(f"{name} {value:.3%}" for name, value in measures.items()))
