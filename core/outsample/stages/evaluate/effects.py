"""How the mean prediction moves with one input: its partial dependence."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.data.dataset import Rows
from outsample.model import Model

LEADING = 6
POINTS, LEVELS = 12, 8
FEWEST_ROWS, MOST_ROWS = 10, 200
FEWEST_PREDICTIONS = LEADING * POINTS * FEWEST_ROWS


@dataclass(frozen=True)
class Effect:
    column: str
    values: Array
    """Numbers or dates in order, or the commonest categories."""
    means: Array
    """(values, width): the mean prediction, with every row given that value."""


def effects(
    model: Model, test: Rows, importance: Mapping[str, float], predictions: int
) -> list[Effect]:
    """Of those under a constraint and the most important, from `predictions` rows in all."""
    kinds = {column.name: column.kind for column in model.problem.schema.columns}
    ranked = sorted(importance, key=lambda name: -importance[name])
    leading = [name for name in ranked if kinds[name] in ("number", "boolean", "date", "category")]
    names = dict.fromkeys([*leading[:LEADING], *list(model.problem.constraints)[:LEADING]])
    grids = {name: grid for name in names if len(grid := _grid(test.inputs[name].dropna())) > 1}
    size = min(MOST_ROWS, predictions // max(1, sum(map(len, grids.values()))))
    if not (grids and model.problem.task.explainable) or size < min(FEWEST_ROWS, len(test)):
        return []
    rows, found = test.sample(size), []
    for name, grid in grids.items():
        swept = rows.inputs.iloc[np.tile(np.arange(len(rows)), len(grid))].reset_index(drop=True)
        swept[name] = pd.Series(np.repeat(grid, len(rows)), dtype=swept[name].dtype)
        answers = model.outputs(swept).reshape(len(grid), len(rows), -1)
        found.append(Effect(name, grid, np.average(answers, 1, rows.truth.weights)))
    return found


def _grid(values: pd.Series) -> Array:
    if isinstance(values.dtype, pd.CategoricalDtype):
        counts = values.value_counts()
        return counts.index[counts > 0][:LEVELS].to_numpy(object)
    ordered = np.sort(values.to_numpy())
    if len(distinct := np.unique(ordered)) <= POINTS:
        return distinct
    return np.unique(ordered[(np.linspace(0.02, 0.98, POINTS) * len(ordered)).astype(int)])
