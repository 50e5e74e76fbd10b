"""Predicts for a table that comes in batches."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import pandas as pd

from outsample.api import Table
from outsample.data.parsing.cells import CellError
from outsample.data.parsing.items import anchored
from outsample.data.reading import read_table, title
from outsample.errors import ForecastWarning, InputError
from outsample.model import Model
from outsample.model.explanation.background import standing_in
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.prediction.drift import Watch


def answers(
    model: Model,
    batches: Iterable[Table | pd.DataFrame],
    spec: Spec,
    watch: Watch | None = None,
    answer: Callable[[Model, pd.DataFrame], pd.DataFrame] = Model.predict_table,
    explains: bool = False,
) -> Iterator[pd.DataFrame]:
    """One table of predictions for each batch of rows."""
    schema = (model := _spelled(model, spec)).problem.schema
    files = {name: kind for name, kind in schema.plugins.items() if kind.endings}
    if spec.images and not files:
        raise InputError("--images does not apply: the model reads no images. Leave it out.")
    tables: Iterable[Table] = (each if isinstance(each, Table) else Table(each) for each in batches)
    if schema.past and schema.past.reach:  # a row's past may be in any batch
        parts = list(tables)
        whole = pd.concat([part.frame for part in parts], ignore_index=True)
        tables = [replace(parts[0], frame=whole)]
    done = 0
    for table in tables:
        batch = anchored(table.frame, files, list(files.values()), spec.data, spec)
        try:
            schema.check_file(batch, table.separator)
            if explains and model.background is None and model.problem.task.explainable:
                # The first batch serves them all, so that every row has the same base.
                model = replace(model, background=standing_in(schema.parse(schema.frame(batch))))
            yield answer(model, batch)
            if watch:
                watch.see(model, schema.frame(batch))
        except CellError as error:
            raise error.at(done + error.row) from None
        done += len(batch)


def forecast(
    model: Model,
    history: Iterable[Table],
    future: Iterable[Table],
    spec: Spec,
    totals: list[str] | None,
) -> pd.DataFrame:
    """A series' rows may be in any batch, so each table is read whole. Either may have none."""
    model = _spelled(model, spec)

    def whole(batches: Iterable[Table]) -> pd.DataFrame | None:
        if not (parts := list(batches)):
            return None
        frame = pd.concat([part.frame for part in parts], ignore_index=True)
        model.problem.schema.check_file(frame, parts[0].separator)
        return frame

    with warnings.catch_warnings(record=True, action="always", category=ForecastWarning) as met:
        table = model.forecast(whole(history), whole(future), totals)
    doubts = [f"Warning: {each.message}" for each in met if each.category is ForecastWarning]
    table.attrs["notes"] = (*table.attrs["notes"], *doubts)
    return table


def with_background(model: Model, location: str, spec: Spec, registry: Registry) -> Model:
    """Explaining against the rows at `location`, which are spelled as the spec's own."""
    spelled, table = _spelled(model, spec), read_table(location, spec, registry)
    schema = spelled.problem.schema
    files = {name: kind for name, kind in schema.plugins.items() if kind.endings}
    try:
        schema.check_file(table.frame, table.separator)
        frame = anchored(table.frame, files, list(files.values()), location, spec)
        return replace(model, background=spelled.with_background(frame).background)
    except InputError as error:
        raise InputError(f"In {title(location)}: {error}") from None


def _spelled(model: Model, spec: Spec) -> Model:
    return replace(model, problem=replace(model.problem, schema=model.problem.schema.spelled(spec)))
