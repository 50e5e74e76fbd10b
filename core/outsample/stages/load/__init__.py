"""The load stage: from a spec to a dataset."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Loss, Task
from outsample.api.tables.limits import TableTooLargeError, check_size
from outsample.data.constraints import with_constraints
from outsample.data.dataset import Dataset, ProblemSpec, Rows, Sample, given_cells, taken
from outsample.data.fingerprint import fingerprint
from outsample.data.identity import Identity
from outsample.data.inputs import read_inputs
from outsample.data.parsing.cells import CellError
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import find_column, match
from outsample.data.reading import appended, title
from outsample.data.schema import Schema
from outsample.data.time.table import with_past
from outsample.errors import InputError, RowsError
from outsample.model.encoding import column_widths, encodable_kinds
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load.answers import columns_of_loss, read_truth
from outsample.stages.load.batches import Limit, is_pipe
from outsample.stages.load.files import Examples, check_marks, read_examples
from outsample.stages.load.function_loss import function_loss
from outsample.stages.load.reduced import reduced
from outsample.stages.load.roles import groupings, guides, rows_counted_in, weigh
from outsample.stages.load.tasks import named_task, set_task, target_name

WHOLE_TEST_CELLS = 5_000_000  # of a test file, which are kept however small the sample is


def load(
    spec: Spec, registry: Registry, usual_task: str | None = None, recorded: bool = False
) -> Dataset:
    """Read the spec's data, and its test file if it has one. A table beyond memory is sampled.

    The `usual_task`, that of earlier models, stands in for the one that the target suggests. A
    `recorded` spec has the `max_rows` of its run, so the memory here must not choose another.
    """
    if spec.data is None:
        raise InputError('The spec has no "data". Name the file to learn from.')
    if spec.max_rows is None:
        try:
            return _load(spec.data, spec, registry, usual_task, limited=False)
        except TableTooLargeError as error:
            if recorded or spec.as_of:
                raise InputError(f"The run read every row, and must again. {error}") from None
            if spec.horizon:  # a sample would leave series without a forecast
                raise
            if is_pipe(spec.data) or (spec.test and is_pipe(spec.test)):
                raise InputError(f"{error} To sample a pipe, give --max-rows.") from None
    return _load(spec.data, spec, registry, usual_task, limited=True)


def _load(
    data: str, spec: Spec, registry: Registry, usual_task: str | None, limited: bool
) -> Dataset:
    asked = named_task(spec, registry, usual_task)
    table = read_examples(data, spec, registry, Limit(spec.max_rows, asked) if limited else None)
    frame, notes, given_test, sample = table.frame, table.notes, 0, table.sample
    name = target_name(table, spec, asked)
    name = name and find_column(name, frame, title(data))
    if spec.test is not None:
        test = read_examples(spec.test, spec, registry, _limit_of_test(table, asked, spec))
        unread = filter(None, (*spec.drop, spec.folds))
        dropped = {find_column(each, frame, title(data)) for each in unread}
        dropped -= {find_column(each, frame, title(data)) for each in spec.by}
        needed = [each for each in frame if each not in dropped]
        check_marks(table, test, needed, spec)
        frame = appended(frame, test.frame, needed, title(spec.test))
        notes, given_test, sample = notes + test.notes, len(test.frame), _sample_of(table, test)
    inputs, target = (frame.drop(columns=name), frame[name]) if name else (frame, None)
    own = len(table.frame)

    def in_file(row: int) -> int:
        return table.row_in_file(row) if row < own else test.row_in_file(row - own)

    try:
        dataset = assemble(
            inputs,
            target,
            spec,
            registry,
            given_test=given_test,
            separator=table.separator,
            usual_task=usual_task,
            sample=sample,
        )
    except CellError as error:
        if error.row < own:
            raise error.at(in_file(error.row)) from None
        raise InputError(f"In {title(spec.test)}: {error.at(in_file(error.row))}") from None
    except RowsError as error:
        if max(error.args[0]) < own:
            raise error.counted(in_file) from None
        both = f"{title(data)} and " * (min(error.args[0]) < own)
        raise InputError(f"In {both}{title(spec.test)}: {error.counted(in_file)}") from None
    except InputError as error:
        if sample and not isinstance(error, TableTooLargeError):
            raise InputError(f"In the sample of {len(frame):,} rows: {error}") from None
        raise
    return replace(dataset, notes=dataset.notes + notes, max_rows=table.max_rows)


def _limit_of_test(table: Examples, task: Task | None, spec: Spec) -> Limit | None:
    """A test file is sampled only if it is long, or to keep to the series that have their past."""
    if table.max_rows is None:
        return None
    ceiling = table.sample.threshold if table.sample and spec.series else np.inf
    rows = max(table.max_rows, WHOLE_TEST_CELLS // len(table.frame.columns))
    return Limit(rows, task, True, ceiling)


def _sample_of(table: Examples, test: Examples) -> Sample | None:
    """Of their rows in turn."""
    if not (drawn := table.sample or test.sample):
        return None
    positions, weights = [], []
    for each in (table, test):
        rows = len(each.frame)
        positions.append(np.arange(rows) if each.positions is None else each.positions)
        weights.append(each.sample.weights if each.sample else np.ones(rows))
    draws = table.sample.draws if table.sample else None
    if draws is not None:  # each test row is a draw of its own
        draws = np.append(draws, -1 - np.arange(len(test.frame)))
    return replace(
        drawn, positions=np.concatenate(positions), weights=np.concatenate(weights), draws=draws
    )


def assemble(
    frame: pd.DataFrame,
    target: pd.Series | None,
    spec: Spec,
    registry: Registry,
    *,
    given_test: int = 0,
    separator: str | None = None,
    usual_task: str | None = None,
    function: Callable[..., Any] | None = None,
    sample: Sample | None = None,
) -> Dataset:
    """Make a dataset of a table and its target. `function` stands in for the spec's loss."""
    where, reader = title(spec.data), Reader(frame, spec, separator)
    check_size(8 * frame.size, where)
    if (asked := named_task(spec, registry, usual_task)) and asked.spec_keys:
        return reduced(frame, target, asked, spec, reader, registry, function)
    if unanswered := target is None:
        target = pd.Series(0, frame.index, name="")
    calendar = asked is None or asked.needs_target
    given = frame.columns.tolist()
    table = (
        frame
        if target.name in given
        else pd.concat([frame, target.rename(str(target.name))], axis=1)
    )
    timed = with_past(frame, target, spec, reader, registry, calendar)
    loss = registry.get(Loss, spec.loss) if spec.loss else None
    task, read, notes = set_task(
        None if unanswered else timed.target, asked, reader, spec, loss, registry
    )
    loss = loss or registry.get(Loss, task.default_loss)
    timed = timed.with_features(task.differenced, given_test)
    frame, spec = timed.frame, timed.spec
    target, unknown = timed.without_a_past(timed.target if read is None else read)
    notes += unknown

    named = {"id": spec.id, "weight": spec.weight, **spec.roles}
    roles = {role: _input(name, frame, target, where) for role, name in named.items() if name}
    aside = {*roles.values(), *(_input(name, frame, target, where) for name in spec.drop)}
    categories = {
        _input(name, frame, target, where) for name in spec.category if name != target.name
    }
    weight = roles.pop("weight", None)
    kept, weights = weigh(frame, weight, target, reader)
    if sample:
        weights = weights * sample.weights[kept]
    used = taken(frame, kept)
    with rows_counted_in(kept):
        inputs = read_inputs(used, aside, categories, reader, task, encodable_kinds(registry))
        files = [c.name for c in inputs.columns if c.plugin and c.plugin.endings]
        schema = Schema(
            columns=inputs.columns,
            read_by_loss=columns_of_loss(loss, used, reader, where),
            id=roles.get("id", files[0] if files else None),
            keys=tuple(roles[role] for role in ("series", "time") if role in roles),
            order=tuple(name for name in given if name != weight),
            past=timed.past,
            read_by_past=timed.reads,
        )
        read_by_loss = schema.loss_columns(used)
        by_role = guides(roles, used, reader)
    if (level := timed.past and timed.past.level) and level.input not in inputs.parsed:
        raise InputError(f'The target is learned relative to "{level.input}". Do not drop that.')
    if not inputs.columns:
        nothing = f"There is no column to learn from in {where}, besides the target."
        raise InputError(" ".join([nothing, *inputs.notes]))
    schema = with_constraints(schema, task, spec, where)
    labels = task.cases.labels
    check_size(4 * len(kept) * len(labels), f"a target of {len(labels)} classes")
    answers = None if unanswered else taken(target, kept)
    truth = read_truth(task, answers, inputs.parsed, weights, read_by_loss)
    if function is not None:
        loss = function_loss(function, task.outcome, truth, registry)
    loss.check(truth)
    naive = None if timed.naive is None else taken(timed.naive, kept)
    rows = Rows(inputs.parsed, truth, by_role, naive=naive)
    problem = ProblemSpec(str(target.name), schema, task, loss, column_widths(schema, registry))
    return Dataset(
        problem,
        rows,
        given_test=len(kept) - int(np.searchsorted(kept, len(frame) - given_test)),
        fingerprint=fingerprint(rows.inputs, truth, rows.roles.values()),
        notes=(*notes, *inputs.notes),
        table=table,
        positions=kept,
        identity=_identity(used, problem, rows, [n for n in given if n not in aside], spec),
        sample=sample,
        groupings=groupings(table, kept, spec, reader),
    )


def _identity(
    table: pd.DataFrame, problem: ProblemSpec, rows: Rows, others: list[str], spec: Spec
) -> Identity:
    schema, named = problem.schema, {role: str(each.name) for role, each in rows.roles.items()}
    if "id" in named:
        return Identity(id=named["id"], columns=schema.keys)
    keys = list(dict.fromkeys(named[role] for role in ("group", "series", "time") if role in named))
    # Labels that were left out as ids may become an input, but only of a task that reads labels.
    if spec.as_of or "category" not in problem.task.column_kinds:
        return Identity(columns=(*keys, *dict.fromkeys(c.read_from for c in schema.given)))
    return Identity.chosen(table, given_cells(schema, rows.inputs, rows.roles), keys, others)


def _input(name: str, frame: pd.DataFrame, target: pd.Series, where: str) -> str:
    if name not in frame.columns and match(name, [str(target.name)]):
        raise InputError(f'"{target.name}" is the target, so it can have no other use.')
    return find_column(name, frame, where)
