"""Runs recorded trials again, with the clock readings that they had."""

from collections.abc import Sequence
from dataclasses import dataclass

from outsample.errors import SearchError
from outsample.execution import JobError
from outsample.stages.search.running import RunningTrial
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialConfig, TrialRecord


@dataclass(frozen=True)
class RecordedMember:
    """The choices that made one member of an earlier model."""

    config: TrialConfig
    readings: Sequence[Sequence[float]]
    """What each fold read on the clock."""
    weight: float
    seeds: int


def replayed(members: Sequence[RecordedMember], runner: FoldRunner) -> tuple[TrialRecord, ...]:
    folds = range(len(runner.development.folds))
    jobs = [
        [
            runner.submit(m.config, k, replay=m.readings[k] if k < len(m.readings) else ())
            for k in folds
        ]
        for m in members
    ]
    trials = []
    for member, futures in zip(members, jobs, strict=True):
        trial = RunningTrial(config := member.config)
        try:
            trial.fits = {fold: future.result() for fold, future in enumerate(futures)}
            trial.assess(runner.development, len(folds))
        except JobError as error:
            raise SearchError(f"Trial {config.number}, {config.triple}, failed: {error}") from None
        trials.append(trial.record("complete", "", 0.0))
    return tuple(trials)
