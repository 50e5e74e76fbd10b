"""What a finished run leaves in its outbox: its result, its model and its records."""

from typing import Any

from outsample.api import Loss
from outsample.decision import KeptPredictions
from outsample.execution import Executor
from outsample.model import Model
from outsample.pipeline import Run
from outsample.registry import Registry
from outsample.training.trials import leaderboard
from outsample_flows.journal import Journal
from outsample_flows.prediction.output import write
from outsample_flows.promotion.record import Record
from outsample_flows.results.result import Result
from outsample_flows.runs.outbox import Outbox
from outsample_flows.runs.recipe import RECIPE, Recipe
from outsample_flows.runs.reports import begin_report, keep_report
from outsample_flows.tracking.study import save_study

PREDICTIONS = "predictions.1.npz"


def fill_outbox(
    run: Run, journal: Journal, run_id: str, registry: Registry, drawer: Executor
) -> None:
    """The `drawer` draws the report's charts, while this process stores the model."""
    name, model, trials = journal.header.name, run.model, run.search.trials
    result, outbox = _result(run, name, run_id), Outbox(journal)
    begun = None if run.spec.no_report else begin_report(run, name, run_id, drawer)
    with outbox.filling() as artifacts:
        with (artifacts / "leaderboard.csv").open("w", encoding="utf-8", newline="") as file:
            write([leaderboard(trials, run.fitted.weights)], file)
        if run.search.study:
            save_study(run.search.study, name, artifacts)
        recipe = Recipe.of(run.fitted, trials, journal.header.directory)
        (artifacts / RECIPE).write_text(recipe.model_dump_json(), encoding="utf-8")
        trained = run.dataset.rows if model.refitted else run.split.train.rows
        Record.of(run.dataset, trained, run.evaluation, run.spec, registry).save(artifacts)
        if len(model.classes_):
            KeptPredictions.of(run).save(artifacts / PREDICTIONS)
        outbox.put_model(model, run.fitted.model if model.refitted else model, registry)
        if begun:
            report, failures = keep_report(begun, name, run_id, artifacts)
            remarks = result.remarks + failures
            result = result.model_copy(update={"report": report, "remarks": remarks})
        outbox.seal(run.spec, result)


def _result(run: Run, name: str, run_id: str) -> Result:
    measured, problem = run.evaluation, run.dataset.problem
    losses: dict[str, Any] = measured.losses
    return Result(
        name=name,
        run_id=run_id,
        task=problem.task.name,
        loss=str(problem.loss),
        **losses,
        test_interval=measured.test_interval,
        metrics=measured.metrics,
        test_rows=measured.test_rows,
        trials=len(run.search.trials),
        members=run.model.shares,
        refitted=run.model.refitted,
        fingerprint=run.dataset.fingerprint,
        in_words=measured.in_words,
        notes=list(run.dataset.notes),
        remarks=[*run.remarks, *measured.remarks, *run.diagnostics.failures],
        findings=measured.findings,
        segments=measured.segments,
        constraints=dict(problem.constraints),
        decision=decision_of(run.model),
        latest=reduction.latest if (reduction := run.dataset.reduction) else None,
        series=reduction.series if reduction else None,
        needs_future=bool(reduction and reduction.needs_future),
        effective_rows=measured.effective_rows,
    )


def decision_of(model: Model) -> str | None:
    """Its rule in words, unless that is the usual one."""
    task, loss = model.problem.task, model.problem.loss
    own = task.cases.threshold is not None or loss.overrides(Loss, "decide")
    return task.decision_rule(loss) if own else None
