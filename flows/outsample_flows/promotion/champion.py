"""The champion, as it meets a challenger's data: what it can read, and which rows it has seen."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsample.api import Array, Loss, Truth, as_numbers
from outsample.data.dataset import Dataset, taken
from outsample.data.identity import Identity, cells_of
from outsample.errors import InputError, listed
from outsample.model import Model
from outsample.model.record import TrainedRows
from outsample_flows.promotion.record import Record

VARIED = 0.9  # a column whose commonest bin held less than this share was no constant


class Unfair(Exception):
    """No fair comparison is possible. The message says why."""


@dataclass(frozen=True)
class Champion:
    model: Model
    record: Record
    dataset: Dataset
    """The challenger's."""
    inputs: pd.DataFrame
    """Its rows, as the champion reads them."""
    columns: dict[str, Array]
    """Those that the champion's loss reads."""

    @staticmethod
    def meeting(model: Model, record: Record, dataset: Dataset) -> "Champion":
        """Raises Unfair if the data is not of the kind that the model was made for."""
        schema, task, ours = model.problem.schema, model.problem.task, dataset.problem.task
        if task.name != ours.name:
            raise Unfair(f"it is for {task.name}, and this model is for {ours.name}")
        past, sample = schema.past, dataset.sample
        if sample and past and past.reach and not (past.series and past.series == sample.whole):
            raise Unfair("it reads each row's past, which this sample of the rows lacks")
        inputs, columns = dataset.rows.inputs, dict(dataset.rows.truth.columns)
        if schema.series and schema.columns != dataset.problem.schema.columns:
            raise Unfair("it makes other inputs of a series' past")
        if schema != dataset.problem.schema and not schema.series:
            try:
                table = taken(schema.frame(dataset.table), dataset.positions)
                inputs, columns = schema.parse(table), schema.loss_columns(table)
            except InputError as error:
                why = str(error).rstrip(".")
                raise Unfair(f"it cannot read the data as it now is. {why}") from None
        if task.known(inputs[:0]).keys() != ours.known(dataset.rows.inputs[:0]).keys():
            raise Unfair("its loss is of other columns, so the two do not measure the same thing")
        if lost := _lost(model, inputs):
            raise Unfair(f"it reads {listed(lost, 5)}, which is now blank or the same in every row")
        return Champion(model, record, dataset, inputs, columns)

    def answers(self, at: Array, loss: Loss) -> Array:
        """Its predictions for these of the dataset's rows, as `aligned` gives them."""
        columns = {name: column[at] for name, column in self.columns.items()}
        inputs, truth = self.inputs.iloc[at].reset_index(drop=True), self.dataset.rows.truth
        return aligned(self.model, self.model.predictions(inputs), columns, truth.take(at), loss)

    def seen(self) -> Array:
        """Which of the dataset's rows it was trained on, or on a copy of."""
        rows, record, about = self.dataset.rows, self.record, self.record.about
        if self.dataset.reduction:  # what it learned after an origin would help it there
            return self.dataset.reduction.origins < record.times.max()
        trained = TrainedRows(about.identity or Identity(columns=()), record.keys, record.copies)
        schema, timed = self.model.problem.schema, about.time is not None
        if about.identity is None:
            cells = cells_of(schema.given, self.inputs)
            seen = trained.given_keys(self._keys_of_format_1(), cells, timed)
        else:
            try:
                seen = trained.among(self.dataset, schema, self.inputs, timed)
            except InputError as error:
                raise Unfair(str(error)) from None
        if (times := rows.roles.get("time")) is not None and times.name == about.time:
            # An earlier row that looks new may only have been corrected since.
            return seen | (as_numbers(times.to_numpy()) <= self.record.times.max())
        return seen

    def _keys_of_format_1(self) -> Array:
        schema = self.model.problem.schema
        if schema.past and schema.past.reach:
            # These hashes cover rolling means, whose last digits change with any earlier row.
            everything = schema.parse(schema.frame(self.dataset.table))
            if not np.isin(self.record.keys, _hashed(everything)).all():
                raise Unfair(
                    "it was trained by Outsample 0.3 or earlier on rows that have since changed or "
                    "gone, so those that it has seen cannot be told. Promote by hand once"
                )
        return _hashed(self.inputs)


def _hashed(inputs: pd.DataFrame) -> Array:
    hashes = pd.util.hash_pandas_object(inputs[sorted(inputs)], index=False).to_numpy()
    return hashes + pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)


def _lost(model: Model, inputs: pd.DataFrame) -> list[str]:
    """Inputs that no longer tell the model anything, as after a broken export."""
    shares = {each.column: max(each.counts) / sum(each.counts) for each in model.profile}
    varied, telling = dict[str, None](), set[str]()
    for column in model.problem.schema.given:  # a table's column may make several
        values = inputs[column.name]
        constant = column.name in shares and values.eq(values.iloc[0]).all()
        if not constant and values.notna().any():
            telling.add(column.read_from)
        if shares.get(column.name, 0) < VARIED:
            varied[column.read_from] = None
    return [name for name in varied if name not in telling]


def aligned(
    model: Model, predictions: Array, columns: dict[str, Array], truth: Truth, loss: Loss
) -> Array:
    """Under the labels of `truth`. Where the loss judges decisions, they are the model's own."""
    cases = model.problem.task.cases
    if not truth.labels:
        return predictions
    if loss.overrides(Loss, "decide"):
        decided = model.problem.loss.decisions(predictions, replace(cases, columns=columns))
        predictions = np.eye(len(cases.labels))[decided]
    same = np.array([[old == new for new in truth.labels] for old in cases.labels], np.float64)
    if not same.any():
        raise Unfair(f"it knows none of the labels {listed(truth.labels)}")
    predictions = predictions @ same + 1e-15
    return predictions / predictions.sum(axis=1, keepdims=True)
