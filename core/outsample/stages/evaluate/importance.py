"""How much the loss rises when one input is shuffled."""

import numpy as np
import pandas as pd

from outsample.api import Loss
from outsample.data.dataset import Rows
from outsample.model import Model

FEWEST_ROWS = 50
MOST_ROWS = 1000
MOST_CELLS = 10_000_000


def importance(model: Model, loss: Loss, test: Rows, predictions: int) -> dict[str, float]:
    """By column, on test rows. Empty if predicting `predictions` rows in all is too few."""
    if not model.problem.schema.given:  # the task made them all, and they move together
        return {}
    names = list(test.inputs)
    size = min(MOST_ROWS, predictions // (len(names) + 1), MOST_CELLS // len(names) ** 2)
    if size < min(FEWEST_ROWS, len(test)) or test.inputs.select_dtypes(exclude=object).empty:
        return {}
    random = np.random.default_rng(0)
    rows = test.take(np.resize(random.permutation(len(test)), size))
    copies = [rows.inputs]
    for name in names:
        copies.append(rows.inputs.copy(deep=False))
        copies[-1][name] = rows.inputs[name].array[random.permutation(size)]
    answers = model.predictions(pd.concat(copies, ignore_index=True))
    intact, *shuffled = loss.risk(answers.reshape(len(copies), size, -1), rows.truth)
    return {name: float(risk - intact) for name, risk in zip(names, shuffled, strict=True)}
