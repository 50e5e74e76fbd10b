"""Reads what a loss needs to know of each row: its answer, its weight and any costs."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from outsample.api import Array, Loss, Task, Truth
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import find_column
from outsample.data.schema import Column


def columns_of_loss(
    loss: Loss, frame: pd.DataFrame, reader: Reader, where: str
) -> tuple[Column, ...]:
    """Those that it `reads`, as numbers."""
    names = [find_column(name, frame, where) for name in loss.reads]
    return tuple(reader.number(name, frame[name])[0] for name in names)


def read_truth(
    task: Task,
    target: pd.Series | None,
    inputs: pd.DataFrame,
    weights: Array,
    read_by_loss: Mapping[str, Array],
) -> Truth:
    """Raises InputError for answers that the task refuses."""
    known = task.known(inputs)
    cases = replace(task.cases, columns={**read_by_loss, **known})
    values = task.unanswered(known) if target is None else task.encode(target)
    task.check(truth := Truth(**vars(cases), values=values, weights=weights))
    return truth
