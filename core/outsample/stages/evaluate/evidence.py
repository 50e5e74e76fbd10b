"""Gathers what the checks examine, and runs them."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, GroupedLoss, Loss, Observed, Scored
from outsample.data.dataset import Rows, units_of
from outsample.data.identity import repeats_by_nature, row_hashes
from outsample.execution import JobError
from outsample.stages.evaluate.baseline import Baseline

SCREENED_COLUMNS = 4


def scored(rows: Rows, predictions: Array, loss: Loss, baseline: Baseline) -> Scored:
    seen = observed(rows)
    return Scored(
        **vars(seen),
        predictions=predictions,
        losses=GroupedLoss.of(loss, predictions, rows.truth, seen.units),
        baseline=GroupedLoss.of(baseline.loss, baseline.guesses(rows), rows.truth, seen.units),
    )


def examine(evidence: Evidence, checks: Sequence[Check]) -> tuple[list[Finding], list[str]]:
    """The findings, and a sentence for each check that failed: that must not cost the model."""
    findings, failures = [], []
    for check in checks:
        if check.outcomes is not None and evidence.task.outcome not in check.outcomes:
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                findings += check.examine(evidence)
        except Exception as error:
            failures.append(f"The check {check.name} did not run: {JobError.of(error)}")
    return findings, failures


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
