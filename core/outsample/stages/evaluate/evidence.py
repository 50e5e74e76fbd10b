"""Gathers what the checks examine, and runs them."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, GroupedLoss, Loss, Observed, Scored
from outsample.data.dataset import Rows, Split
from outsample.data.identity import repeats_by_nature, row_hashes
from outsample.execution import JobError
from outsample.stages.evaluate.baseline import Baseline
from outsample.stages.fit import Fit
from outsample.statistics.intervals import units_of
from outsample.training.trials import TrialRecord

SCREENED_COLUMNS = 4


def scored(rows: Rows, units: Array, predictions: Array, loss: Loss, baseline: Baseline) -> Scored:
    return Scored(
        **vars(_observed(rows, units)),
        predictions=predictions,
        losses=GroupedLoss.of(loss, predictions, rows.truth, units),
        baseline=GroupedLoss.of(baseline.loss, baseline.guesses(rows), rows.truth, units),
    )


def gather(
    fitted: Fit,
    split: Split,
    trials: Sequence[TrialRecord],
    validation: Scored,
    test: Scored,
    train_loss: float,
    dropped: Mapping[str, pd.Series],
    baseline: Baseline,
) -> Evidence:
    development = split.train
    problem, fold = development.problem, development.folds[0]
    complete = [trial.validation_loss for trial in trials if trial.state == "complete"]
    return Evidence(
        task=problem.task,
        loss=problem.loss,
        shipped_loss=fitted.loss,
        trivial=baseline.name,
        kinds={
            column.name: column.kind
            for column in problem.schema.given
            if column.name in test.inputs
        },
        development=_observed(development.rows, units_of(development.rows)),
        dropped={name: column.iloc[development.rows.origins] for name, column in dropped.items()},
        first_fold=(fold.train, fold.held_out),
        validation=validation,
        test=test,
        copied=_copied(development.rows, split.test),
        train_loss=train_loss,
        optimism=fitted.optimism,
        progress=np.minimum.accumulate(np.array(complete)).tolist(),
        profile=fitted.model.profile,
        predict=fitted.model.predictions,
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


def _observed(rows: Rows, units: Array) -> Observed:
    given = {role: column for role, column in rows.roles.items() if role != "unit"}
    return Observed(rows.inputs.select_dtypes(exclude=object), rows.truth, units, given)


def _copied(development: Rows, test: Rows) -> Array:
    def hashed(rows: Rows, columns: slice) -> pd.Series:
        inputs = row_hashes(list(rows.inputs.iloc[:, columns].items()), len(rows))
        values = rows.truth.values
        return pd.Series(inputs + pd.util.hash_array(values @ np.arange(1.0, values.shape[1] + 1)))

    if repeats_by_nature(list(development.sample(20_000).inputs.items()), len(development)):
        return np.zeros(len(test), bool)
    # Most tables are cleared by their first columns, without hashing the rest.
    for columns in (slice(SCREENED_COLUMNS), slice(None)):
        if not (copied := hashed(test, columns).isin(hashed(development, columns))).any():
            break
    return copied.to_numpy()
