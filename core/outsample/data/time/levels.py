"""A lagged target is learned as a change from its recent level, so that trees follow a trend.

Under a log link the change is a ratio. Losses still judge the whole prediction.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from outsample.api import Array, Link, Loss, Sample, Truth

if TYPE_CHECKING:  # the workers import this module, and need neither
    import pandas as pd

    from outsample.data.time.past import Past

LEAST_SHARE = 0.05  # of the typical level; a ratio to less would swing wildly
LEVEL, ANSWER = "outsample.level", "outsample.answer"


@dataclass(frozen=True)
class Levels:
    values: Array = None
    """(rows, 1). None where the target is learned as it is."""
    typical: float = 0.0

    @staticmethod
    def of(past: "Past | None", inputs: "pd.DataFrame") -> "Levels":
        if past is None or (level := past.level) is None:
            return Levels()
        values = np.nan_to_num(inputs[level.input].to_numpy(), nan=level.typical)
        return Levels(values[:, None], level.typical)

    def take(self, rows: Array) -> "Levels":
        return self if self.values is None else replace(self, values=self.values[rows])

    def scores(self, link: Link) -> Array:
        """What to add to the scores of a rule that learned the changes."""
        if self.values is None:
            return 0.0
        if link is Link.LOG:
            return np.log(np.maximum(self.values, LEAST_SHARE * abs(self.typical) or 1.0))
        return self.values

    def differenced(self, sample: Sample, link: Link) -> Sample:
        """The rows with their changes for answers. `judging` gives the loss that goes with them."""
        if self.values is None:
            return sample
        truth, scores = sample.truth, self.scores(link)
        changes = truth.values / np.exp(scores) if link is Link.LOG else truth.values - scores
        columns = {**truth.columns, LEVEL: scores, ANSWER: truth.values}
        return Sample(sample.features, replace(truth, values=changes, columns=columns))

    def judging(self, loss: Loss | None) -> Loss | None:
        """The same loss, of the whole answers, for predictions of the changes."""
        if loss is None or self.values is None:
            return loss
        return type(type(loss).__name__, (type(loss),), _on_changes(loss))(**loss.settings)  # type: ignore[no-any-return]


def _on_changes(loss: Loss) -> dict[str, object]:
    """Each method that the loss defines, with the level put back first."""

    def whole(truth: Truth) -> Truth:
        return replace(truth, values=truth.columns[ANSWER])

    def of_predictions(name: str) -> object:
        def method(_: Loss, changes: Array, truth: Truth) -> Array:
            level = truth.columns[LEVEL]
            predictions = changes * np.exp(level) if loss.link is Link.LOG else changes + level
            return getattr(loss, name)(predictions, whole(truth))

        return method

    def of_scores(name: str) -> object:
        def method(_: Loss, scores: Array, truth: Truth) -> Array:
            return getattr(loss, name)(scores + truth.columns[LEVEL], whole(truth))

        return method

    methods = {name: of_predictions(name) for name in ("values", "risk")}
    methods |= {name: of_scores(name) for name in ("gradient", "curvature")}
    defined = {name: method for name, method in methods.items() if loss.overrides(Loss, name)}
    return {"__module__": __name__, **defined}
