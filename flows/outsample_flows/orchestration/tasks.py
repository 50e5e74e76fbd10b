"""The pipeline's stages as Prefect tasks."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext

from outsample.errors import SourceUnavailableError
from outsample_flows.orchestration.stage_logs import stage_log
from outsample_flows.orchestration.stopwatch import Span

T = TypeVar("T")

RETRY_SECONDS = [2.0, 10.0, 30.0, 120.0]


class Tasks:
    """Runs each stage as a task. Its data stays in a closure, where Prefect does not walk it."""

    def __init__(self, started: set[str]) -> None:
        """`started` is filled with the id of each task run."""
        self._started = started

    def __call__(self, name: str, work: Callable[[], T]) -> T:
        return self._task(name, work, lambda value: stage_log(name, value))

    def _task(self, name: str, work: Callable[[], T], log: Callable[[T], Sequence[str]]) -> T:
        results: list[T] = []

        @task(
            name=name,
            task_run_name=name,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(RETRY_SECONDS),
            retry_delay_seconds=RETRY_SECONDS,
            retry_condition_fn=_source_is_down,
        )
        def run() -> None:
            self._started.add(str(_task_run().id))
            results.append(work())
            for line in log(results[0]):
                get_run_logger().info("%s", line)

        run()
        return results[0]

    def record(self, span: Span) -> None:
        """A stage that ran before the flow began, with the times that it really had."""

        def backdate() -> None:
            run = _task_run()
            run.start_time, run.total_run_time = span.began, timedelta(seconds=span.seconds)
            run.end_time = run.start_time + run.total_run_time

        self._task(span.name, backdate, lambda _: span.log)


def _task_run() -> Any:
    context = TaskRunContext.get()
    assert context is not None
    return context.task_run


def _source_is_down(task: Any, task_run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), SourceUnavailableError)
