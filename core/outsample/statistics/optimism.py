"""How much the validation loss is flattered by having chosen the blend.

Each draw resamples the held-out units, chooses a blend again on those drawn, and judges it on the
rest. No model is trained again.
"""

import math
import time
from collections.abc import Sequence

import numpy as np

from outsample.api import Array, Loss, Truth
from outsample.data.dataset import TrainingSet, draw
from outsample.statistics.intervals import units_of
from outsample.training.blending import greedy

DRAWS = 24
FEWEST_DRAWS = 4
STEPS = 10
SHORTLIST = 10  # after two steps over every trial, only those that helped most go on
CELLS = 1_000_000  # of predictions scored in one draw; larger tables are sampled
FEWEST_ROWS = 400
MOST_TRIALS = 150
BUDGET_SHARE = 0.015
LONGEST = 0.3


def seconds_allowed(budget: float) -> float:
    return min(LONGEST, BUDGET_SHARE * budget)


def optimism(
    each: Sequence[Array], chosen: Array, development: TrainingSet, budget: float | None
) -> float:
    """From the out-of-fold predictions of `each` complete trial, and of the blend `chosen`."""
    deadline = math.inf if budget is None else time.monotonic() + seconds_allowed(budget)
    task, loss = development.problem.task, development.problem.loss
    everyone = units_of(development.rows)[development.held_out]
    each = each[:: math.ceil(len(each) / MOST_TRIALS)]
    steps = 1 if not task.blendable or len(each) == 1 else STEPS if loss.per_row else 3
    scored = 2 * len(each) + steps * SHORTLIST
    rows = draw(np.arange(len(everyone)), max(FEWEST_ROWS, CELLS // (scored * each[0].shape[1])))
    stack, truth = np.stack([p[rows] for p in each]), development.held_out_truth.take(rows)
    distinct, unit = np.unique(everyone[rows], return_inverse=True)

    def chosen_on(inside: Array) -> tuple[Array, Loss]:
        known = truth.take(inside)
        blend = np.tensordot(_shares(stack[:, inside], known, loss, steps), stack, 1)
        blend = task.adjust(blend, task.calibrate(blend[inside], known, loss))
        return blend, loss.tuned(blend[inside], known)

    def risk(choice: tuple[Array, Loss], outside: Array) -> float:
        return float(choice[1].risk(choice[0][outside], truth.take(outside)))

    # On a sample, the blend to compare with is one that was chosen on that sample.
    every, random = np.arange(len(rows)), np.random.default_rng(0)
    shipped = chosen[rows], loss.tuned(chosen[rows], truth)
    original = shipped if len(rows) == len(everyone) else chosen_on(every)
    excess, weights = [], []
    for number in range(DRAWS if loss.per_row else DRAWS // 3):
        if number >= FEWEST_DRAWS and time.monotonic() > deadline:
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
    sampled = math.sqrt(len(rows) / len(everyone))
    return max(0.0, float(np.average(excess, weights=weights))) * sampled if excess else 0.0


def _shares(stack: Array, truth: Truth, loss: Loss, steps: int) -> Array:
    """The greedy blend of (trials, rows, width) predictions, shortened so that it can be redone."""

    def risks(total: Array, step: int, candidates: Array) -> Array:
        return np.asarray(loss.risk((total + stack[candidates]) / step, truth))

    return greedy(stack, risks, steps, SHORTLIST)
