"""Loads rows with their answers, as a stored model reads them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from outsample.api import Cases, Label, Loss
from outsample.data.dataset import Dataset, ProblemSpec, Rows, taken
from outsample.data.fingerprint import fingerprint
from outsample.data.identity import Identity
from outsample.data.parsing.cells import wrong_cell
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.names import find_column, match
from outsample.data.parsing.truths import truth_of
from outsample.data.parsing.words import key
from outsample.data.reading import title
from outsample.data.time.table import with_past
from outsample.errors import InputError, listed
from outsample.model.ensemble import NamedLoss
from outsample.registry import Registry, parse_part
from outsample.spec import Spec
from outsample.spec.section import several
from outsample.stages.load.answers import columns_of_loss, read_truth
from outsample.stages.load.files import Examples, read_examples
from outsample.stages.load.roles import groupings, guides, rows_counted_in, rows_renumbered, weigh
from outsample.stages.load.tasks import require_suited, target_for

OPTIONAL = {"by", "weight", "group"}


def load_labelled(
    problem: ProblemSpec, spec: Spec, registry: Registry, inherited: Collection[str] = ()
) -> Dataset:
    """The spec's data, with the model's own columns, labels and decision rule.

    The data may lack the columns of those settings that are only `inherited` from its run.
    """
    assert spec.data is not None
    table = read_examples(spec.data, spec, registry)
    for setting in OPTIONAL & set(inherited):
        names = several(getattr(spec, setting))
        if absent := [name for name in names if not match(name, table.frame.columns.tolist())]:
            left = tuple(name for name in names if name not in absent)
            spec = spec.model_copy(update={setting: left if setting == "by" else None})
            note = f"Its run had --{setting} {listed(absent)}, which the data lacks. Left it out."
            table = replace(table, notes=(*table.notes, note))
    with rows_renumbered(table.row_in_file):
        return _dataset(
            table, replace(problem, loss=judging_loss(problem, spec, registry)), spec, registry
        )


def judging_loss(problem: ProblemSpec, spec: Spec, registry: Registry) -> Loss:
    """The model's own, if it has a decision rule. Of any other, a model keeps only the name."""
    if not isinstance(problem.loss, NamedLoss):
        return problem.loss
    name = parse_part(written := spec.loss or problem.loss.written)[0]
    if name == problem.loss.written and registry.find(Loss, name) is None:
        raise InputError(
            f'The model\'s loss, "{name}", is not installed. Name another with --loss.'
        )
    require_suited(loss := registry.get(Loss, written), problem.task, "")
    return loss


def _dataset(table: Examples, problem: ProblemSpec, spec: Spec, registry: Registry) -> Dataset:
    task, loss, frame, where = problem.task, problem.loss, table.frame, title(spec.data)
    answered = task.needs_target or match(spec.target or "", frame.columns.tolist())
    name = find_column(spec.target or "", frame, where) if answered else ""
    target = frame[name] if name else pd.Series(0, frame.index, name="")
    others = frame.drop(columns=name) if name else frame
    reader = Reader(others, spec, table.separator)
    timed = with_past(others, target, spec, reader, registry, calendar=False)
    spec, target = timed.spec, timed.target
    if name:
        read = target_for(task, target, reader, registry)
        target = _as_learned(read.values, task.cases) if task.cases.labels else read.values
    schema = problem.schema.spelled(spec)
    own = frame.rename(columns={name: problem.target}) if name else frame
    schema.check_file(own, table.separator)
    own = schema.frame(own)
    if schema.past and schema.past.level:  # a series' first row serves only as the past
        target = target.mask(own[schema.past.level.input].isna())
    if not target.notna().any():
        raise InputError(f'No row of {where} has a value for the target "{name}".')
    weight = spec.weight and find_column(spec.weight, frame, where)
    kept, weights = weigh(frame, weight, target, reader)
    with rows_counted_in(kept):
        used, beside = taken(own, kept), taken(timed.frame, kept)
        if not schema.read_by_loss:  # a model keeps them only for a decision rule
            costs = columns_of_loss(loss, used, reader, where)
            schema = schema.model_copy(update={"read_by_loss": costs})
        inputs, read_by_loss = schema.parse(used), schema.loss_columns(used)
        named = {role: find_column(each, beside, where) for role, each in spec.roles.items()}
        roles = guides(named, beside, reader)
    truth = read_truth(task, taken(target, kept) if name else None, inputs, weights, read_by_loss)
    loss.check(truth)
    naive = timed.with_features(False, 0).naive
    notes = [
        f"Left out {len(frame) - len(kept):,} of the rows, for want of an answer, weight or past."
    ]
    return Dataset(
        replace(problem, schema=schema),
        Rows(inputs, truth, roles, naive=None if naive is None else taken(naive, kept)),
        given_test=len(kept),
        fingerprint=fingerprint(inputs, truth, roles.values()),
        notes=(*table.notes, *notes * (len(kept) < len(frame))),
        table=frame,
        positions=kept,
        identity=Identity(columns=()),
        groupings=groupings(frame, kept, spec, reader),
    )


def _as_learned(target: pd.Series, cases: Cases) -> pd.Series:
    """Each label as the model spells it. Raises InputError for one that it does not know."""
    codes, found = pd.factorize(target)
    labels = [_label(each, cases) for each in found.tolist()]
    if None in labels:
        wanted = f"one of the model's labels ({listed(cases.labels)})"
        raise wrong_cell(str(target.name), wanted, target, codes == labels.index(None))
    return pd.Series(np.array([*labels, None], object)[codes], name=target.name)


def _label(given: Label, cases: Cases) -> Label | None:
    for spelling in (str, lambda word: key(word, True), truth_of):
        wanted = spelling(str(given))
        alike = [label for label in cases.labels if spelling(str(label)) == wanted]
        if len(alike) == 1 and wanted is not None:
            return alike[0]
    return next((label for label in cases.labels if _same_number(label, given)), None)


def _same_number(first: Label, second: Label) -> bool:
    """A spreadsheet drops the zeros of a code such as 007."""
    try:
        return float(first) == float(second)
    except ValueError:
        return False
