"""The `train` flow: each of the five stages as one thin Prefect task."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from outsample.data.dataset import Dataset, Split
from outsample.errors import SourceUnavailableError
from outsample.execution import Executor, executor_for
from outsample.model import Model
from outsample.registry import Registry
from outsample.report import Run
from outsample.spec import Spec
from outsample.stages.evaluate import Inquiry, evaluate, rows_to_score, seconds_to_explain
from outsample.stages.fit import fit, refit
from outsample.stages.load import load
from outsample.stages.search import search
from outsample.stages.split import split
from outsample.training.budget import Clock
from outsample.training.trials import leaderboard
from outsample_flows.foreground import foreground
from outsample_flows.home.naming import run_name
from outsample_flows.journal import Journal
from outsample_flows.orchestration.events import (
    announce,
    announcing_failure,
    close_flow_run,
    link_runs,
)
from outsample_flows.orchestration.redaction import discreet
from outsample_flows.prediction.models import usual_task
from outsample_flows.prediction.output import write
from outsample_flows.promotion.comparison import Contest
from outsample_flows.promotion.record import Record
from outsample_flows.results.candidate import unaccepted
from outsample_flows.results.result import Result
from outsample_flows.runs.outbox import Outbox
from outsample_flows.runs.recipe import RECIPE, Recipe
from outsample_flows.runs.recovery import pin_setting, settle_earlier
from outsample_flows.runs.reports import keep_report
from outsample_flows.tracking.recorder import Recorder

P = ParamSpec("P")
T = TypeVar("T")

RETRY_SECONDS = [2.0, 10.0, 30.0, 120.0]


def _source_is_down(task: Any, task_run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), SourceUnavailableError)


def stage(function: Callable[P, T], done: T | None = None) -> Callable[P, T]:
    """Run a stage as a task. Its data stays in a closure, where Prefect does not walk it."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        results: list[T] = []

        @task(
            name=function.__name__,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(RETRY_SECONDS),
            retry_delay_seconds=RETRY_SECONDS,
            retry_condition_fn=_source_is_down,
        )
        def run() -> None:
            foreground().task_runs.add(str(task_run.id))
            results.append(function(*args, **kwargs) if done is None else done)

        run()
        return results[0]

    return call


@discreet
@flow(name="train", persist_result=False)
def train(spec: Spec) -> Result:
    """Train, measure, track and register a model. `spec` may be a dict of a spec's keys."""
    name, registry, given = run_name(spec), Registry().of_run(spec), foreground()
    with announcing_failure(name), ExitStack() as stack:
        journal = given.journal or stack.enter_context(Journal.begin(name, spec))
        recorder, outbox = stack.enter_context(Recorder(journal)), Outbox(journal)
        with ExitStack() as working:
            executor = None
            if not journal.has_outcome:
                executor = working.enter_context(executor_for(spec, registry))
            close_flow_run(journal.header.flow_run_id)
            link_runs(recorder)
            usual = None if given.dataset else usual_task(spec)
            dataset = stage(load, given.dataset)(spec, registry, usual)
            sides = stage(split, given.split)(dataset, spec)
            pin_setting(journal, spec, dataset, registry)
            recorder.record_setting(spec, dataset)
            settle_earlier(journal)
            if executor is None:
                challenger = outbox.measured_model()
            else:
                challenger = _learn(spec, dataset, sides, registry, executor, recorder)
        result = outbox.deliver(
            recorder, Contest(dataset, sides.test, challenger, Record.load(outbox.artifacts))
        )
        given.results.append(result)
        announce(result)
        return result


def _learn(
    spec: Spec,
    dataset: Dataset,
    sides: Split,
    registry: Registry,
    executor: Executor,
    recorder: Recorder,
) -> Model:
    """Fill the outbox, and return the model that was measured."""
    journal, problem = recorder.journal, dataset.problem
    clock = Clock(journal.header.budget, journal.recall(registry), seconds_to_explain(sides, spec))
    searched = stage(search)(
        sides.train,
        spec,
        registry,
        executor,
        clock,
        [journal.trial_ended],
        rows_to_score(sides),
        journal,
    )
    journal.end_search()
    fitted = stage(fit)(searched, spec)
    measured = stage(evaluate)(fitted, sides, Inquiry(searched, spec, registry, clock, dataset))
    shipped = refit(fitted, searched, dataset.rows, spec, registry) if spec.refit else fitted
    model = replace(shipped.model, findings=unaccepted(measured.findings, spec.accept))

    losses: dict[str, Any] = measured.losses
    result = Result(
        name=journal.header.name,
        run_id=recorder.run_id,
        task=problem.task.name,
        loss=str(problem.loss),
        **losses,
        test_interval=measured.test_interval,
        metrics=measured.metrics,
        test_rows=measured.test_rows,
        trials=len(searched.trials),
        members=model.shares,
        refitted=model.refitted,
        fingerprint=dataset.fingerprint,
        in_words=measured.in_words,
        notes=list(dataset.notes),
        remarks=[*shipped.remarks, *measured.remarks],
        findings=measured.findings,
        effective_rows=measured.effective_rows,
    )
    outbox = Outbox(journal)
    with outbox.filling() as artifacts:
        write([leaderboard(searched.trials, fitted.weights)], artifacts / "leaderboard.csv")
        recipe = Recipe.of(fitted, searched.trials, journal.header.directory)
        (artifacts / RECIPE).write_text(recipe.model_dump_json(), encoding="utf-8")
        trained = dataset.rows if model.refitted else sides.train.rows
        Record.of(dataset, trained, measured, spec, registry).save(artifacts)
        outbox.put_model(model, fitted.model if model.refitted else model, registry)
        if not spec.no_report:
            run = Run(
                result.name,
                sides,
                searched.trials,
                fitted,
                measured,
                [*dataset.notes, *shipped.remarks],
            )
            report, failures = keep_report(run, recorder.run_id, artifacts)
            result = result.model_copy(
                update={"report": report, "remarks": result.remarks + failures}
            )
        outbox.seal(spec, result)
    return fitted.model
