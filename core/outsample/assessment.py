"""Measures a stored model on answered rows: the load and evaluate stages, with nothing between."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from outsample.api import Array, Check, Finding, Loss, figure
from outsample.data.dataset import Dataset, Rows
from outsample.data.identity import cells_of, repeats_by_nature, row_hashes
from outsample.errors import InputError
from outsample.model import Model
from outsample.model.record import TrainedRows
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate import assess
from outsample.stages.evaluate.diagnostics import Diagnostics, inspect
from outsample.stages.evaluate.measurement import Measurement
from outsample.stages.evaluate.segments import as_spelled
from outsample.stages.load.labelled import load_labelled
from outsample.stages.split import as_test_rows

SECONDS_TO_INSPECT, MOST_PREDICTIONS = 3.0, 120_000


@dataclass(frozen=True)
class Assessed:
    spec: Spec
    dataset: Dataset
    rows: Rows
    model: Model
    measured: Measurement
    diagnostics: Diagnostics
    trained_rows: int | None
    """How many of the rows it was trained on. None if that cannot be told."""
    new_rows_loss: float | None
    """On the others, if there are some."""
    notes: tuple[str, ...]


def assessed(
    model: Model,
    spec: Spec,
    registry: Registry,
    seen: Callable[[Dataset], Array] | None = None,
    inherited: Collection[str] = (),
) -> Assessed:
    """`seen` tells which rows a model that has no record of them was trained on."""
    if model.problem.schema.series:
        raise InputError("A forecaster is measured by its run's backtests. Run it on the new rows.")
    dataset = load_labelled(model.problem, spec, registry, inherited)
    problem, rows, began = dataset.problem, as_test_rows(dataset), time.monotonic()
    if len(rows) < 2:
        raise InputError("A loss and its interval need at least 2 rows that have an answer.")
    said = model.predictions(rows.inputs)
    pace, checks = len(rows) / max(time.monotonic() - began, 1e-6), registry.all(Check)
    coverage = spec.coverage if model.training or seen else None
    untuned = registry.get(Loss, spec.loss) if spec.loss else None
    measured = assess(
        model, problem, rows, said, checks, dataset.groupings, coverage, None, untuned
    )
    if model.training:
        seen = partial(_among, model.training.rows, "time" in model.training.settings)
    count = new_loss = None
    try:
        if seen is None:
            raise InputError("it is from an earlier release, and keeps no record of its rows")
        new = np.flatnonzero(~seen(dataset))
        count = len(rows) - len(new)
        some = f"{count:,}" if count else "none"
        note = f"The model was trained on {some} of the {len(rows):,} rows."
        if len(new):
            new_loss = float(problem.loss.risk(said[new], rows.truth.take(new)))
    except InputError as why:
        note = f"It cannot be told whether the model was trained on some of these rows: {why}."
    earlier = [
        each.model_copy(update={"message": f"When it was trained: {each.message}"})
        for each in model.findings
        if each.kind not in {finding.kind for finding in measured.findings}
    ]
    findings = [*_flattered(count, len(rows), new_loss), *earlier, *measured.findings]
    diagnostics, affordable = Diagnostics(), int(min(MOST_PREDICTIONS, SECONDS_TO_INSPECT * pace))
    if not spec.no_report:
        diagnostics = inspect(model, problem.loss, rows, said, affordable)
    measured = replace(measured, findings=findings, segments=as_spelled(measured.segments, dataset))
    notes = (note, *dataset.notes)
    return Assessed(spec, dataset, rows, model, measured, diagnostics, count, new_loss, notes)


def _among(trained: TrainedRows, timed: bool, dataset: Dataset) -> Array:
    schema, inputs = dataset.problem.schema, dataset.rows.inputs
    cells = cells_of(schema.given, inputs)
    if trained.copies is not None:
        alike = np.isin(row_hashes(cells, len(inputs)), trained.copies)
        named = np.zeros_like(alike)
        if trained.identity.id:
            with suppress(InputError):  # the data lacks the id
                named = np.isin(trained.identities(dataset, cells), trained.keys)
        if (changed := np.count_nonzero(named & ~alike)) > np.count_nonzero(named & alike):
            raise InputError(
                f'{alike.sum():,} are copies, and {changed:,} have the "{trained.identity.id}" of '
                "a training row but other inputs. Either their values were edited, or other rows "
                "were given those numbers"
            )
        return alike | named
    by_inputs = set(trained.identity.names) == {name for name, _ in cells}
    if by_inputs and repeats_by_nature(cells, len(trained.keys)):
        raise InputError("different rows often have the same inputs, and it has no --id")
    return trained.among(dataset, schema, inputs, timed)


def _flattered(trained: int | None, rows: int, new_loss: float | None) -> list[Finding]:
    if not trained:
        return []
    rest = "Bring rows that it has not seen."
    if new_loss is not None:
        rest = f"On the other {rows - trained:,}, its loss is {figure(new_loss)}."
    message = (
        f"The model was trained on {trained:,} of these {rows:,} rows, so these figures flatter "
        f"it. {rest}"
    )
    return [Finding(kind="trained_rows", message=message, figures={"rows": trained})]
