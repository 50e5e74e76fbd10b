"""The load stage: from a spec to a dataset."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Loss, Task, Truth
from outsample.dataset import Dataset, Question, Rows
from outsample.errors import InputError
from outsample.function_loss import function_loss
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.table.inference import infer_column, read_target
from outsample.table.reading import find_column, read_table, title
from outsample.table.schema import Column, Schema, amounts


def load(spec: Spec, registry: Registry) -> Dataset:
    """Read the spec's data, and its test file if it has one."""
    if spec.data is None:
        raise InputError('The spec has no "data". Name the file to learn from.')
    if spec.target is None:
        raise InputError("Say which column to predict with --target.")
    frame = read_table(spec.data, spec, registry)
    name = find_column(spec.target, frame, title(spec.data))
    given_test = 0
    if spec.test is not None:
        test = read_table(spec.test, spec, registry)
        needed = [find_column(c, test, title(spec.test)) for c in frame if c not in spec.drop]
        frame, given_test = pd.concat([frame, test[needed]], ignore_index=True), len(test)
    target = read_target(frame[name])
    return assemble(frame.drop(columns=name), target, spec, registry, given_test=given_test)


def assemble(
    frame: pd.DataFrame,
    target: pd.Series,
    spec: Spec,
    registry: Registry,
    *,
    given_test: int = 0,
    function: Callable[..., Any] | None = None,
) -> Dataset:
    """Make a dataset of a table and its target. `function` stands in for the spec's loss."""
    where = title(spec.data)
    answered = target.notna().to_numpy()
    if not answered.any():
        raise InputError(f'No row of {where} has a value for the target "{target.name}".')
    loss = registry.get(Loss, spec.loss) if spec.loss else None
    task, reason = _choose_task(target[answered], spec, loss, registry)
    loss = loss or registry.get(Loss, task.default_loss)
    notes = [f"Task: {task.name}, because {reason}."]
    if not answered.all():
        notes.append(f"Left out {np.sum(~answered)} of {len(frame)} rows, which have no target.")

    named = {"id": spec.id, "weight": spec.weight, **spec.roles}
    roles = {role: find_column(name, frame, where) for role, name in named.items() if name}
    aside = {*roles.values(), *(find_column(name, frame, where) for name in spec.drop)}
    weights = np.ones(len(frame))
    if weight := roles.pop("weight", None):
        weights = amounts(Column(name=weight, kind="number"), frame)
    kept = np.flatnonzero(answered & (weights > 0))
    if not len(kept):
        raise InputError("Every row's weight is zero. Give some rows a weight above zero.")

    columns = [infer_column(name, frame[name]) for name in frame if name not in aside]
    if not columns:
        raise InputError(f"There is no column to learn from in {where}, besides the target.")
    schema = Schema(
        columns=tuple(columns),
        read_by_loss=tuple(
            Column(name=find_column(name, frame, where), kind="number") for name in loss.reads
        ),
        id=roles.get("id"),
        order=tuple(name for name in frame if name != weight),
    )
    used = frame.iloc[kept].reset_index(drop=True) if len(kept) < len(frame) else frame
    truth = Truth(
        values=task.encode(target.iloc[kept]),
        weights=weights[kept],
        labels=task.cases.labels,
        positive=task.cases.positive,
        columns=schema.loss_columns(used),
    )
    if function is not None:
        loss = function_loss(function, task.outcome, truth)
    loss.check(truth)
    rows = Rows(schema.parse(used), truth, {role: used[name] for role, name in roles.items()})
    question = Question(str(target.name), schema, task, loss)
    tested = int(np.sum(kept >= len(frame) - given_test))
    return Dataset(question, rows, tested, _digest(rows), tuple(notes))


def _choose_task(
    target: pd.Series, spec: Spec, loss: Loss | None, registry: Registry
) -> tuple[Task, str]:
    if spec.task:
        task, reason = registry.get(Task, spec.task), "you asked for it"
    else:
        claims = [(task, claim) for task in registry.all(Task) if (claim := task.claim(target))]
        claims.sort(key=lambda pair: pair[1].strength, reverse=True)
        if not claims:
            raise InputError(f'No task suits the target "{target.name}". Name one with --task.')
        task, reason = claims[0][0], claims[0][1].reason
        judged = [task for task, _ in claims if loss and task.outcome == loss.outcome]
        if loss and judged and judged[0] is not task:
            task, reason = judged[0], f"the loss {loss.name} judges a {loss.outcome}"
    if loss and loss.outcome != task.outcome:
        raise InputError(
            f'The loss "{loss.name}" judges a {loss.outcome}, but {task.name} of "{target.name}" '
            f"predicts a {task.outcome}. Choose another --loss or --task."
        )
    return task.bind(target, spec.positive), reason


def _digest(rows: Rows) -> str:
    digest = hashlib.sha256(repr((list(rows.inputs), rows.truth.labels)).encode())
    for table in (rows.inputs, *rows.roles.values()):
        digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy())
    for array in (rows.truth.values, rows.truth.weights, *rows.truth.columns.values()):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
