"""The evaluate stage: how wrong the model is on rows that played no part in making it, and why."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, GroupedLoss, Loss, Segment, Truth
from outsample.api.resources import one_blas_thread
from outsample.data.dataset import ProblemSpec, Rows, Split
from outsample.data.time.periods import uniqueness
from outsample.execution import JobError
from outsample.model import Model
from outsample.stages.evaluate.baseline import Baseline
from outsample.stages.evaluate.evidence import Predicted, copied, examine, observed
from outsample.stages.evaluate.held_out import HeldOut
from outsample.stages.evaluate.measurement import Measurement, measure
from outsample.stages.evaluate.segments import by_groups
from outsample.stages.evaluate.worst import worst_segments
from outsample.stages.fit import Fit
from outsample.training.trials import TrialRecord

ROWS_FOR_CHECKS = 1000  # of the training loss, where only the checks will read it
FEWEST_ROWS, ROWS_A_SECOND = 2000, 200  # of the training loss, for each second of the budget


@dataclass(frozen=True)
class Evaluation(Measurement):
    train_loss: float
    validation_loss: float
    corrected_loss: float
    """The validation loss, plus the optimism of having chosen the ensemble by it."""
    effective_rows: tuple[float, float] | None
    """Where labels overlap: how many separate ones the development and test rows amount to."""
    evidence: Evidence
    rows_per_second: float
    """That the model predicted."""
    train: tuple[Truth, Array]
    """The rows of the training loss, and its predictions for them."""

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
    groupings: Mapping[str, pd.Series] | None = None,
    coverage: float | None = None,
) -> Evaluation:
    """The checks also see the `trials`' progress, and the columns that the user `dropped`.

    The fewer `seconds` the run's budget has, the fewer rows the training loss is measured on. The
    `groupings` are columns of the whole dataset, in each of whose groups the model is measured.
    """
    model, development, loss = fitted.model, split.train, fitted.loss
    problem, rows = development.problem, development.rows
    held_out = HeldOut.of(fitted, split)  # before the timing: a model's first answer is slow
    # Finding BLAS's threads, or waiting for them, takes several times as long as a few rows do.
    with one_blas_thread:
        count, measured_on = _train_rows(split, seconds), split.measured
        seen = rows.sample(count) if measured_on is None else rows.take(measured_on[:count])
        began = time.monotonic()
        train_loss = float(loss.risk(said := model.predictions(seen.inputs), seen.truth))
        rows_per_second = len(seen) / max(time.monotonic() - began, 1e-6)

    tested = held_out.test
    baseline = Baseline(problem, rows, tested)
    earlier = baseline if rows.naive is None else Baseline(problem, rows, held_out.validation)
    test = Predicted.of(tested, held_out.test_predictions, loss, baseline)
    validation = Predicted.of(held_out.validation, held_out.validation_predictions, loss, earlier)
    # With no rows sealed, no held-out row has a better claim than another.
    grouped = test
    if groupings and not len(split.test):
        grouped = Predicted.of(rows.take(development.held_out), fitted.predictions, loss, baseline)
    segments, unmeasured = _segments(model.problem, grouped, groupings or {}, [validation, test])
    measured = measure(
        model, problem.loss, test, baseline.name, validation.scored, segments, coverage
    )
    scores = test.scored
    if not len(split.test):  # the rows that stand in for them helped to choose the model
        unflattered = GroupedLoss(scores.losses.values + fitted.optimism, scores.losses.weights)
        scores = replace(scores, losses=unflattered)
    complete = [trial.validation_loss for trial in trials if trial.state == "complete"]
    evidence = Evidence(
        **vars(replace(measured.evidence, test=scores)),
        development=observed(rows),
        dropped={
            name: each if rows.origins is None else each.iloc[rows.origins]
            for name, each in (dropped or {}).items()
        },
        first_fold=(held_out.first_fold.train, held_out.first_fold.held_out),
        validation=validation.scored,
        copied=copied(rows, tested)
        if len(split.test) and problem.schema.given
        else np.zeros(len(tested), bool),
        train_loss=train_loss,
        optimism=fitted.optimism,
        progress=np.minimum.accumulate(np.array(complete)).tolist(),
    )
    findings, failures = examine(evidence, checks, problem.schema)
    failures, effective = unmeasured + failures, None
    if "label_end" in rows.roles:
        effective = float(uniqueness(rows.roles).sum()), float(uniqueness(tested.roles).sum())
    return Evaluation(
        **vars(replace(measured, evidence=evidence, findings=findings, failures=failures)),
        train_loss=train_loss,
        validation_loss=fitted.validation_loss,
        corrected_loss=fitted.corrected_loss,
        effective_rows=effective,
        rows_per_second=rows_per_second,
        train=(seen.truth, said),
    )


def assess(
    model: Model,
    problem: ProblemSpec,
    rows: Rows,
    predictions: Array,
    checks: Sequence[Check],
    groupings: Mapping[str, pd.Series],
    coverage: float | None = None,
    validation: tuple[Rows, Array] | None = None,
    untuned: Loss | None = None,
) -> Measurement:
    """As `evaluate`, of a stored model. With no `validation` rows and their predictions, the
    baseline is the best for these rows themselves. It tunes its own rule from the `untuned` loss.
    """
    loss = untuned or problem.loss
    baseline = Baseline(replace(problem, loss=loss), validation[0] if validation else rows, rows)
    test = Predicted.of(rows, predictions, problem.loss, baseline)
    alike = Predicted.of(*validation, problem.loss, baseline) if validation else test
    segments, unmeasured = _segments(problem, test, groupings, [test])
    measured = measure(model, loss, test, baseline.name, alike.scored, segments, coverage)
    findings, failures = examine(measured.evidence, checks, problem.schema)
    return replace(measured, findings=findings, failures=unmeasured + failures)


def _segments(
    problem: ProblemSpec,
    grouped: Predicted,
    groupings: Mapping[str, pd.Series],
    searched: Sequence[Predicted],
) -> tuple[list[Segment], list[str]]:
    """Or a sentence: a user's loss may refuse a small group, and that must not cost the model."""
    segments: list[Segment] = []
    try:
        segments += by_groups(problem.task, grouped, groupings)
        return segments + worst_segments(problem, searched), []
    except Exception as error:
        return segments, [f"The segments were not all measured: {JobError.of(error)}"]
