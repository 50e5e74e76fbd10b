"""How much the validation loss is flattered by having chosen the ensemble.

Each draw resamples the held-out units, has the ensembler choose again on those drawn, and judges
its choice on the rest. No model is trained again.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from outsample.api import Array, Ensembler, Loss, Scorer, Task, draw, weighted_mean

DRAWS = 24
FEWEST_DRAWS = 3
CELLS = 2_000_000  # of predictions scored in one draw; larger tables are sampled
FEWEST_ROWS = 400
MOST_TRIALS = 150


def optimism(
    each: Sequence[Array],
    chosen: Array,
    units: Array,
    task: Task,
    scorer: Scorer,
    ensembler: Ensembler,
    expired: Callable[[], bool] = lambda: False,
) -> float:
    """From the out-of-fold predictions of `each` complete trial, and of the ensemble `chosen`."""
    each, loss = each[:: math.ceil(len(each) / MOST_TRIALS)], scorer.loss
    affordable = CELLS // (ensembler.evaluations(len(each)) * each[0].shape[1])
    rows = draw(np.arange(len(units)), max(FEWEST_ROWS, affordable))
    stack, truth = np.stack([p[rows] for p in each]), scorer.truth.take(rows)
    distinct, unit = np.unique(units[rows], return_inverse=True)

    def chosen_on(inside: Array) -> tuple[Array, Loss]:
        known = truth.take(inside)
        weights = ensembler.weights(list(stack[:, inside]), Scorer(loss, known))
        mean = weighted_mean(list(stack), weights)
        mean = task.adjust(mean, task.calibrate(mean[inside], known, loss))
        return mean, loss.tuned(mean[inside], known)

    def risk(choice: tuple[Array, Loss], outside: Array) -> float:
        return float(choice[1].risk(choice[0][outside], truth.take(outside)))

    # On a sample, the ensemble to compare with is one that was chosen on that sample.
    every, random = np.arange(len(rows)), np.random.default_rng(0)
    shipped = chosen[rows], loss.tuned(chosen[rows], truth)
    original = shipped if len(rows) == len(units) else chosen_on(every)
    excess, weights = [], []
    for number in range(DRAWS if loss.per_row else DRAWS // 3):
        if number >= FEWEST_DRAWS and expired():
            break
        drawn = np.bincount(random.integers(len(distinct), size=len(distinct)), None, len(distinct))
        outside = np.flatnonzero(drawn[unit] == 0)
        try:
            again = chosen_on(np.repeat(np.arange(len(rows)), drawn[unit]))
            # The original's loss on the same rows cancels the luck of which rows were left out.
            more = risk(again, outside) - risk(original, outside) if len(outside) else math.nan
        except Exception:
            continue  # a user's loss may refuse a resample, such as one that lacks a class
        if math.isfinite(more):
            excess.append(more)
            weights.append(truth.weights[outside].sum())
    # Optimism falls with the number of rows at least as fast as their square root.
    sampled = math.sqrt(len(rows) / len(units))
    return max(0.0, float(np.average(excess, weights=weights))) * sampled if excess else 0.0
