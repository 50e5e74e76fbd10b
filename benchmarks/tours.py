"""Gaps to the optimum on fresh uniform instances and on TSPLIB, for each decoder and guide."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from command import trained

from outsample import Spec
from outsample_plugins.paths import geometry
from outsample_plugins.paths.exact_tours import shortest_tours
from outsample_plugins.paths.tsplib import TSPLIB

DECODERS = [
    {"decoder": "greedy", "guide": "learned"},
    {"decoder": "greedy", "guide": "distance"},
    {"decoder": "beam", "guide": "learned"},
    {"decoder": "beam", "guide": "distance", "beams": 2400},  # it has the network's time too
    {"decoder": "local_search", "guide": "learned"},
    {"decoder": "local_search", "guide": "distance"},
]


def solved(path, sizes, seed):
    if not path.exists():
        random, began = np.random.default_rng(seed), time.perf_counter()
        instances = [random.random((size, 2)) for size in sizes]
        columns = {
            "points": [each.tolist() for each in instances],
            "tour": shortest_tours(instances),
        }
        pd.DataFrame(columns).to_parquet(path)
        print(f"solved {len(instances)} instances in {time.perf_counter() - began:.0f} s")
    return pd.read_parquet(path)


def gaps(model, settings, table, rounded=False):
    """For each instance, and the mean seconds that one took."""
    (member,) = model.members
    model = replace(
        model, members=(replace(member, hypothesis=member.hypothesis.configured(settings)),)
    )
    began = time.perf_counter()
    tours = model.predict(table[["points"]])
    seconds, found = (time.perf_counter() - began) / len(table), []
    for points, ours, best in zip(table["points"], tours, table["tour"], strict=True):
        assert sorted(ours) == list(range(len(points)))
        apart = geometry.distances(np.stack(points))
        apart = np.floor(apart + 0.5) if rounded else apart
        found.append(apart[ours, np.roll(ours, 1)].sum() / apart[best, np.roll(best, 1)].sum() - 1)
    return np.array(found), seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the instances and the run")
    parser.add_argument("--instances", type=int, default=4000)
    parser.add_argument("--fresh", type=int, default=200)
    parser.add_argument("--tsplib")
    arguments, flags = parser.parse_known_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    solved(
        data := arguments.folder / "tours.parquet",
        np.resize([20, 35, 50, 50], arguments.instances),
        0,
    )
    _, model = trained(
        arguments.folder, data, "--task=tour", "--target=tour", "--test-size=0.03", *flags
    )
    for size in (20, 50):
        fresh = solved(arguments.folder / f"fresh{size}.parquet", [size] * arguments.fresh, size)
        for settings in DECODERS:
            found, seconds = gaps(model, settings, fresh)
            print(
                f"{size} cities, {settings}: {found.mean():.4%} in {1000 * seconds:.1f} ms",
                flush=True,
            )
    if arguments.tsplib:
        library = TSPLIB().read(arguments.tsplib, Spec())
        print(*library["name"])
        for settings in DECODERS:
            found, seconds = gaps(model, settings, library, rounded=True)
            print(
                settings,
                *(f"{gap:.2%}" for gap in found),
                f"mean {found.mean():.2%}, {seconds:.2f} s",
            )
