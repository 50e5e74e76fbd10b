"""A lagged target is learned as a change from its recent level, so that trees follow a trend.

Under a log link the change is a ratio. Losses still judge the whole prediction.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from outsample.api import Array, Link, Loss, Sample, Truth

if TYPE_CHECKING:  # the workers import this module, and need neither
    import pandas as pd

    from outsample.data.dataset import ProblemSpec

LEAST_SHARE = 0.05  # of the typical level; a ratio to less would swing wildly
FARTHEST = 20.0  # scales. A series that was constant would otherwise set the size of every step
LEVEL, SCALE, ANSWER = "outsample.level", "outsample.scale", "outsample.answer"


@dataclass(frozen=True)
class Levels:
    values: Array = None
    """(rows, 1). None where the target is learned as it is."""
    typical: float = 0.0
    scales: Array = None
    """(rows, 1): the units of the changes, where the task gives each row its own."""

    @staticmethod
    def of(problem: "ProblemSpec", inputs: "pd.DataFrame") -> "Levels":
        if names := problem.task.relative_to:
            levels, scales = (inputs[name].to_numpy()[:, None] for name in names)
            return Levels(np.nan_to_num(levels), scales=np.nan_to_num(scales, nan=1))
        if (past := problem.schema.past) is None or (level := past.level) is None:
            return Levels()
        values = np.nan_to_num(inputs[level.input].to_numpy(), nan=level.typical)
        return Levels(values[:, None], level.typical)

    def take(self, rows: Array) -> "Levels":
        if self.values is None:
            return self
        return Levels(
            self.values[rows], self.typical, None if self.scales is None else self.scales[rows]
        )

    def whole(self, scores: Array, link: Link) -> Array:
        """From the scores of a rule that learned the changes."""
        return scores * self._units(link) + self.scores(link)

    def _units(self, link: Link) -> Array:
        return 1.0 if self.scales is None or link is Link.LOG else self.scales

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
        if self.scales is not None and link is not Link.LOG:
            changes, columns[SCALE] = (
                np.clip(changes / self.scales, -FARTHEST, FARTHEST),
                self.scales,
            )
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
            predictions = (
                changes * np.exp(level)
                if loss.link is Link.LOG
                else changes * truth.columns.get(SCALE, 1) + level
            )
            return getattr(loss, name)(predictions, whole(truth))

        return method

    def of_scores(name: str) -> object:
        def method(_: Loss, scores: Array, truth: Truth) -> Array:
            scale = truth.columns.get(SCALE, 1)
            found = getattr(loss, name)(scores * scale + truth.columns[LEVEL], whole(truth))
            return None if found is None else found * scale ** (1 + (name == "curvature"))

        return method

    methods = {name: of_predictions(name) for name in ("values", "risk")}
    methods |= {name: of_scores(name) for name in ("gradient", "curvature")}
    defined = {name: method for name, method in methods.items() if loss.overrides(Loss, name)}
    return {"__module__": __name__, **defined}
