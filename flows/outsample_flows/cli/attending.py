"""Runs the flow for someone at a terminal: progress, Ctrl-C and the result."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

from outsample.dataset import Dataset, Split
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load import load
from outsample.stages.split import split
from outsample.trials import TrialRecord
from outsample.triples import searchable
from outsample_flows.cli.conduct import say
from outsample_flows.foreground import FOREGROUND, Foreground
from outsample_flows.journal import Journal
from outsample_flows.prefect_server import PrefectService
from outsample_flows.result import Result
from outsample_flows.summary import summary


def checked(spec: Spec, registry: Registry) -> tuple[Dataset, Split]:
    """Raises InputError for all that can be known to be wrong without training."""
    dataset = load(spec, registry)
    sides = split(dataset, spec)
    searchable(sides.development, spec, registry)
    return dataset, sides


def attend(
    spec: Spec, dataset: Dataset, sides: Split, journal: Journal, prefect: PrefectService
) -> Result:
    prefect.start()
    from outsample_flows.cli.progress import Progress

    given = Foreground(dataset, sides, journal)
    with ExitStack() as stack:
        stack.enter_context(_interruptible(journal))
        ended = len(journal.stored_trials())
        progress = stack.enter_context(Progress(spec, dataset.question.loss.name, ended))
        journal.listeners.append(progress.trial_ended)
        # These imports, and the making of MLflow's database, overlap the server's start.
        from outsample_flows.tracking.store import open_store

        open_store()
        from outsample_flows.training import train

        stack.enter_context(prefect.in_use(given.task_runs))
        stack.callback(FOREGROUND.reset, FOREGROUND.set(given))
        result = train(spec)
    if journal.unstored:
        say(f"The disk had no room for {journal.unstored} trials, which MLflow has even so.")
    return result


def show(result: Result, json: bool, output: TextIO) -> None:
    if json and not result.delivered:
        say(result.promotion.reason)
    print(result.model_dump_json() if json else summary(result), file=output, flush=True)


@contextmanager
def _interruptible(journal: Journal) -> Iterator[None]:
    """Once there is a model to ship, the first Ctrl-C only ends the search."""
    shippable = any(trial.state == "complete" for trial in journal.stored_trials())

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
