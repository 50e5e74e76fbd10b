"""The model's figures in each group of a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from outsample.api import Array, Segment, Task
from outsample.data.dataset import Dataset
from outsample.data.segments import groups_of
from outsample.stages.evaluate.evidence import Predicted
from outsample.stages.evaluate.interval import risk_interval
from outsample.statistics.intervals import FEW, mean_interval


@dataclass(frozen=True)
class AllRows:
    """A few rows may by chance show no spread, so a small group borrows that of all the rows."""

    task: Task
    predicted: Predicted

    @cached_property
    def metrics(self) -> dict[str, Array]:
        metrics = _row_metrics(self.task, self.predicted).items()
        return {name: each for name, each in metrics if not np.isnan(each).all()}

    @cached_property
    def spreads(self) -> dict[str, float]:
        """The standard deviation of each metric."""
        return {name: float(np.nanstd(each)) for name, each in self.metrics.items()}

    @cached_property
    def floors(self) -> dict[str, float]:
        """Zero, for each metric that is never below it."""
        return {name: 0.0 for name, each in self.metrics.items() if np.nanmin(each) >= 0}


def by_groups(task: Task, test: Predicted, groupings: Mapping[str, pd.Series]) -> list[Segment]:
    """The `groupings` have a value for each row of the dataset."""
    segments, origins, whole = [], test.rows.origins, AllRows(task, test)
    for column, values in groupings.items():
        codes, names = groups_of(values if origins is None else values.iloc[origins])
        for code in np.unique(codes):
            rows = test.take(np.flatnonzero(codes == code))
            segments.append(segment(task, rows, column, names[code], whole))
    return segments


def as_spelled(segments: Sequence[Segment], dataset: Dataset) -> list[Segment]:
    """The worst are found among parsed inputs, whose categories have lost their letter case."""
    return [
        each.model_copy(update={"group": dataset.spelled(each.column, [each.group])[0]})
        if each.worst
        else each
        for each in segments
    ]


def segment(
    task: Task, part: Predicted, column: str, group: str, whole: AllRows | None = None
) -> Segment:
    """The rows have all of their inputs, or none."""
    scored = part.scored
    truth, own = part.rows.truth, _row_metrics(task, part)
    lender, spreads = (whole.predicted, whole.spreads) if whole and len(truth) < FEW else (part, {})
    one_class = bool(truth.labels) and np.count_nonzero(truth.values.sum(axis=0)) < 2
    loss = None if one_class and not part.loss.per_row else part.risk
    enough = loss is not None and len(scored.losses.values) > 1
    metrics, intervals = {}, {}
    for name, values in own.items():
        if (counted := ~np.isnan(values)).any():
            values, weights = values[counted], truth.weights[counted]
            metrics[name] = float(np.average(values, weights=weights))
            spread = spreads.get(name, 0.0)
            if bounds := mean_interval(values, weights, scored.units[counted], spread):
                floor = whole.floors.get(name, -np.inf) if whole else -np.inf
                intervals[name] = max(bounds[0], floor), bounds[1]
    return Segment(
        column=column,
        group=group,
        rows=len(truth),
        loss=loss,
        interval=risk_interval(part.loss, scored, lender.scored) if enough else None,
        metrics=metrics,
        intervals=intervals,
    )


def _row_metrics(task: Task, part: Predicted) -> dict[str, Array]:
    inputs = part.rows.inputs
    truth = replace(part.rows.truth, inputs=inputs if len(inputs.columns) else None)
    metrics = task.row_metrics(part.predictions, truth, part.loss)
    return {name: np.asarray(values, np.float64) for name, values in metrics.items()}
