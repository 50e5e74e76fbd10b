"""Settles the task, and reads the target as that task takes it."""

import numpy as np
import pandas as pd

from outsample.api import ColumnKind, Loss, Table, Task
from outsample.data.parsing import items
from outsample.data.parsing.inference import Reader
from outsample.data.reading import title
from outsample.data.target import Target, read_target
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec import Spec


def named_task(spec: Spec, registry: Registry, usual: str | None = None) -> Task | None:
    """The one that the user named; or the `usual` one; or one that only their loss can mean."""
    for task in registry.all(Task):
        if task.spec_keys and getattr(spec, flag := task.spec_keys[0]) is not None:
            if spec.task not in (None, task.name):
                raise InputError(f"--{flag} is for the task {task.name}. Leave out --task.")
            return task
    if spec.task:
        return registry.get(Task, spec.task)
    outcome = registry.get(Loss, spec.loss).outcome if spec.loss else None
    if usual and (former := registry.find(Task, usual)) and outcome in (None, former.outcome):
        return former
    tasks = [task for task in registry.all(Task) if task.outcome == outcome]
    return tasks[0] if len(tasks) == 1 and not tasks[0].needs_target else None


def target_name(table: Table, spec: Spec, task: Task | None) -> str | None:
    """The user's; or the source's own, such as an image's folder, if the task has a use for it."""
    if spec.target or spec.labeler:
        return spec.target or "close"
    return table.target if task is None or task.needs_target or task.target_kind else None


def has_classes(
    target: str | None,
    named: Task | None,
    separator: str | None,
    spec: Spec,
    registry: Registry,
    frame: pd.DataFrame,
) -> bool:
    """Whether the task of these rows would be to predict a class."""
    if named or not target:
        return bool(named and named.needs_target and named.outcome == "class")
    reader = Reader(frame.drop(columns=target), spec, separator)
    loss = registry.get(Loss, spec.loss) if spec.loss else None
    try:
        return set_task(frame[target], None, reader, spec, loss, registry)[0].outcome == "class"
    except InputError:  # the odd value stays in the sample, where its row can be named
        return True


def set_task(
    values: pd.Series | None,
    named: Task | None,
    reader: Reader,
    spec: Spec,
    loss: Loss | None,
    registry: Registry,
) -> tuple[Task, pd.Series | None, list[str]]:
    """The task, its target with missing values where a row has none, and notes for the user."""
    asked = spec.task or (spec.loss and named and not named.needs_target)
    reason = "you asked for it" if asked else "that is the task of this name"
    if values is None:
        if named is None or named.needs_target:
            raise InputError("Say which column to predict with --target.")
        require_suited(loss, named, "")
        _require_used(spec, named)
        named = named if spec.threshold is None else named.deciding(None, spec.threshold)
        return named, None, [f"Task: {named.name}, because {reason}."]
    read = target_for(named, values, reader, registry)
    target, answered = read.values, read.values.notna().to_numpy()
    if not answered.any():
        where = title(spec.data)
        raise InputError(f'No row of {where} has a value for the target "{target.name}".')
    known = slice(None) if answered.all() else answered
    task, reason = (named, reason) if named else _claim(target.iloc[known], loss, registry)
    require_suited(loss, task, f' of "{target.name}"')
    if read.labels is not None and task.outcome == "class":
        target = read.labels
    notes = [f"Task: {task.name}, because {reason}."]
    if not answered.all():
        notes.append(f"Left out {np.sum(~answered)} of {len(target)} rows, which have no target.")
    if read.unit and task.outcome != "class":
        notes.append(f'Predictions of "{target.name}" are in {read.unit}.')
    task = task.bind(target.iloc[known], spec.positive)
    _require_used(spec, task)
    task = task if spec.threshold is None else task.deciding(None, spec.threshold)
    return task, target, notes


def target_for(task: Task | None, values: pd.Series, reader: Reader, registry: Registry) -> Target:
    if task and task.target_kind:
        name, kind = str(values.name), registry.get(ColumnKind, task.target_kind)
        return Target(pd.Series(items.parse(name, values, kind), name=name))
    outcome = "class" if values.name in reader.spec.category else task.outcome if task else None
    # Only a number that is not `saved` is searched for totals there.
    return read_target(values, reader, outcome, saved=reader.spec.data is not None)


def _require_used(spec: Spec, task: Task) -> None:
    if spec.sets("coverage") and not task.overrides(Task, "with_intervals"):
        raise InputError(f"--coverage is for intervals, and {task.name} has none. Leave it out.")
    if spec.sets("positive") and len(task.cases.labels) != 2:
        raise InputError(
            f"--positive names one of two classes, and this {task.name} has "
            f"{len(task.cases.labels) or 'none'}. Leave it out."
        )


def _claim(target: pd.Series, loss: Loss | None, registry: Registry) -> tuple[Task, str]:
    claims = [(task, claim) for task in registry.all(Task) if (claim := task.claim(target))]
    claims.sort(key=lambda pair: pair[1].strength, reverse=True)
    if not claims:
        raise InputError(f'No task suits the target "{target.name}". Name one with --task.')
    judged = [task for task, _ in claims if loss and task.outcome == loss.outcome]
    if loss and judged and judged[0] is not claims[0][0]:
        return judged[0], f"the loss {loss.name} judges a {loss.outcome}"
    return claims[0][0], claims[0][1].reason


def require_suited(loss: Loss | None, task: Task, of: str) -> None:
    if loss and loss.task not in (None, task.name):
        raise InputError(
            f'The loss "{loss.name}" is only for {loss.task}, and this is {task.name}.'
        )
    if loss and loss.outcome != task.outcome:
        raise InputError(
            f'The loss "{loss.name}" judges a {loss.outcome}, but {task.name}{of} '
            f"predicts a {task.outcome}. Choose another --loss or --task."
        )
