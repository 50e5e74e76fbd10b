"""Gathers what the checks examine, and runs them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from outsample.api import (
    Array,
    Assessment,
    Check,
    Evidence,
    Finding,
    GroupedLoss,
    Loss,
    Observed,
    Scored,
)
from outsample.data.dataset import Rows, units_of
from outsample.data.identity import repeats_by_nature, row_hashes
from outsample.data.schema import Schema
from outsample.execution import JobError
from outsample.stages.evaluate.baseline import Baseline, unruled

SCREENED_COLUMNS = 4


@dataclass(frozen=True)
class Predicted:
    """Rows, with the model's predictions and the baseline's."""

    rows: Rows
    predictions: Array
    loss: Loss
    guesses: Array
    baseline_loss: Loss

    @staticmethod
    def of(rows: Rows, predictions: Array, loss: Loss, baseline: Baseline) -> "Predicted":
        return Predicted(rows, predictions, loss, baseline.guesses(rows), baseline.loss)

    def take(self, at: Array) -> "Predicted":
        rows, predictions, guesses = self.rows.take(at), self.predictions[at], self.guesses[at]
        return replace(self, rows=rows, predictions=predictions, guesses=guesses)

    @property
    def risk(self) -> float:
        return float(self.loss.risk(self.predictions, self.rows.truth))

    @cached_property
    def scored(self) -> Scored:
        seen, truth = observed(self.rows), self.rows.truth
        return Scored(
            **vars(seen),
            predictions=self.predictions,
            losses=GroupedLoss.of(self.loss, self.predictions, truth, seen.units),
            baseline=GroupedLoss.of(self.baseline_loss, self.guesses, unruled(truth), seen.units),
        )


def examine(
    evidence: Assessment, checks: Sequence[Check], schema: Schema
) -> tuple[list[Finding], list[str]]:
    """The findings, and a sentence for each check that failed: that must not cost the model."""
    findings, failures = [], []
    for check in checks:
        # One for certain outcomes takes the rows for a table's own.
        outcome = None if evidence.task.spec_keys else evidence.task.outcome
        if check.outcomes is not None and outcome not in check.outcomes:
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                trained = isinstance(evidence, Evidence) and evidence
                findings += check.examine(trained) if trained else check.assess(evidence)
        except Exception as error:
            failures.append(f"The check {check.name} did not run: {JobError.of(error)}")
    return [_by_source(finding, schema) for finding in findings], failures


def _by_source(finding: Finding, schema: Schema) -> Finding:
    """Naming the table's own columns, as --drop and --accept do."""
    sources = {column.name: column.read_from for column in schema.columns}
    columns = dict.fromkeys(sources.get(name, name) for name in finding.columns)
    return finding.model_copy(update={"columns": list(columns)})


def observed(rows: Rows) -> Observed:
    given = {role: column for role, column in rows.roles.items() if role != "unit"}
    return Observed(rows.inputs.select_dtypes(exclude=object), rows.truth, units_of(rows), given)


def copied(development: Rows, test: Rows) -> Array:
    """Which test rows repeat a development row, answer and all, where chance would not."""

    def hashed(rows: Rows, columns: slice) -> pd.Series:
        inputs = row_hashes(list(rows.inputs.iloc[:, columns].items()), len(rows))
        values = rows.truth.values
        return pd.Series(inputs + pd.util.hash_array(values @ np.arange(1.0, values.shape[1] + 1)))

    if repeats_by_nature(list(development.sample(20_000).inputs.items()), len(development)):
        return np.zeros(len(test), bool)
    # Most tables are cleared by their first columns, without hashing the rest.
    for columns in (slice(SCREENED_COLUMNS), slice(None)):
        if not (repeats := hashed(test, columns).isin(hashed(development, columns))).any():
            break
    return repeats.to_numpy()
