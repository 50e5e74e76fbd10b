"""The `train` flow: the pipeline, with a Prefect task for each stage, a journal and a record."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from outsample import pipeline, report
from outsample.api import Array
from outsample.execution import Executor, executor_for
from outsample.execution.inline import InlineExecutor
from outsample.model import Model
from outsample.pipeline import Prepared
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.search import Resumed
from outsample.stages.search.events import Listener
from outsample.training.budget import Budget
from outsample_flows.home.naming import run_name
from outsample_flows.journal import Journal
from outsample_flows.journal.writer import TrialWriter
from outsample_flows.orchestration.events import (
    announce,
    announcing_failure,
    close_flow_run,
    fate,
    link_runs,
)
from outsample_flows.orchestration.labels import Origin, source_of, tag_flow_run, title_of_training
from outsample_flows.orchestration.redaction import redacting_flow
from outsample_flows.orchestration.stopwatch import Span
from outsample_flows.orchestration.tasks import Tasks
from outsample_flows.prediction.models import usual_task
from outsample_flows.promotion.comparison import MOST_ROWS, Contest
from outsample_flows.promotion.record import Record
from outsample_flows.results.result import Result
from outsample_flows.runs.artifacts import fill_outbox
from outsample_flows.runs.outbox import Outbox
from outsample_flows.runs.recovery import pin_setting, settle_earlier
from outsample_flows.runs.workers import early_executor
from outsample_flows.tracking.recorder import Recorder
from outsample_flows.tracking.versions import champion_of

T = TypeVar("T")
START_GRACE = 0.8  # seconds. With Python's start and the delivery, under 2 lie outside the budget


@dataclass(frozen=True)
class Training:
    """One run of the flow, with what its caller has done already. Prefect's parameters are JSON."""

    journal: Journal | None = None
    """Begun already, so that a kill during the start can be resumed; or one to resume."""
    prepared: Prepared | None = None
    """Loaded and split already, to refuse bad input before a server starts."""
    spans: Sequence[Span] = ()
    """When that was done, if it was not in tasks."""
    listeners: Sequence[Listener] = ()
    stop: Event | None = None
    executor: Executor | None = None
    """Made already, so that its workers start while Prefect does. The run closes it."""
    began: float | None = None
    """When the command did, by `time.monotonic`. Its budget then covers its start, and the
    comparison with the champion."""
    origin: Origin = "python"
    task_runs: set[str] = field(default_factory=set)
    """Filled with the id of each task run that starts."""
    results: list[Result] = field(default_factory=list)
    """Filled before Prefect hears of the end, which may fail."""

    def in_a_flow(self, spec: Spec) -> Result:
        @flow(
            name=train.name,
            description=train.description,
            flow_run_name=title_of_training,
            persist_result=False,
        )
        def begun(spec: Spec) -> Result:
            return self.run(spec)

        return begun(spec)

    def run(self, spec: Spec) -> Result:
        name, registry, tasks = run_name(spec), Registry().of_run(spec), Tasks(self.task_runs)
        with announcing_failure(name), ExitStack() as stack:
            tag_flow_run(name, self.origin)
            journal = self.journal or stack.enter_context(Journal.begin(name, spec))
            early = self.executor or stack.enter_context(early_executor(journal, spec, registry))
            source, title = source_of(self.origin), flow_run.name or ""
            recorder = stack.enter_context(Recorder(journal, source, title))
            outbox = Outbox(journal)
            with ExitStack() as working:
                executor = None
                if not journal.has_outcome:
                    executor = working.enter_context(early or executor_for(spec, registry))
                close_flow_run(journal.header.flow_run_id)
                link_runs(recorder)
                for span in self.spans:
                    tasks.record(span)
                prepared = self.prepared or pipeline.prepare(
                    spec, registry, usual_task=usual_task(spec), stage=tasks
                )
                spec = prepared.spec  # with the size of any sample
                pin_setting(journal, spec, prepared.dataset, registry)
                recorder.record_setting(spec, prepared.dataset)
                settle_earlier(journal)
                if executor is None:
                    challenger, tested = outbox.measured_model(), None
                else:
                    challenger, tested = self._train(prepared, registry, executor, recorder, tasks)
            record = Record.load(outbox.artifacts)
            contest = Contest(prepared.dataset, prepared.split.test, challenger, record, tested)
            self.results.append(result := outbox.deliver(recorder, contest))
            get_run_logger().info("%s", fate(result))
            announce(result)
            return result

    def _train(
        self,
        prepared: Prepared,
        registry: Registry,
        executor: Executor,
        recorder: Recorder,
        tasks: Tasks,
    ) -> tuple[Model, Array]:
        """Fill the outbox. Returns the model that was measured, and its test predictions."""
        journal, spec = recorder.journal, prepared.spec
        resumed = Resumed(past := journal.trials.restored(registry), journal.header.searched)
        budget = Budget(journal.header.budget, spent=past[-1].ended if past else 0.0)
        if self.began is not None:
            starting = time.monotonic() - self.began - sum(span.seconds for span in self.spans)
            budget.charge(max(0.0, starting - START_GRACE))
            if champion_of(recorder.client, journal.header.name):
                budget.rows_to_compare = min(len(prepared.split.test), MOST_ROWS)
        drawer = executor if spec.cluster is None else InlineExecutor()

        def stage(name: str, work: Callable[[], T]) -> T:
            if name == "evaluate" and not spec.no_report:  # the workers are idle from here on
                report.preload(drawer)
            return tasks(name, work)

        with TrialWriter(journal, recorder.children.add, self.listeners) as writer:
            run = pipeline.train(
                prepared,
                registry,
                executor,
                budget,
                resumed=resumed,
                listeners=[writer],
                stop=self.stop,
                stage=stage,
            )
        fill_outbox(run, journal, recorder.run_id, registry, drawer)
        return run.fitted.model, run.evaluation.evidence.test.predictions


@redacting_flow(name="train", flow_run_name=title_of_training, persist_result=False)
def train(spec: Spec) -> Result:
    """Train, measure, track and register a model. `spec` may be a dict of a spec's keys."""
    return Training().run(spec)
