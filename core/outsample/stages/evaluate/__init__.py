"""The evaluate stage: how wrong the model is on rows that played no part in making it, and why."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsample.api import Check, Evidence, Finding, GroupedLoss
from outsample.data.dataset import Split
from outsample.data.schema import Schema
from outsample.data.time.periods import uniqueness
from outsample.stages.evaluate.baseline import Baseline
from outsample.stages.evaluate.evidence import copied, examine, observed, scored
from outsample.stages.evaluate.held_out import HeldOut
from outsample.stages.evaluate.interval import risk_interval
from outsample.stages.fit import Fit
from outsample.training.trials import TrialRecord

ROWS_FOR_CHECKS = 1000  # of the training loss, where only the checks will read it
FEWEST_ROWS, ROWS_A_SECOND = 2000, 200  # of the training loss, for each second of the budget


@dataclass(frozen=True)
class Evaluation:
    train_loss: float
    validation_loss: float
    corrected_loss: float
    """The validation loss, plus the optimism of having chosen the ensemble by it."""
    test_loss: float
    test_interval: tuple[float, float]
    """A 95% interval for the loss on new rows."""
    baseline_loss: float
    """The test loss of the task's trivial prediction."""
    metrics: dict[str, float]
    baseline_metrics: dict[str, float]
    baseline: str
    """What the baseline does, to complete a sentence."""
    in_words: str
    test_rows: int
    effective_rows: tuple[float, float] | None
    """Where labels overlap: how many separate ones the development and test rows amount to."""
    evidence: Evidence
    findings: list[Finding]
    failures: list[str]
    """A sentence for each check that raised an error."""
    rows_per_second: float
    """That the model predicted."""

    @property
    def remarks(self) -> list[str]:
        if self.effective_rows is None or round(self.effective_rows[1]) == self.test_rows:
            return self.failures
        development, test = self.effective_rows
        overlap = (
            f"Labels overlap: the development rows amount to {development:,.0f} separate ones, "
            f"and the {self.test_rows:,} test rows to {test:,.0f}."
        )
        return [overlap, *self.failures]

    @property
    def losses(self) -> dict[str, float]:
        """Under the names that MLflow and the JSON share."""
        return {
            "train_loss": self.train_loss,
            "validation_loss": self.validation_loss,
            "corrected_loss": self.corrected_loss,
            "test_loss": self.test_loss,
            "gap": self.test_loss - self.train_loss,
            "baseline_loss": self.baseline_loss,
        }


def rows_to_predict(split: Split, seconds: float) -> int:
    """By `evaluate`, in a run with this budget."""
    return _train_rows(split, seconds) + len(split.test)


def _train_rows(split: Split, seconds: float) -> int:
    """On how many development rows the training loss is measured."""
    train = split.train
    most = train.problem.task.sample if len(split.test) else ROWS_FOR_CHECKS
    most = int(min(most, max(FEWEST_ROWS, ROWS_A_SECOND * seconds)))
    return min(most, len(train.rows if train.refit else train.held_out))


def evaluate(
    fitted: Fit,
    split: Split,
    checks: Sequence[Check] = (),
    trials: Sequence[TrialRecord] = (),
    dropped: Mapping[str, pd.Series] | None = None,
    seconds: float = math.inf,
) -> Evaluation:
    """The checks also see the `trials`' progress, and the columns that the user `dropped`.

    The fewer `seconds` the run's budget has, the fewer rows the training loss is measured on.
    """
    model, development, loss = fitted.model, split.train, fitted.loss
    problem, task, rows = development.problem, model.problem.task, development.rows
    seen, began = rows.sample(_train_rows(split, seconds)), time.monotonic()
    train_loss = float(loss.risk(model.predictions(seen.inputs), seen.truth))
    rows_per_second = len(seen) / max(time.monotonic() - began, 1e-6)

    held_out = HeldOut.of(fitted, split)
    tested, predictions = held_out.test, held_out.test_predictions
    baseline = Baseline(development, tested)
    earlier = baseline if rows.naive is None else Baseline(development, held_out.validation)
    test = scored(tested, predictions, loss, baseline)
    validation = scored(held_out.validation, held_out.validation_predictions, loss, earlier)
    if not len(split.test):  # the rows that stand in for them helped to choose the model
        unflattered = GroupedLoss(test.losses.values + fitted.optimism, test.losses.weights)
        test = replace(test, losses=unflattered)
    complete = [trial.validation_loss for trial in trials if trial.state == "complete"]
    evidence = Evidence(
        task=problem.task,
        loss=problem.loss,
        shipped_loss=loss,
        trivial=baseline.name,
        kinds={c.name: c.kind for c in problem.schema.given if c.name in test.inputs},
        development=observed(rows),
        dropped={
            name: each if rows.origins is None else each.iloc[rows.origins]
            for name, each in (dropped or {}).items()
        },
        first_fold=(held_out.first_fold.train, held_out.first_fold.held_out),
        validation=validation,
        test=test,
        copied=copied(rows, tested) if len(split.test) else np.zeros(len(tested), bool),
        train_loss=train_loss,
        optimism=fitted.optimism,
        progress=np.minimum.accumulate(np.array(complete)).tolist(),
        profile=model.profile,
        predict=model.predictions,
    )
    findings, failures = examine(evidence, checks)

    test_loss, baseline_loss = float(loss.risk(predictions, tested.truth)), test.baseline.mean
    metrics = task.metrics(predictions, replace(tested.truth, inputs=tested.inputs), loss)
    trivial = task.metrics(baseline.guesses(tested), tested.truth, baseline.loss)
    figures = metrics | {"loss": test_loss}, trivial | {"loss": baseline_loss}
    effective = None
    if "label_end" in rows.roles:
        effective = float(uniqueness(rows.roles).sum()), float(uniqueness(tested.roles).sum())
    return Evaluation(
        train_loss=train_loss,
        validation_loss=fitted.validation_loss,
        corrected_loss=fitted.corrected_loss,
        test_loss=test_loss,
        test_interval=risk_interval(loss, test, validation),
        baseline_loss=baseline_loss,
        metrics=metrics,
        baseline_metrics=trivial,
        baseline=baseline.name,
        in_words=task.headline(problem.loss, *figures, baseline.name),
        test_rows=len(tested),
        effective_rows=effective,
        evidence=evidence,
        findings=[_by_source(finding, problem.schema) for finding in findings],
        failures=failures,
        rows_per_second=rows_per_second,
    )


def _by_source(finding: Finding, schema: Schema) -> Finding:
    """Naming the table's own columns, as --drop and --accept do."""
    sources = {column.name: column.read_from for column in schema.columns}
    columns = dict.fromkeys(sources.get(name, name) for name in finding.columns)
    return finding.model_copy(update={"columns": list(columns)})
