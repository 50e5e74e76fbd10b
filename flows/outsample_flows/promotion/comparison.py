"""Scores a challenger and a champion on the test rows that neither was trained on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import BaseModel

from outsample.api import Array, Loss, Truth
from outsample.dataset import Dataset, Rows, draw
from outsample.errors import InputError, listed
from outsample.model import Model
from outsample.resampling import units_of
from outsample.stages.split import repeats_by_nature

FEWEST_ROWS = 20
FEWEST_UNITS = 5
MOST_ROWS = 50_000
RESAMPLES = 200


class Unfair(Exception):
    """No fair comparison is possible. The message says why."""


class Comparison(BaseModel):
    loss: str
    rows: int
    challenger_loss: float
    champion_loss: float
    interval: tuple[float, float]
    """For the challenger's loss less the champion's. Each end is a one-sided 95% bound."""


@dataclass(frozen=True)
class Contest:
    dataset: Dataset
    test: Rows
    challenger: Model
    """As it was measured: before any refit."""


def row_keys(inputs: pd.DataFrame) -> tuple[Array, Array]:
    """Each row's hash, and that plus how many copies precede it. Stored, so it must not change."""
    hashes = pd.util.hash_pandas_object(inputs[sorted(inputs)], index=False).to_numpy()
    return hashes, hashes + pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)


def trained_keys(dataset: Dataset, trained: Rows) -> Array:
    """By which a later run tells the rows that a model has seen, whatever its seed or columns."""
    keys = row_keys(dataset.rows.inputs)[1]
    return keys if trained is dataset.rows else keys[trained.origins]


def compare(contest: Contest, champion: Model, champion_keys: Array) -> Comparison:
    """Raises Unfair if the champion cannot read these rows, or has seen nearly all of them."""
    dataset, test = contest.dataset, contest.test
    inputs, columns = _as_the_champion_reads(dataset, champion)
    read = champion.question.task.known(inputs[:0]).keys()
    if read != dataset.question.task.known(dataset.rows.inputs[:0]).keys():
        raise Unfair("its loss is of other columns, so the two do not measure the same thing")
    chosen = draw(_unseen(dataset.rows, inputs, champion_keys, test.origins), MOST_ROWS)
    rows, at, loss = test.take(chosen), test.origins[chosen], dataset.question.loss
    theirs = {name: column[at] for name, column in columns.items()}
    ours = _answers(contest.challenger, rows.inputs, dict(rows.truth.columns), rows.truth, loss)
    reigning = _answers(champion, inputs.iloc[at].reset_index(drop=True), theirs, rows.truth, loss)
    if loss.overrides(Loss, "decide"):
        loss = loss.tuned(rows.truth.values, rows.truth)  # a rule that leaves decisions as they are
    comparison = paired(loss, ours, reigning, rows.truth, units_of(rows))
    return comparison.model_copy(update={"loss": str(dataset.question.loss)})


def paired(loss: Loss, ours: Array, theirs: Array, truth: Truth, units: Array) -> Comparison:
    """Resamples `units`, the numbers of the sets of rows that are not independent."""
    from scipy.special import stdtrit

    distinct, unit = np.unique(units, return_inverse=True)
    if (count := len(distinct)) < FEWEST_UNITS:
        raise Unfair(
            f"the test rows that it has not seen come from only {count} groups or periods, and a "
            f"comparison needs {FEWEST_UNITS}"
        )
    each = loss.values(ours, truth) - loss.values(theirs, truth) if loss.per_row else None
    random = np.random.default_rng(0)

    def resampled() -> float:
        drawn = np.bincount(random.integers(count, size=count), minlength=count)
        again = replace(truth, weights=truth.weights * drawn[unit])
        if each is not None:
            return float(np.average(each, weights=again.weights))
        return float(loss.risk(ours, again) - loss.risk(theirs, again))

    # Student's t, because percentiles of a few units give too narrow an interval.
    spread = np.std([resampled() for _ in range(RESAMPLES)]) * np.sqrt(count / (count - 1))
    margin = float(spread * stdtrit(count - 1, 0.95))
    new, old = float(loss.risk(ours, truth)), float(loss.risk(theirs, truth))
    if not np.isfinite([new, old, margin]).all():
        raise Unfair(f"{loss.name} is not finite for both models")
    return Comparison(
        loss=str(loss),
        rows=len(truth),
        challenger_loss=new,
        champion_loss=old,
        interval=(new - old - margin, new - old + margin),
    )


def _as_the_champion_reads(
    dataset: Dataset, champion: Model
) -> tuple[pd.DataFrame, dict[str, Array]]:
    schema = champion.question.schema
    if schema == dataset.question.schema:
        return dataset.rows.inputs, dict(dataset.rows.truth.columns)
    try:
        whole = all(column.name in dataset.table for column in schema.columns)
        table = dataset.table if whole else schema.frame(dataset.table)
        return schema.parse(table), schema.loss_columns(table)
    except InputError as error:
        raise Unfair(f"it cannot read the data as it now is. {str(error).rstrip('.')}") from None


def _unseen(rows: Rows, inputs: pd.DataFrame, champion_keys: Array, test: Array) -> Array:
    """Positions among the test rows."""
    hashes, keys = row_keys(inputs)
    seen = np.isin(keys, champion_keys)
    if not repeats_by_nature(inputs):
        seen = np.isin(hashes, hashes[seen])
    # New rows of a group that it knows flatter the champion, so they are the second choice.
    if (groups := rows.roles.get("group")) is not None:
        strangers = np.flatnonzero(~groups.isin(groups[seen]).to_numpy()[test])
        if len(strangers) >= FEWEST_ROWS and groups.iloc[test[strangers]].nunique() >= FEWEST_UNITS:
            return strangers
    if len(unseen := np.flatnonzero(~seen[test])) < FEWEST_ROWS:
        raise Unfair(
            f"only {len(unseen)} of the {len(test)} test rows are new to it, and a comparison "
            f"needs {FEWEST_ROWS}. New rows will allow one"
        )
    return unseen


def _answers(
    model: Model, inputs: pd.DataFrame, columns: dict[str, Array], truth: Truth, loss: Loss
) -> Array:
    """Under the labels of `truth`. Where the loss judges decisions, they are the model's own."""
    predictions, cases = model.predictions(inputs), model.question.task.cases
    if not truth.labels:
        return predictions
    if loss.overrides(Loss, "decide"):
        decided = model.question.loss.decide(predictions, replace(cases, columns=columns))
        predictions = np.eye(len(cases.labels))[decided]
    same = np.array([[old == new for new in truth.labels] for old in cases.labels], np.float64)
    if not same.any():
        raise Unfair(f"it knows none of the labels {listed(truth.labels)}")
    predictions = predictions @ same + 1e-15
    return predictions / predictions.sum(axis=1, keepdims=True)
