"""The `train` flow: each of the five stages as one thin Prefect task."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from outsample.clock import Clock
from outsample.execution import executor_for
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate import evaluate, rows_to_score
from outsample.stages.fit import fit, refit
from outsample.stages.load import load
from outsample.stages.search import search
from outsample.stages.split import split
from outsample_flows.foreground import foreground
from outsample_flows.naming import run_name
from outsample_flows.result import Result
from outsample_flows.tracking.recorder import Recorder
from outsample_flows.tracking.versions import register

P = ParamSpec("P")
T = TypeVar("T")


def stage(function: Callable[P, T], done: T | None = None) -> Callable[P, T]:
    """Run a stage as a task. Its data stays in a closure, where Prefect does not walk it."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        results: list[T] = []

        @task(name=function.__name__, cache_policy=NO_CACHE, persist_result=False)
        def run() -> None:
            foreground().task_runs.append(str(task_run.id))
            results.append(function(*args, **kwargs) if done is None else done)

        run()
        return results[0]

    return call


@flow(name="train", persist_result=False)
def train(spec: Spec) -> Result:
    """Train, measure, track and register a model. `spec` may be a dict of a spec's keys."""
    name, registry, given = run_name(spec), Registry(), foreground()
    with executor_for(spec) as executor:
        dataset = stage(load, given.dataset)(spec, registry)
        sides = stage(split, given.split)(dataset, spec)
        with Recorder(name, spec, dataset, registry) as recorder:
            searched = stage(search)(
                sides.development,
                spec,
                registry,
                executor,
                Clock(spec.seconds),
                [recorder.trial_ended, *given.listeners],
                rows_to_score(sides),
            )
            fitted = stage(fit)(searched, spec)
            measured = stage(evaluate)(fitted, sides)
            model = refit(fitted, searched, dataset.rows, spec) if spec.refit else fitted.model
            recorder.record_evaluation(measured, searched.trials, fitted.weights)
            model_uri = register(recorder, name, model, registry)

    members: defaultdict[str, float] = defaultdict(float)
    for member in sorted(model.members, key=lambda member: -member.weight):
        members[member.hypothesis.name] += member.weight
    question = dataset.question
    return Result(
        name=name,
        run_id=recorder.run_id,
        model_uri=model_uri,
        promoted=True,
        task=question.task.name,
        loss=str(question.loss),
        **measured.losses,
        test_interval=measured.test_interval,
        metrics=measured.metrics,
        test_rows=measured.test_rows,
        trials=len(searched.trials),
        members=members,
        refitted=model.refitted,
        fingerprint=dataset.fingerprint,
        in_words=question.task.in_words(measured.metrics, measured.baseline_metrics),
        notes=list(dataset.notes),
        findings=[],
    )
