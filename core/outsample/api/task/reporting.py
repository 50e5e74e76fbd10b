"""How a task shows its results."""

from outsample.api.arrays import Array
from outsample.api.chart import Chart
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Truth
from outsample.errors import figure


class Reporting(Part):
    """By default, the summary gives the loss beside the baseline's, and there is no chart."""

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        """Its own pictures of the test rows, for the report."""
        return []

    def row_metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, Array]:
        """A value for each row, of measures whose mean is given for each segment.

        NaN leaves a row out. Those that are all 0 or 1 are shares, and get a share's interval.
        """
        return {}

    def decision_rule(self, loss: Loss) -> str | None:
        """A sentence on how a prediction becomes an answer, if that takes a decision."""
        return None

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        """One sentence for a non-specialist, from the model's metrics and the baseline's.

        It must not call the rows new: `outsample evaluate` may be given some of the training rows.
        """
        raise NotImplementedError

    def headline(
        self, loss: Loss, metrics: dict[str, float], baseline: dict[str, float], trivial: str
    ) -> str:
        """What the summary leads with. Both dicts hold "loss" too; `trivial` is the baseline."""
        if self.overrides(Reporting, "in_words"):
            return self.in_words(metrics, baseline)
        return (
            f"The model's loss ({loss}) was {figure(metrics['loss'])} on the rows that it was "
            f"tested on. {trivial[:1].upper()}{trivial[1:]} has a loss of "
            f"{figure(baseline['loss'])}."
        )
