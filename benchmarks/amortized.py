"""A learned solver's speed and objective gap, beside SciPy and beside solver steps alone."""

import argparse
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from command import trained
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from outsample.api import Loss
from outsample.registry import Registry
from outsample_plugins.amortized.losses import _cosines, _stretch

BATCH, SOLVED = 10_000, 200


def quadratic_program(family, parameters):
    """The objective with its gradient in NumPy, which is SciPy's quickest way; and a best start."""
    stretch = _stretch()

    def both(x):
        image = x @ stretch
        return image @ (image / 2 - parameters), stretch @ (image - parameters)

    return both, np.zeros(family.variables)


def double_well(family, parameters):
    """The best start is the global minimum on a grid, by dynamic programming along the chain."""
    field = _cosines(family.variables)[:, : family.parameters] @ parameters

    def both(x):
        steps, cubes = x[1:] - x[:-1], x * x * x
        slopes = cubes - x - field
        slopes[1:] += family.coupling * steps
        slopes[:-1] -= family.coupling * steps
        return x @ (cubes / 4 - x / 2 - field) + family.coupling / 2 * steps @ steps, slopes

    grid = np.linspace(*family.bounds, 121)
    wells = grid**4 / 4 - grid**2 / 2 - field[:, None] * grid
    links, least, before = family.coupling / 2 * (grid - grid[:, None]) ** 2, wells[0], []
    for well in wells[1:]:
        before.append((least + links).argmin(axis=1))
        least = (least + links).min(axis=1) + well
    path = [least.argmin()]
    for choices in reversed(before):
        path.append(choices[path[-1]])
    return both, grid[path[::-1]]


def references(family, problems):
    """The optima; and SciPy's values and mean seconds, from the middle and by default."""
    optima, values, seconds = [], [], 0.0
    shared = {"jac": True, "method": "L-BFGS-B", "bounds": family.box.T}
    for parameters in problems:
        both, start = globals()[family.name](family, parameters)
        optima.append(minimize(both, start, tol=1e-13, **shared).fun)
        began = time.perf_counter()
        values.append(minimize(both, family.box.mean(axis=0), **shared).fun)
        seconds += time.perf_counter() - began
    return np.array(optima), np.array(values), seconds / len(problems)


def timed(work):
    return min(timeit.repeat(work, number=1, repeat=3)) / BATCH


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("family")
parser.add_argument("folder", type=Path, help="for the problems and the run")
arguments, flags = parser.parse_known_args()
family, random = Registry().get(Loss, arguments.family), np.random.default_rng(0)
arguments.folder.mkdir(parents=True, exist_ok=True)
pd.DataFrame(family.sample(90_000, random)).add_prefix("p").to_parquet(
    data := arguments.folder / "problems.parquet"
)
result, model = trained(
    arguments.folder, data, "--loss", arguments.family, "--test-size=0.05", *flags
)

fresh = pd.DataFrame(family.sample(BATCH, random)).add_prefix("p")
problems = torch.tensor(fresh.to_numpy())
with threadpool_limits(1):
    optima, values, scipy_seconds = references(family, fresh.to_numpy()[:SOLVED])


def gap(values):
    return np.mean((np.asarray(values)[:SOLVED] - optima) / np.abs(optima))


def from_the_middle(steps):
    middle = torch.tensor(family.box.mean(axis=0)).expand(BATCH, -1)
    return family.configured({"steps": steps}).refined(middle, problems)


answers, seconds = model.predict_table(fresh), timed(lambda: model.predict(fresh))
solutions = np.array(answers["prediction"].tolist())
feasible = np.all((family.box[0] <= solutions) & (solutions <= family.box[1]))
print(f"SciPy: {1e3 * scipy_seconds:.2f} ms a problem, gap {gap(values):.3%}")
print(
    f"ours: {1e6 * seconds:.1f} us, {scipy_seconds / seconds:.0f} times as fast, "
    f"gap {gap(answers['objective']):.3%}, {feasible=}"
)
# The steps get all the time that `predict` takes, though they read no table and write no list.
steps = round(seconds / (timed(lambda: from_the_middle(50)) / 50))
alone = gap(family.objective(from_the_middle(steps), problems))
print(f"{steps} steps alone, in the same time: gap {alone:.3%}")
print(f"training is repaid after {result['seconds'] / (scipy_seconds - seconds):,.0f} problems")
