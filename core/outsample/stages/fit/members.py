"""Turns the chosen trials into a model's members."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

import numpy as np

from outsample.api import Shape
from outsample.data.dataset import shape_of
from outsample.execution import JobError
from outsample.migration import unpickled_state
from outsample.model.ensemble import Member
from outsample.training.runner import FoldRunner
from outsample.training.trials import MORE_STEPS, FoldFit, TrialRecord

OUTGROWN = 2  # times the rows that a class can hold; the usual folds stay well within it


def member_of(trial: TrialRecord, weight: float, fit: FoldFit) -> Member:
    triple = trial.config.triple
    state = unpickled_state(triple.hypothesis, fit.pickled_state)
    return Member(triple.hypothesis, triple.link, weight, trial.calibration, state)


def retrained(
    weights: Mapping[int, float],
    seeds: Mapping[int, int],
    trials: Sequence[TrialRecord],
    runner: FoldRunner,
) -> tuple[tuple[Member, ...], list[str]]:
    """Each weighted trial, trained on all the runner's rows with that many `seeds`.

    One that fails keeps its fold's model, and adds a sentence to the list.
    """
    failures: dict[str, None] = {}
    chosen = [trial for trial in trials if trial.number in weights]
    shape = shape_of(runner.development.problem, runner.development.rows)
    slowest_first = sorted(chosen, key=lambda trial: -trial.seconds)
    jobs: dict[int, list[Future[FoldFit]]] = {trial.number: [] for trial in chosen}
    threads: dict[Future[FoldFit], int] = {}
    for trial in slowest_first:
        for copy in range(seeds[trial.number]):
            # An executor counts jobs, and threads that outnumber the cores wait on each other.
            while threads and sum(threads.values()) + trial.config.threads > runner.executor.slots:
                for job in wait(threads, return_when=FIRST_COMPLETED).done:
                    del threads[job]
            jobs[trial.number].append(job := _submit(trial, copy, shape, runner))
            threads[job] = trial.config.threads

    def fit(trial: TrialRecord, job: Future[FoldFit]) -> FoldFit:
        try:
            return job.result()
        except JobError as error:
            failures[f"Training {trial.config.triple} on all rows failed: {error}."] = None
            return trial.shippable

    members = tuple(
        member_of(trial, weights[trial.number] / seeds[trial.number], fit(trial, job))
        for trial in chosen
        for job in jobs[trial.number]
    )
    return members, list(failures)


def _submit(trial: TrialRecord, copy: int, shape: Shape, runner: FoldRunner) -> Future[FoldFit]:
    steps = [fit.steps for fit in trial.fits if fit.steps is not None]
    typical = max(1, round(MORE_STEPS * float(np.mean(steps)))) if steps else None
    # A fold's clock readings bound the work as its deadline did, and leave the refit repeatable.
    readings = max((fit.readings for fit in trial.fits), key=len)
    seconds = 5 + 4 * max(fit.seconds for fit in trial.fits) if readings else math.inf
    config = replace(trial.config, seed=trial.config.seed + copy)
    most = config.triple.hypothesis.most_rows(shape)
    if config.rows is None and shape.rows > OUTGROWN * most:  # as where the user's folds were small
        config = replace(config, rows=int(most))
    return runner.submit(config, None, seconds, steps=typical, replay=readings)
