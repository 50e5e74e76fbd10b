"""Runs recorded trials again, with the clock readings that they had."""

from collections.abc import Sequence

from outsample.dataset import Development
from outsample.encoding import Encoding
from outsample.errors import SearchError
from outsample.execution import Executor, JobError
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.search import Search
from outsample.stages.search.running import Running
from outsample.stages.search.standings import Standings
from outsample.trials import Plan
from outsample.workbench import Workbench

Readings = Sequence[Sequence[float]]
"""For each fold."""


def replay(
    recorded: Sequence[tuple[Plan, Readings]],
    development: Development,
    spec: Spec,
    registry: Registry,
    executor: Executor,
) -> Search:
    """A search of just these trials. Raises SearchError if one fails."""
    encoding = Encoding.fit(development.rows, development.question.schema, registry, spec.encoder)
    workbench = Workbench(development, encoding, executor, spec.job_timeout)
    folds = range(len(development.folds))
    jobs = [
        [workbench.submit(plan, k, replay=readings[k] if k < len(readings) else ()) for k in folds]
        for plan, readings in recorded
    ]
    trials = []
    for (plan, _), futures in zip(recorded, jobs, strict=True):
        running = Running(plan, Standings(), [], promising=True)
        try:
            running.fits = {fold: future.result() for fold, future in enumerate(futures)}
            running.assess(development, len(folds))
        except JobError as error:
            raise SearchError(f"Trial {plan.number}, {plan.triple}, failed: {error}") from None
        trials.append(running.record("complete", "", 0.0))
    return Search(tuple(trials), workbench)
