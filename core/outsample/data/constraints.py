"""Marks the inputs with which the answer may only rise, or only fall."""

from outsample.api import Task
from outsample.data.parsing.column import Direction
from outsample.data.parsing.names import find_column
from outsample.data.schema import Schema
from outsample.errors import InputError, listed
from outsample.spec import Spec

OPPOSITE: dict[Direction, Direction] = {"increasing": "decreasing", "decreasing": "increasing"}


def with_constraints(schema: Schema, task: Task, spec: Spec, where: str) -> Schema:
    """Raises InputError for a constraint that cannot be kept."""
    asked: dict[str, Direction] = {}
    for direction in OPPOSITE:
        for given in getattr(spec, direction):
            _require_ordered(task, direction)
            name = find_column(given, schema.order, where)
            _require_number(schema, name, direction)
            if asked.setdefault(name, direction) != direction:
                raise InputError(f'"{name}" is both --increasing and --decreasing. Keep one.')
    columns = tuple(
        column.model_copy(update={"monotone": _turned(asked[column.read_from], task)})
        if column.read_from in asked and column.kind in ("number", "boolean")
        else column
        for column in schema.columns
    )
    return schema.model_copy(update={"columns": columns}) if asked else schema


def constraints_of(schema: Schema, task: Task) -> dict[str, Direction]:
    """By input: how the answer moves as it rises. Of two classes, that is the positive one's."""
    return {each.name: _turned(each.monotone, task) for each in schema.columns if each.monotone}


def _turned(direction: Direction, task: Task) -> Direction:
    """From the positive class's probability to the second class's score, or back."""
    return OPPOSITE[direction] if task.cases.positive == 0 else direction


def _require_ordered(task: Task, direction: Direction) -> None:
    labels = task.cases.labels
    if len(labels) > 2 or not (labels or task.outcome == "number"):
        has = f"{len(labels)} classes" if labels else "neither"
        raise InputError(
            f"--{direction} is for a number or for two classes, and this {task.name} has {has}."
        )
    if labels and task.cases.positive is None:
        raise InputError(
            f"--{direction} speaks of the positive class's probability. Say which class that is "
            f"with --positive: the labels are {listed(labels)}."
        )


def _require_number(schema: Schema, name: str, direction: Direction) -> None:
    kinds = [column.kind for column in schema.given if column.read_from == name]
    if not kinds:
        raise InputError(f'--{direction} names "{name}", which is not an input of the model.')
    if not {"number", "boolean"} & set(kinds):
        raise InputError(
            f'--{direction} needs numbers, and "{name}" was read as a {kinds[0]}. Write its '
            "values as numbers, in their order."
        )
    if schema.past and name in schema.past.bars.values():
        raise InputError(f'"{name}" is part of a price bar, whose features cannot be constrained.')
