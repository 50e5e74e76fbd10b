"""Makes a dataset for a task that makes its own rows from a table's series."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Array, ColumnKind, Loss, Task, Truth
from outsample.api.tables.dtypes import typed
from outsample.api.tables.frames import frame_of
from outsample.data.dataset import Dataset, ProblemSpec, Rows
from outsample.data.fingerprint import fingerprint
from outsample.data.identity import Identity
from outsample.data.inputs import read_inputs
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import find_column
from outsample.data.parsing.sentinels import NINES, find_sentinels, written
from outsample.data.reading import title
from outsample.data.schema import Column, Schema
from outsample.data.target import read_target
from outsample.data.time.periods import moments
from outsample.data.time.series import SAMPLED, SeriesSchema, clock_times, has_offsets, zone_of
from outsample.errors import InputError
from outsample.model.encoding import column_widths
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load.function_loss import function_loss
from outsample.stages.load.roles import groupings
from outsample.stages.load.tasks import require_suited


def reduced(
    frame: pd.DataFrame,
    target: pd.Series | None,
    task: Task,
    spec: Spec,
    reader: Reader,
    registry: Registry,
    function: Callable[..., Any] | None,
) -> Dataset:
    if target is None or getattr(spec, task.spec_keys[0]) is None:
        raise InputError(f"The task {task.name} needs --target and --{task.spec_keys[0]}.")
    where, name = title(spec.data), str(target.name)
    if not len(frame):
        raise InputError(f"There are no rows in {where}.")
    if name in spec.known:
        raise InputError(f'--known names the target "{name}". It is for columns known ahead.')
    series, table, notes = _parsed(frame, target, task, spec, reader, registry)
    loss = registry.get(Loss, spec.loss or task.default_loss)
    if function is not None:
        some = table[name].dropna().to_numpy()[:1000, None]
        loss = function_loss(
            function, task.outcome, Truth(values=some, weights=np.ones(len(some))), registry
        )
    require_suited(loss, task, f' of "{name}"')
    settings = {key: getattr(spec, key) for key in task.spec_keys} | {
        "known": (known := tuple(find_column(each, frame, where) for each in spec.known)),
        "target": name,
        "time": series.columns[0].name,
        "series": series.keys,
        "zone": None if series.local else series.zone,
        "tested": spec.data is not None,
    }
    if lost := [each for each in known if each not in [c.name for c in series.columns[2:]]]:
        raise InputError(" ".join([f'--known names "{lost[0]}", which is not an input.', *notes]))
    if loss.reads:
        raise InputError(f"A loss that reads a column, as {loss} does, does not suit {task.name}.")
    made = task.reduce(table, settings, loss, spec.seconds)
    loss.check(made.truth)
    kinds = [kind for each in task.column_kinds if (kind := registry.find(ColumnKind, each))]
    columns = tuple(_column(values, kinds) for _, values in made.inputs.items())
    schema = Schema(columns=columns, series=series)
    about, rows = made.table.iloc[made.positions].reset_index(drop=True), np.arange(len(made.truth))
    nothing = Truth(values=np.zeros((0, 1)), weights=np.zeros(0))
    return Dataset(
        ProblemSpec(name, schema, made.task, loss, column_widths(schema, registry)),
        Rows(made.inputs, made.truth, {"unit": pd.Series(made.units)}, naive=made.naive),
        given_test=0,
        fingerprint=fingerprint(table, nothing, ()),
        notes=(f"Task: {task.name}.", *made.notes, *notes),
        table=about,
        positions=rows,
        identity=Identity(columns=()),
        groupings=groupings(about, rows, spec, reader),
        reduction=replace(made, table=made.table[[]]),  # only its length is still needed
    )


def _parsed(
    frame: pd.DataFrame,
    target: pd.Series,
    task: Task,
    spec: Spec,
    reader: Reader,
    registry: Registry,
) -> tuple[SeriesSchema, pd.DataFrame, tuple[str, ...]]:
    where, name = title(spec.data), str(target.name)
    time, *keys = (find_column(each, frame, where) for each in (spec.time or "", *spec.series))
    column = reader.read(time, times := frame[time])[0]
    if column.kind not in ("date", "number"):
        moments(times)
    local, zone = False, None
    if column.kind == "date" and has_offsets(times):
        # Days are the same days across a change of the clocks, while hours go by UTC.
        local = _time_of_day(column.parse(clock_times(times.head(SAMPLED)))).nunique() == 1
        if not local or times.dtype.kind == "M":
            zone = zone_of(times, column)
    series = SeriesSchema(
        keys=tuple(dict.fromkeys(keys)),
        columns=(column,),
        whole=tuple(
            each
            for each in (*keys, time)
            if frame[each].dtype.kind in "iu" and (each != time or column.kind == "number")
        ),
        zone=zone,
        local=local,
    )
    real = _constants(target, [frame[each] for each in keys], spec)
    answers = read_target(target, reader, task.outcome, spec.data is not None, real)
    values = task.encode(answers.values)[:, 0]
    if np.isnan(values).all():
        raise InputError(f'No row of {where} has a value for the target "{name}".')
    aside = {time, *keys, *(find_column(each, frame, where) for each in spec.drop)}
    categories = {find_column(each, frame, where) for each in spec.category}
    inputs = read_inputs(frame, aside, categories, reader, task, ())
    table = frame_of(series.keyed(frame) | {name: values} | dict(inputs.parsed.items()))
    columns = (column, reader.number(name, target)[0], *inputs.columns)
    return series.model_copy(update={"columns": columns}), table, inputs.notes


def _constants(target: pd.Series, keys: list[pd.Series], spec: Spec) -> list[str]:
    """Values that look like a code for no value, but are just all that some series ever is."""
    numbers = pd.to_numeric(typed(target), errors="coerce").astype(np.float64)
    if not (keys and (found := find_sentinels(numbers.to_numpy(), spec.not_missing))):
        return []
    changing = numbers[numbers.groupby(keys, observed=True).transform("nunique") > 1]
    suspects = [value for value in found.values if value > 0 and not (changing == value).any()]
    return [word for word in map(written, suspects) if not NINES.fullmatch(word)]


def _time_of_day(times: Array) -> pd.Series:
    return pd.Series(times - times.astype("datetime64[D]"))


def _column(values: pd.Series, kinds: list[ColumnKind]) -> Column:
    name = str(values.name)
    if values.dtype == object:
        kind = next(kind for kind in kinds if kind.recognizes(values.iloc[0]))
        return Column(name=name, kind=kind.name, plugin=kind)
    return Column(name=name, kind="category" if values.dtype == "category" else "number")
