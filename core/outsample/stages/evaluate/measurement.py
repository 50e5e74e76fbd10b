"""A model's figures on answered rows: those of a run's test, or any that are brought later."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from outsample.api import Assessment, Finding, Loss, Scored, Segment
from outsample.model import Model
from outsample.stages.evaluate.baseline import unruled
from outsample.stages.evaluate.evidence import Predicted
from outsample.stages.evaluate.interval import risk_interval


@dataclass(frozen=True)
class Measurement:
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
    segments: list[Segment]
    evidence: Assessment
    findings: list[Finding]
    failures: list[str]
    """A sentence for each check that raised an error."""


def measure(
    model: Model,
    loss: Loss,
    test: Predicted,
    baseline: str,
    alike: Scored,
    segments: Sequence[Segment],
    coverage: float | None,
) -> Measurement:
    """With no findings yet. `alike` are more rows of the same sort, for the interval."""
    problem, truth, scored = model.problem, test.rows.truth, test.scored
    task, test_loss, baseline_loss = problem.task, test.risk, scored.baseline.mean
    metrics = task.metrics(test.predictions, replace(truth, inputs=test.rows.inputs), test.loss)
    trivial = task.metrics(test.guesses, unruled(truth), test.baseline_loss)
    figures = metrics | {"loss": test_loss}, trivial | {"loss": baseline_loss}
    assessment = Assessment(
        task=task,
        loss=loss,
        shipped_loss=test.loss,
        trivial=baseline,
        kinds={each.name: each.kind for each in problem.schema.given if each.name in scored.inputs},
        test=scored,
        profile=model.profile,
        predict=model.predictions,
        constraints=problem.constraints,
        segments=segments,
        coverage=coverage,
    )
    return Measurement(
        test_loss=test_loss,
        test_interval=risk_interval(test.loss, scored, alike),
        baseline_loss=baseline_loss,
        metrics=metrics,
        baseline_metrics=trivial,
        baseline=baseline,
        in_words=task.headline(loss, *figures, baseline),
        test_rows=len(truth),
        segments=list(segments),
        evidence=assessment,
        findings=[],
        failures=[],
    )
