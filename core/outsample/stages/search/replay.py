"""Runs recorded trials again, with the clock readings that they had."""

from collections.abc import Sequence

from outsample.data.dataset import TrainingSet
from outsample.errors import SearchError
from outsample.execution import Executor, JobError
from outsample.model.encoding import Encoding
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.search import Search
from outsample.stages.search.running import Running
from outsample.stages.search.standings import Standings
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialConfig

Readings = Sequence[Sequence[float]]
"""For each fold."""


def replay(
    recorded: Sequence[tuple[TrialConfig, Readings]],
    development: TrainingSet,
    spec: Spec,
    registry: Registry,
    executor: Executor,
) -> Search:
    """A search of just these trials. Raises SearchError if one fails."""
    encoding = Encoding.fit(development.rows, development.problem.schema, registry, spec.encoder)
    runner = FoldRunner(development, encoding, executor, spec.job_timeout)
    folds = range(len(development.folds))
    jobs = [
        [runner.submit(config, k, replay=readings[k] if k < len(readings) else ()) for k in folds]
        for config, readings in recorded
    ]
    trials = []
    for (config, _), futures in zip(recorded, jobs, strict=True):
        running = Running(config, Standings(), [], promising=True)
        try:
            running.fits = {fold: future.result() for fold, future in enumerate(futures)}
            running.assess(development, len(folds))
        except JobError as error:
            raise SearchError(f"Trial {config.number}, {config.triple}, failed: {error}") from None
        trials.append(running.record("complete", "", 0.0))
    return Search(tuple(trials), runner)
