"""Times our swarms against pyswarms on the penguin network. Needs `pip install pyswarms`.

Both minimise the same function, with the same number of particles. pyswarms runs with the settings
of its own neural network tutorial. Ours is timed until it first reaches pyswarms' final value.
"""

import contextlib
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from outsample import Spec
from outsample.api import HypothesisClass, Optimizer, Problem, Sample, Stopping
from outsample.model.encoding import Encoding
from outsample.registry import Registry
from outsample.stages.load import assemble

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
PARTICLES, ITERATIONS, SEEDS = 100, 1000, 5
OPTIONS = {"c1": 0.5, "c2": 0.3, "w": 0.9}
RING = {"k": 5, "p": 2}


def penguin_objective(registry, seed):
    birds = pd.read_csv(Path(__file__).parents[1] / "examples/penguins.csv")
    birds = birds.dropna(subset=MEASUREMENTS).reset_index()
    dataset = assemble(birds[MEASUREMENTS], birds["species"], Spec(), registry)
    rows, problem = dataset.rows, dataset.problem
    features = Encoding.fit(rows, problem.schema, registry).transform(rows.inputs, ["scaled"])
    constant = problem.task.baseline(rows.truth, problem.loss)
    train = Sample(features["scaled"], rows.truth)
    problem = Problem(train, None, problem.loss, constant, seed, Stopping())
    return registry.get(HypothesisClass, "network:hidden=10").objective(problem)


def theirs(name, ours, objective, seed):
    """pyswarms' final value and its seconds. It too is given the vectorised objective."""
    from pyswarms.discrete import BinaryPSO
    from pyswarms.single import GlobalBestPSO, LocalBestPSO

    np.random.seed(seed)  # noqa: NPY002 - pyswarms has no other seed
    size = len(objective.start)
    if name == "pso_binary":
        swarm = BinaryPSO(PARTICLES, size * ours.bits, OPTIONS | RING)
    elif name == "pso_local":
        swarm = LocalBestPSO(PARTICLES, size, OPTIONS | RING)
    else:
        swarm = GlobalBestPSO(PARTICLES, size, OPTIONS)
    began = time.perf_counter()
    value, _ = swarm.optimize(
        lambda places: objective.values(ours.parameters(places, objective.start)),
        ITERATIONS,
        verbose=False,
    )
    return value, time.perf_counter() - began


def seconds_to_reach(goal, optimizer, objective):
    best, values = np.inf, objective.values

    def watched(population):
        nonlocal best
        found = values(population)
        best = min(best, found.min())
        return found

    objective.values, objective.expired = watched, lambda: best <= goal
    began = time.perf_counter()
    optimizer.minimize(objective)
    return time.perf_counter() - began if best <= goal else np.inf


def main():
    registry, results = Registry(), []
    for name in ("pso_global", "pso_local", "pso_binary"):
        ours = registry.get(Optimizer, f"{name}:n_particles={PARTICLES},max_iter={ITERATIONS}")
        for seed in range(SEEDS):
            goal, seconds = theirs(name, ours, penguin_objective(registry, seed), seed)
            taken = seconds_to_reach(goal, ours, penguin_objective(registry, seed))
            results.append((name, goal, seconds, taken, taken / seconds))
    table = pd.DataFrame(results, columns=["swarm", "goal", "pyswarms_s", "ours_s", "share"])
    by_swarm = table.groupby("swarm", sort=False)
    print(by_swarm.median().assign(worst_share=by_swarm["share"].max()).round(3))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # it writes a log
        main()
