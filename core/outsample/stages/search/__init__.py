"""The search stage: from development rows and a budget to trials."""

from collections.abc import Sequence
from dataclasses import dataclass

from outsample.data.dataset import TrainingSet
from outsample.execution import Executor
from outsample.model.encoding import Encoding
from outsample.registry import BUILT_IN, Registry
from outsample.spec import Spec
from outsample.stages.search.driver import Driver
from outsample.stages.search.history import History
from outsample.stages.search.proposals import Proposer
from outsample.stages.search.reserve import Shipping
from outsample.training.budget import Clock
from outsample.training.runner import FoldRunner
from outsample.training.trials import Listener, TrialRecord
from outsample.training.triples import searchable


@dataclass(frozen=True)
class Search:
    trials: tuple[TrialRecord, ...]
    """In the order in which they were proposed. At least one is complete. Numbers may skip."""
    runner: FoldRunner
    shipping: Shipping | None = None
    """Only under a budget, and unless the user stopped the search."""
    seconds_to_ship: float = 0.0


def search(
    development: TrainingSet,
    spec: Spec,
    registry: Registry,
    executor: Executor,
    clock: Clock,
    listeners: Sequence[Listener] = (),
    rows_to_score: int = 0,
    history: History | None = None,
) -> Search:
    """Run one Optuna study, leaving time to fit the model and predict `rows_to_score` rows.

    Raises SearchError if no trial completes.
    """
    triples = searchable(development, spec, registry)
    encoding = Encoding.fit(development.rows, development.problem.schema, registry, spec.encoder)
    # The built-in classes are proved by their tests, which spares each worker importing skops.
    strangers = {entry.part.name for entry in registry if entry.package != BUILT_IN}
    runner = FoldRunner(development, encoding, executor, spec.job_timeout, strangers)
    proposer = Proposer(triples, development.shape, spec, clock.timed, executor.cores)
    history, more_seeds = history or History(), spec.max_latency is None
    driver = Driver(
        runner, proposer, clock, spec.trials, listeners, rows_to_score, history, more_seeds
    )
    ended_earlier = history.stopped
    trials = driver.run()
    if not clock.timed or (history.stopped and not ended_earlier):
        return Search(trials, runner)
    return Search(trials, runner, driver.shipping, driver.seconds_to_ship())
