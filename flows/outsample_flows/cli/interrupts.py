"""Runs the flow for someone at a terminal: progress, Ctrl-C and the result."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from json import dumps, loads
from typing import TextIO

from outsample.data.dataset import Dataset, Split
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load import load
from outsample.stages.split import split
from outsample.training.trials import TrialRecord
from outsample.training.triples import searchable
from outsample_flows.cli.errors import importing, say
from outsample_flows.foreground import FOREGROUND, Foreground
from outsample_flows.journal import Journal
from outsample_flows.orchestration.server import PrefectService
from outsample_flows.outages import Outage
from outsample_flows.results.result import Result
from outsample_flows.results.summary import promoting, summary


def checked(spec: Spec, registry: Registry, usual_task: str | None) -> tuple[Dataset, Split]:
    """Raises InputError for all that can be known to be wrong without training."""
    dataset = load(spec, registry, usual_task)
    sides = split(dataset, spec)
    searchable(sides.train, spec, registry)
    return dataset, sides


def attend(
    spec: Spec, dataset: Dataset, sides: Split, journal: Journal, prefect: PrefectService
) -> Result:
    prefect.start()
    from outsample_flows.cli.progress import Progress

    given, past = Foreground(dataset, sides, journal), journal.stored_trials()
    with ExitStack() as stack:
        stack.enter_context(_interruptible(journal, any(t.state == "complete" for t in past)))
        progress = Progress(spec, journal.header, dataset.problem.loss.name, past)
        journal.listeners.append(stack.enter_context(progress).trial_ended)
        # These imports, and the making of MLflow's database, overlap the server's start.
        with importing():
            from outsample_flows.tracking.store import open_store

            open_store()
            from outsample_flows.training import train

        stack.callback(FOREGROUND.reset, FOREGROUND.set(given))
        try:
            with prefect.in_use(given.task_runs):
                train(spec)
        except Outage as outage:
            if not given.results:
                raise
            say(f"{outage} It has no record of the run's end.")
    return given.results[0]


def show(result: Result, json: bool, output: TextIO) -> None:
    if json and not result.delivered:
        say(result.promotion.reason)
    elif json and not result.promoted and result.promotion.champion is None:
        say(f"{result.promotion.reason} To promote it: {promoting(result)}")
    # A name may have characters that the output's encoding lacks, as in a pipe on Windows.
    text = dumps(loads(result.model_dump_json())) if json else summary(result)
    encoding = output.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=output, flush=True)


@contextmanager
def _interruptible(journal: Journal, shippable: bool) -> Iterator[None]:
    """Once there is a model to ship, the first Ctrl-C only ends the search."""

    def noted(trial: TrialRecord) -> None:
        nonlocal shippable
        shippable = shippable or trial.state == "complete"

    def interrupted(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if not shippable:
            raise KeyboardInterrupt
        journal.stopped = True
        say("Ending the search, to ship the best model so far. Press Ctrl-C again to exit.")

    journal.listeners.append(noted)
    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    except KeyboardInterrupt:
        say(f"To go on later: outsample resume {shlex.quote(journal.header.name)}")
        raise
    finally:
        signal.signal(signal.SIGINT, before)
