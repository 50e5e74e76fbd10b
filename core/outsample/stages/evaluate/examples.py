"""A few test rows, with the reasons for their answers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsample.api import Array, Loss
from outsample.data.dataset import Rows
from outsample.model import Model
from outsample.model.explanation import Explanation
from outsample.model.explanation.shapley import Explainer
from outsample.statistics.misses import row_misses

FEWEST_PATHS = 12


@dataclass(frozen=True)
class Example:
    title: str
    position: int
    """Among the test rows."""
    output: int
    """The position of the class that is explained; 0 for a number."""
    predicted: float
    actual: float
    base: float
    effects: pd.Series
    """By column."""
    rough: bool
    """Whether there was time for only a part of the background."""


def examples(model: Model, loss: Loss, test: Rows, said: Array, predictions: int) -> list[Example]:
    """The worst answer, and those at both ends, from `predictions` rows in all."""
    if model.background is None or (width := len(model.problem.schema.sources)) < 2:
        return []
    truth, misses = test.truth, row_misses(loss, said, test.truth)
    many = len(truth.labels) > 2
    level = said.max(axis=1) if many else said[:, truth.focus if truth.labels else 0]
    ends = ("surest", "least sure") if many else ("highest", "lowest")
    rows = {
        int(level.argmax()): f"The {ends[0]} answer",
        int(level.argmin()): f"The {ends[1]} answer",
    }
    worst = int(misses.argmax())
    rows = {worst: "The worst answer"} | {at: title for at, title in rows.items() if at != worst}
    paths = min(len(model.background), predictions // (len(rows) * (2 * width - 2)))
    if paths < min(FEWEST_PATHS, len(model.background)):
        return []
    some = test.take(np.array(list(rows)))
    cases = replace(model.problem.task.cases, columns=some.truth.columns)
    explainer = Explainer(model, model.background)
    made = Explanation.of(explainer, some.inputs, said[list(rows)], cases, paths=paths)
    rough = paths < len(model.background)
    ours, true = (model.as_outputs(each[list(rows)], some.inputs) for each in (said, truth.values))
    return [
        Example(title, at, k, ours[n, k], true[n, k], made.base[n], made.effects.iloc[n], rough)
        for n, ((at, title), k) in enumerate(zip(rows.items(), made.outputs, strict=True))
    ]
