"""The search stage: from development rows and a budget to an Optuna study and its trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

import optuna

from outsample.data.dataset import TrainingSet
from outsample.execution import Executor
from outsample.model.encoding import Encoding
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.search.events import Listener
from outsample.stages.search.parts import SearchParts
from outsample.stages.search.recorded import RecordedMember, replayed
from outsample.stages.search.scheduler import Scheduler
from outsample.training.budget import Budget
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialRecord


@dataclass(frozen=True)
class Resumed:
    """What an interrupted search had done."""

    trials: Sequence[TrialRecord] = ()
    """In the order in which they ended. They do not run again."""
    ended: bool = False


@dataclass(frozen=True)
class SearchResult:
    study: optuna.Study | None
    """None where recorded trials were run again."""
    trials: tuple[TrialRecord, ...]
    """In the order in which they were proposed. At least one is complete. Numbers may skip."""
    encoding: Encoding
    stopped: bool = False
    """Whether the user ended it early."""


def search(
    development: TrainingSet,
    parts: SearchParts,
    spec: Spec,
    registry: Registry,
    executor: Executor,
    budget: Budget,
    *,
    resumed: Resumed | None = None,
    listeners: Sequence[Listener] = (),
    stop: Event | None = None,
) -> SearchResult:
    """Run one Optuna study, leaving what the budget has reserved, and time to fit the model.

    Setting `stop` ends it with what it has. Raises SearchError if no trial completes.
    """
    resumed, stop = resumed or Resumed(), stop or Event()
    encoding = Encoding.fit(development.rows, development.problem.schema, registry, spec.encoder)
    # The built-in classes are proved by their tests, which spares each worker importing skops.
    strangers = {entry.part.name for entry in registry if entry.third_party}
    runner = FoldRunner(development, encoding, executor, spec.job_timeout, strangers, budget.clock)
    scheduler = Scheduler(runner, parts, spec, budget, listeners)
    trials = scheduler.run(resumed.trials, lambda: resumed.ended or stop.is_set())
    for listener in listeners:
        listener.search_ended()
    return SearchResult(scheduler.study.finished(trials), trials, encoding, stop.is_set())


def replay(
    members: Sequence[RecordedMember],
    development: TrainingSet,
    spec: Spec,
    registry: Registry,
    executor: Executor,
) -> SearchResult:
    """A search of just these trials. Raises SearchError if one fails."""
    encoding = Encoding.fit(development.rows, development.problem.schema, registry, spec.encoder)
    runner = FoldRunner(development, encoding, executor, spec.job_timeout)
    return SearchResult(None, replayed(members, runner), encoding)
