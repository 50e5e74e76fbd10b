"""The evaluate stage: how wrong the model is on rows that played no part in making it, and why."""

import math
import time
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from outsample.api import Check, Evidence, Finding, Loss, Scored
from outsample.data.dataset import Dataset, Split, TrainingSet, taken
from outsample.data.parsing.names import match
from outsample.data.schema import Schema
from outsample.data.time.periods import uniqueness
from outsample.execution import JobError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate.baseline import Baseline
from outsample.stages.evaluate.curves import Curve, Curves
from outsample.stages.evaluate.evidence import examine, gather, scored
from outsample.stages.evaluate.importance import importance
from outsample.stages.fit import Fit
from outsample.stages.search import Search
from outsample.statistics.intervals import interval, units_of
from outsample.training.budget import Clock

CURVES_SHARE = 0.06  # of the budget; with the next, under a tenth
IMPORTANCE_SHARE = 0.02
LONGEST_CURVES = 20.0
UNTIMED_PREDICTIONS = 5000
SECONDS_TO_CHECK = 0.8
SECONDS_TO_DRAW = 1.0
MOST_OF_THE_BUDGET = 0.4
UNSEEN = 3  # a sample of any size may by chance lack this many of the worst mistakes


@dataclass(frozen=True)
class Inquiry:
    """What `evaluate` needs in order to go on from the losses to findings and curves."""

    search: Search
    spec: Spec
    registry: Registry
    clock: Clock
    dataset: Dataset

    @property
    def dropped(self) -> dict[str, pd.Series]:
        table, positions = self.dataset.table, self.dataset.positions
        names = filter(None, (match(given, list(table)) for given in self.spec.drop))
        return {name: taken(table[name], positions) for name in names}


@dataclass(frozen=True)
class Evaluation:
    train_loss: float
    validation_loss: float
    corrected_loss: float
    """The validation loss, plus the optimism of having chosen the blend by it."""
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
    validation: Scored
    test: Scored
    evidence: Evidence | None = None
    findings: list[Finding] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """A sentence for each check or curve that raised an error."""
    complexity: Curve | None = None
    learning: Curve | None = None
    importance: dict[str, float] = field(default_factory=dict)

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


def rows_to_score(split: Split) -> int:
    """How many rows `evaluate` will predict, for which the search must leave time."""
    return _train_rows(split.train) + len(split.test)


def _train_rows(development: TrainingSet) -> int:
    """On how many development rows the training loss is measured."""
    most = len(development.rows if development.refit else development.held_out)
    return min(most, development.problem.task.sample)


def seconds_to_explain(split: Split, spec: Spec) -> float:
    """What the findings and the report will take, for which the search must leave time too."""
    rows, columns = map(float, split.train.rows.inputs.shape)
    checking = SECONDS_TO_CHECK + columns * (5e-4 + 2e-8 * rows)
    if spec.seconds is None:
        return 0.0
    wanted = checking + (0 if spec.no_report else sum(_shares(spec.seconds)) + SECONDS_TO_DRAW)
    return min(wanted, MOST_OF_THE_BUDGET * spec.seconds)


def evaluate(fitted: Fit, split: Split, inquiry: Inquiry | None = None) -> Evaluation:
    """Without an inquiry, only the losses are measured."""
    model, development, loss = fitted.model, split.train, fitted.loss
    task, truth = model.problem.task, split.test.truth
    baseline = Baseline(development, split.test)
    seen, began = development.rows.sample(_train_rows(development)), time.monotonic()
    train_loss = float(loss.risk(model.predictions(seen.inputs), seen.truth))
    pace = len(seen) / max(time.monotonic() - began, 1e-6)
    predictions = model.predictions(split.test.inputs)
    test = scored(split.test, units_of(split.test), predictions, loss, baseline)
    held_out = development.rows.take(development.held_out)
    earlier = baseline if held_out.naive is None else Baseline(development, held_out)
    validation = scored(held_out, units_of(held_out), fitted.predictions, loss, earlier)
    effective = None
    if "label_end" in split.test.roles:
        first, second = (uniqueness(rows.roles).sum() for rows in (development.rows, split.test))
        effective = float(first), float(second)
    test_loss, baseline_loss = float(loss.risk(predictions, truth)), test.baseline.mean
    metrics = task.metrics(predictions, replace(truth, inputs=split.test.inputs), loss)
    trivial = task.metrics(baseline.guesses(split.test), truth, baseline.loss)
    figures = metrics | {"loss": test_loss}, trivial | {"loss": baseline_loss}
    measured = Evaluation(
        train_loss=train_loss,
        validation_loss=fitted.validation_loss,
        corrected_loss=fitted.corrected_loss,
        test_loss=test_loss,
        test_interval=_interval(loss, test, validation),
        baseline_loss=baseline_loss,
        metrics=metrics,
        baseline_metrics=trivial,
        baseline=baseline.name,
        in_words=task.headline(development.problem.loss, *figures, baseline.name),
        test_rows=len(truth),
        effective_rows=effective,
        validation=validation,
        test=test,
    )
    if inquiry is None:
        return measured
    evidence = gather(
        fitted,
        split,
        inquiry.search.trials,
        validation,
        test,
        train_loss,
        inquiry.dropped,
        baseline,
    )
    findings, failures = examine(evidence, inquiry.registry.all(Check))
    findings = [_by_source(finding, development.problem.schema) for finding in findings]
    measured = replace(measured, evidence=evidence, findings=findings, failures=failures)
    if inquiry.spec.no_report:
        return measured
    clock, seconds, affordable = inquiry.clock, math.inf, UNTIMED_PREDICTIONS
    try:
        if clock.timed:
            affordable = int(pace * min(_shares(clock.budget)[1], _spare(clock)))
        shuffled = importance(fitted, split.test, affordable)
        if clock.timed:
            seconds = min(_shares(clock.budget)[0], _spare(clock))
        curves = Curves(inquiry.search, seconds)
        complexity, learning = curves.complexity(), curves.learning()
    except Exception as error:
        return replace(measured, failures=[*failures, f"No curves: {JobError.of(error)}"])
    return replace(measured, complexity=complexity, learning=learning, importance=shuffled)


def _by_source(finding: Finding, schema: Schema) -> Finding:
    """Naming the table's own columns, as --drop and --accept do."""
    sources = {column.name: column.read_from for column in schema.columns}
    columns = dict.fromkeys(sources.get(name, name) for name in finding.columns)
    return finding.model_copy(update={"columns": list(columns)})


def _shares(budget: float) -> tuple[float, float]:
    budget = min(budget, LONGEST_CURVES / CURVES_SHARE)
    return CURVES_SHARE * budget, IMPORTANCE_SHARE * budget


def _spare(clock: Clock) -> float:
    return max(0.0, clock.left() - SECONDS_TO_DRAW)


def _interval(loss: Loss, test: Scored, validation: Scored) -> tuple[float, float]:
    risk, truth = float(loss.risk(test.predictions, test.truth)), validation.truth
    low, high = interval(test.losses, validation.losses)
    # A resample holds no mistake that the test rows happened to miss, so allow for a few. The
    # validation rows show how bad one is. Among classes it is at least a guess of the wrong one.
    share, worst, least = UNSEEN / (len(test.truth) + UNSEEN), 2 * test.baseline.mean, 0.0
    if loss.per_row:
        values = np.sort(loss.values(validation.predictions, truth))
        worst, least = values[-math.ceil(share * len(values)) :].mean(), values[0]
        if truth.labels:
            guesses = np.tile(truth.values.mean(axis=0), (len(truth), 1))
            worst = max(worst, loss.values(guesses, truth).max())
    elif not truth.labels:
        worst = risk
    if min(least, risk) >= 0:
        low = max(low, 0.0)
    high = max(high, risk + share * (worst - risk))
    if len(truth.labels) == 2:  # nothing is worse than being sure of the other class every time
        wrong = np.clip(truth.values[:, ::-1].astype(np.float64), 1e-9, 1 - 1e-9)
        high = min(high, np.max((loss.values if loss.per_row else loss.risk)(wrong, truth)))
    return min(low, risk), float(max(high, risk))
