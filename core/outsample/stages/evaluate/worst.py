"""Looks among the inputs' groups for those where the model does worse than chance explains."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from outsample.api import Array, Segment, Truth, draw
from outsample.api.grouped_loss import pooled
from outsample.data.dataset import ProblemSpec, Rows, units_of
from outsample.data.segments import OTHERS, groups_of
from outsample.stages.evaluate.evidence import Predicted
from outsample.stages.evaluate.segments import segment
from outsample.statistics.misses import squared_misses

FALSE_ALARMS = 0.01  # for all groups together
MATERIAL = {True: 1.2, False: 1.5}  # times the others' squared error: of classes, and of a number
FEWEST_ROWS = 30
ROWS, CELLS, COLUMNS = 6000, 200_000, 200
MOST_SEGMENTS = 3


def worst_segments(problem: ProblemSpec, sides: Sequence[Predicted]) -> list[Segment]:
    """The clearest first, and one to a column. Most tables of even noise have none."""
    kinds = {
        each.name: each.kind for each in problem.schema.given if each.name in sides[0].rows.inputs
    }
    names = [name for name in kinds if kinds[name] in ("number", "boolean", "date", "category")]
    if not (names := names[:COLUMNS]) or not problem.task.explainable:
        return []
    held_out = _joined(sides, names, min(ROWS, CELLS // len(names)))
    truth, pools = held_out.rows.truth, pooled(units_of(held_out.rows))
    misses, weights = _misses(held_out), truth.weights / truth.weights.mean()
    found, tried = [], 0
    for name in names:
        codes, groups = groups_of(held_out.rows.inputs[name])
        excess = _beyond_the_classes(misses, truth, codes) if truth.labels else misses
        chances = _chances(excess, weights, pools, codes, len(groups))
        tried += int(np.count_nonzero(chances < 1))
        if groups[code := int(np.argmin(chances))] != OTHERS:
            truths = {"0": "false", "1": "true"} if kinds[name] == "boolean" else {}
            found.append(
                (chances[code], name, truths.get(groups[code], groups[code]), codes == code)
            )
    segments: list[Segment] = []
    for chance, name, group, inside in sorted(found, key=lambda each: each[0]):
        if len(segments) == MOST_SEGMENTS or chance * max(tried, 1) > FALSE_ALARMS:
            break
        part, others = (held_out.take(np.flatnonzero(side)) for side in (inside, ~inside))
        ours, theirs = (
            np.average(_squares(each), 0, each.rows.truth.weights) for each in (part, others)
        )
        if ours > MATERIAL[bool(truth.labels)] * theirs and part.risk > others.risk:
            bare = replace(part, rows=replace(part.rows, inputs=part.rows.inputs[[]]))
            whole = segment(problem.task, bare, name, group)
            segments.append(whole.model_copy(update={"worst": True, "others_loss": others.risk}))
    return segments


def _joined(sides: Sequence[Predicted], names: list[str], most: int) -> Predicted:
    """A sample of their rows, with just these inputs and each row's unit."""
    total, parts = sum(len(side.rows) for side in sides), []
    for number, side in enumerate(sides):
        units = {"unit": pd.Series(side.scored.units * len(sides) + number)}
        slim = replace(side, rows=Rows(side.rows.inputs[names], side.rows.truth, units))
        parts.append(slim.take(draw(np.arange(len(side.rows)), -(-most * len(side.rows) // total))))
    rows = Rows(
        pd.concat([part.rows.inputs for part in parts], ignore_index=True),
        Truth.joined([part.rows.truth for part in parts]),
        {"unit": pd.concat([part.rows.roles["unit"] for part in parts], ignore_index=True)},
    )
    predictions = np.concatenate([part.predictions for part in parts])
    guesses = np.concatenate([part.guesses for part in parts])
    return replace(parts[-1], rows=rows, predictions=predictions, guesses=guesses)


def _squares(rows: Predicted) -> Array:
    return squared_misses(rows.predictions, rows.rows.truth)


def _misses(rows: Predicted) -> Array:
    """Bounded, so that a few wild rows make no segment: the Brier score, or the loss's rank."""
    truth = rows.rows.truth
    if truth.labels:
        return _squares(rows)
    losses = rows.loss.values(rows.predictions, truth) if rows.loss.per_row else _squares(rows)
    return pd.Series(losses).rank(pct=True).to_numpy()


def _beyond_the_classes(misses: Array, truth: Truth, codes: Array) -> Array:
    """Any model misses more where the classes are more evenly mixed. That much is taken off."""
    sizes = np.maximum(np.bincount(codes, truth.weights), 1e-300)
    shares = np.zeros((len(sizes), len(truth.labels)))
    np.add.at(shares, (codes, truth.values.argmax(axis=1)), truth.weights)
    mixed = (1 - np.sum((shares / sizes[:, None]) ** 2, axis=1))[codes]
    return misses - mixed * (misses @ truth.weights) / max(mixed @ truth.weights, 1e-300)


def _chances(values: Array, weights: Array, pools: Array, codes: Array, groups: int) -> Array:
    """For each group, of so high a mean beside the others', by luck. 1 if it has too few rows."""
    from scipy.special import stdtr

    shape, cells = (pools.max() + 1, groups), pools * groups + codes
    sizes, sums = (
        np.bincount(cells, each, np.prod(shape)).reshape(shape)
        for each in (weights, values * weights)
    )
    others = sizes.sum(axis=1, keepdims=True) - sizes, sums.sum(axis=1, keepdims=True) - sums
    means, pulls = [], []
    for size, total in ((sizes, sums), others):
        weight = np.maximum(size.sum(axis=0), 1e-9)
        means.append(total.sum(axis=0) / weight)
        pulls.append((total - means[-1] * size) / weight)
    error = np.maximum(np.linalg.norm(pulls[0] - pulls[1], axis=0), 1e-12)
    units = np.minimum(*(np.count_nonzero(size > 1e-12, axis=0) for size in (sizes, others[0])))
    rows = np.bincount(codes, minlength=groups)
    enough = (np.minimum(rows, len(codes) - rows) >= FEWEST_ROWS) & (units > 2)
    return np.where(enough, stdtr(np.maximum(units - 1, 1), (means[1] - means[0]) / error), 1)
