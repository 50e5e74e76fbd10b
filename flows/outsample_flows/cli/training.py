"""Runs the flow for someone at a terminal: with progress, Ctrl-C and the result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from outsample.pipeline import Prepared
from outsample.registry import Registry
from outsample_flows.cli.errors import importing, say, show_text
from outsample_flows.cli.interrupts import Interrupts
from outsample_flows.journal import Journal
from outsample_flows.orchestration.server import PrefectService
from outsample_flows.orchestration.stopwatch import Span
from outsample_flows.outages import Outage
from outsample_flows.results.result import Result
from outsample_flows.results.summary import promoting, summary
from outsample_flows.runs.workers import early_executor

if TYPE_CHECKING:
    from outsample_flows.orchestration.labels import Origin


def train_in_terminal(
    prepared: Prepared,
    registry: Registry,
    spans: Sequence[Span],
    journal: Journal,
    prefect: PrefectService,
    began: float | None = None,
) -> Result:
    prefect.start()
    from outsample_flows.cli.progress import Progress

    spec, header, past = prepared.spec, journal.header, journal.stored_trials()
    with (
        Interrupts(header.name, any(trial.state == "complete" for trial in past)) as interrupts,
        Progress(spec, header, prepared.dataset.problem.loss.name, past) as progress,
    ):
        # These imports, and the making of MLflow's database, overlap the server's start.
        with importing():
            from outsample_flows.tracking.store import open_store

            open_store()
            from outsample_flows.training import Training

        # No sooner, or the workers would hold up the server, which is the last to be ready.
        with early_executor(journal, spec, registry) as executor:
            listeners, stop = [interrupts, progress], interrupts.stop
            origin: Origin = "resume" if journal.resumed else "run"
            training = Training(journal, prepared, spans, listeners, stop, executor, began, origin)
            try:
                with prefect.in_use(training.task_runs):
                    training.in_a_flow(spec)
            except Outage as outage:
                if not training.results:
                    raise
                say(f"{outage} It has no record of the run's end.")
    return training.results[0]


def show(result: Result, json: bool, output: TextIO) -> None:
    if json and not result.delivered:
        say(result.promotion.reason)
    elif json and not result.promoted and result.promotion.champion is None:
        say(f"{result.promotion.reason} To promote it: {promoting(result)}")
    show_text(result if json else summary(result), output)
