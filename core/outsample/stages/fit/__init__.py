"""The fit stage: from trials to one calibrated ensemble."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from outsample.api import Array, Ensembler, Link, Scorer, Task, draw, weighted_mean
from outsample.data.dataset import Rows, TrainingSet, units_of
from outsample.data.levels import Levels
from outsample.errors import SearchError
from outsample.execution import Executor, JobError
from outsample.model import Model
from outsample.model.encoding import Encoding
from outsample.model.ensemble import for_prediction
from outsample.model.explanation.background import background_of
from outsample.model.probe import probe_rows
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.fit.latency import quick_enough
from outsample.stages.fit.members import member_of, retrained
from outsample.stages.fit.profile import profile
from outsample.stages.fit.result import Fit
from outsample.stages.search import SearchResult
from outsample.stages.search.recorded import RecordedMember
from outsample.stages.split import as_training_rows
from outsample.statistics.optimism import optimism
from outsample.training.budget import REFIT_GRACE, REFIT_MARGIN, Budget
from outsample.training.calibration import calibration_of
from outsample.training.early_stopping import stopping_optimism
from outsample.training.refit import RefitBudget
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialRecord

__all__ = ["Fit", "fit", "refit"]

ROWS_FOR_RANGES = 1000
LEAST_WEIGHT = 0.04  # of the best trial, where a lagged target's level would take all


def fit(
    search: SearchResult,
    development: TrainingSet,
    ensembler: Ensembler,
    spec: Spec,
    executor: Executor,
    budget: Budget,
    recorded: Sequence[RecordedMember] = (),
) -> Fit:
    """Weigh the trials by their out-of-fold predictions, or as `recorded`, and refit the chosen."""
    runner = FoldRunner(development, search.encoding, executor, spec.job_timeout, (), budget.clock)
    weights = [member.weight for member in recorded]
    build = partial(_ensemble, development, search.encoding, ensembler, spec, weights)
    contenders = [trial for trial in search.trials if trial.fits]
    fitted = build(contenders)
    budget.release("ensembling")
    refits = RefitBudget.of(runner, budget, spec) if budget.timed and not search.stopped else None
    seconds = budget.left_for("refit")
    if refits:
        kept = refits.affordable(contenders, fitted.weights, seconds + REFIT_GRACE)
        contenders = sorted(kept, key=lambda trial: trial.number)
        if not fitted.weights.keys() <= {trial.number for trial in kept}:
            fitted = build(contenders)
    if spec.max_latency is not None and not recorded:
        fitted = quick_enough(fitted, contenders, build, spec.max_latency)
    chosen = [trial for trial in contenders if trial.number in fitted.weights]
    if recorded:
        fitted = replace(fitted, seeds={each.config.number: each.seeds for each in recorded})
    elif refits:
        fits = refits.with_seeds(chosen, fitted.weights, REFIT_MARGIN * seconds)
        fitted = replace(fitted, seeds=Counter(trial.number for trial in fits))
    model, remarks = _with_ranges(fitted, development, development.rows), list[str]()
    if development.refit:
        members, failures = retrained(fitted.weights, fitted.seeds, chosen, runner)
        model = replace(model, members=members)
        fold = "newest validation fold" if "time" in development.rows.roles else "last fold"
        remarks = [f"{failure} Its model from the {fold} ships instead." for failure in failures]
    if spec.background_rows and model.problem.task.explainable:
        kept_rows = background_of(
            development.rows, model.problem.schema, model.probe, spec.background_rows
        )
        model = replace(model, background=kept_rows)
    stopping = sum(fitted.weights[trial.number] * stopping_optimism(trial) for trial in chosen)
    return replace(
        fitted,
        model=replace(model, profile=profile(development)),
        optimism=stopping + _optimism(fitted, search.trials, development, ensembler, budget),
        remarks=tuple(remarks),
    )


def refit(
    fitted: Fit,
    search: SearchResult,
    development: TrainingSet,
    rows: Rows,
    spec: Spec,
    registry: Registry,
    executor: Executor,
    budget: Budget,
) -> Fit:
    """The same ensemble, trained again on `rows`. Its loss has not been measured.

    If that fails, the model stays as it was, and `remarks` says why.
    """
    rows, problem, encoding = as_training_rows(rows), fitted.model.problem, search.encoding
    if not spec.as_of:  # the newest rows may hold new categories
        encoding = Encoding.fit(rows, problem.schema, registry, spec.encoder)
    everything = replace(development, rows=rows, folds=())
    runner = FoldRunner(everything, encoding, executor, spec.job_timeout, (), budget.clock)
    members, failures = retrained(fitted.weights, fitted.seeds, search.trials, runner)
    if failures:
        remark = f"--refit was not done. {failures[0]} The model that was measured ships instead."
        return replace(fitted, remarks=(*fitted.remarks, remark))
    model = replace(
        fitted.model,
        problem=replace(problem, task=problem.task.with_bounds(rows.truth)),
        encoding=encoding.only([member.hypothesis.representation for member in members]),
        members=members,
        refitted=True,
    )
    model = _with_ranges(replace(fitted, model=model), development, rows)
    return replace(fitted, model=model, remarks=())


def _ensemble(
    development: TrainingSet,
    encoding: Encoding,
    ensembler: Ensembler,
    spec: Spec,
    given: Sequence[float],
    trials: Sequence[TrialRecord],
) -> Fit:
    """Of the trials' fold models, which stand in for their refits."""
    problem, truth = development.problem, development.held_out_truth
    each, level = [trial.predictions for trial in trials], _level(development)
    scorer = Scorer(problem.loss, truth)
    weights = np.array(given) if given else _weights(ensembler, each + level, scorer)[: len(each)]
    if not weights.any():
        weights[np.argmin(list(map(scorer, each)))] = LEAST_WEIGHT
    chosen = [(t, float(weight)) for t, weight in zip(trials, weights, strict=True) if weight]
    mean = weighted_mean(each + level, [*weights, *(1 - weights.sum() for _ in level)])
    calibration = calibration_of(mean, development)
    predictions = problem.task.adjust(mean, calibration)
    loss = problem.loss.tuned(predictions, truth)
    members = tuple(member_of(trial, weight, trial.shippable) for trial, weight in chosen)
    task = problem.task.with_intervals(predictions, truth, spec.coverage)
    model = Model(
        for_prediction(replace(problem, task=task, loss=loss)),
        encoding.only([member.hypothesis.representation for member in members]),
        members,
        calibration,
        probe_rows(development.rows.inputs, problem.schema),
    )
    by_number = {trial.number: weight for trial, weight in chosen}
    risk = float(loss.risk(predictions, truth))
    return Fit(model, loss, by_number, dict.fromkeys(by_number, 1), predictions, risk)


def _level(development: TrainingSet) -> list[Array]:
    """A lagged target's level is weighed as a trial is, which bounds what noise costs."""
    levels = Levels.of(development.problem, development.rows.inputs)
    return [] if levels.values is None else [levels.values[development.held_out]]


def _weights(ensembler: Ensembler, predictions: list[Array], scorer: Scorer) -> Array:
    try:
        weights = np.array(ensembler.weights(predictions, scorer), np.float64)
    except Exception as error:
        raise SearchError(
            f'The ensembler "{ensembler.name}" raised {JobError.of(error)}'
        ) from error
    if (
        weights.shape != (len(predictions),)
        or weights.min() < 0
        or not np.isclose(weights.sum(), 1)
    ):
        raise SearchError(
            f'The ensembler "{ensembler.name}" must give {len(predictions)} weights of at least 0 '
            f"that sum to 1, but gave {weights}."
        )
    return weights


def _optimism(
    fitted: Fit,
    trials: Sequence[TrialRecord],
    development: TrainingSet,
    ensembler: Ensembler,
    budget: Budget,
) -> float:
    # Even in a run that is late: the estimate must hold, and this takes a moment at most.
    seconds = budget.reservations.get("optimism", math.inf)
    problem, deadline = development.problem, budget.elapsed() + seconds
    budget.release("optimism")
    return optimism(
        [*(t.predictions for t in trials if t.predictions is not None), *_level(development)],
        fitted.predictions,
        units_of(development.rows)[development.held_out],
        problem.task,
        Scorer(problem.loss, development.held_out_truth),
        ensembler,
        lambda: budget.elapsed() > deadline,
    )


def _with_ranges(fitted: Fit, development: TrainingSet, trained: Rows) -> Model:
    problem = fitted.model.problem
    if not problem.task.overrides(Task, "with_ranges"):
        return fitted.model
    some = draw(np.arange(len(development.held_out)), ROWS_FOR_RANGES)
    held_out = development.rows.inputs.iloc[development.held_out[some]]
    learned = fitted.predictions[some] - Levels.of(problem, held_out).scores(Link.IDENTITY)
    task = problem.task.with_ranges(trained.inputs, held_out, learned)
    return replace(fitted.model, problem=replace(problem, task=task))
