"""How often clustering finds clusters in one cloud, and the right number in a clear mixture."""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from outsample import Spec, pipeline
from outsample.registry import Registry
from outsample.stages.load import assemble

CLOUDS = {
    "round": lambda random, size: random.normal(size=size),
    "correlated": lambda random, size: random.normal(size=size) @ random.normal(size=[size[1]] * 2),
    "uniform": lambda random, size: random.random(size),
    "skewed": lambda random, size: random.lognormal(0, random.uniform(0.5, 1), size),
}
APART = 8  # the least distance between centres, in the widest cluster's standard deviations


def mixture(random, size):
    """2 to 6 slanted clusters. The largest may have three times the rows of the smallest."""
    count, width = random.integers(2, 7), size[1]
    while True:
        centres = random.uniform(0, 30, (count, width))
        if np.all(
            np.linalg.norm(centres - centres[:, None], axis=2) + APART * np.eye(count) >= APART
        ):
            break
    shares = random.uniform(1, 3, count)
    member = random.choice(count, size[0], p=shares / shares.sum())
    turns = np.linalg.qr(random.normal(size=(count, width, width)))[0]
    slants = random.uniform(0.5, 1, (count, width, 1)) * turns
    return centres[member] + np.einsum(
        "ri,rij->rj", random.normal(size=size), slants[member]
    ), count


def right(kind, seed):
    random = np.random.default_rng(seed)
    size = random.choice([300, 600, 1200]), random.choice([2, 3, 5, 10])
    points, count = mixture(random, size) if kind == "mixture" else (CLOUDS[kind](random, size), 1)
    spec = Spec(task="clustering", trials=20, workers=0, no_report=True)
    dataset = assemble(pd.DataFrame(points).add_prefix("x"), None, spec, Registry())
    measured = pipeline.run(spec, dataset).evaluation
    assert not measured.failures, measured.failures
    doubted = any(finding.kind == "no_clusters" for finding in measured.findings)
    if not (
        good := doubted if count == 1 else measured.metrics["clusters"] == count and not doubted
    ):
        print(
            f"{kind}, seed {seed}, {size[0]} by {size[1]}: "
            f"{measured.metrics['clusters']:.0f} for {count}, {doubted=}"
        )
    return good


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for kind in [*CLOUDS, "mixture"]:
        seeds = arguments.seed + np.arange(arguments.repeats * (2 if kind == "mixture" else 1))
        outcomes = Parallel(-1)(delayed(right)(kind, seed) for seed in seeds)
        print(f"{kind}: right on {sum(outcomes)} of {len(outcomes)}", flush=True)
