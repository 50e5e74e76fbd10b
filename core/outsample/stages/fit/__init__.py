"""The fit stage: from trials to one blended, calibrated model."""

import timeit
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from outsample.api import Array, Link, Loss, Task
from outsample.data.dataset import Rows, TrainingSet, draw
from outsample.data.time.levels import Levels
from outsample.errors import SearchError
from outsample.model import Model
from outsample.model.encoding import Encoding
from outsample.model.ensemble import for_prediction
from outsample.model.probe import novel, probe_rows
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.fit.members import member_of, retrained
from outsample.stages.fit.profile import profile
from outsample.stages.search import Search
from outsample.stages.split import as_training_rows
from outsample.statistics.optimism import optimism
from outsample.training.blending import STEPS, Scorer, greedy_weights, mix, thinned
from outsample.training.early_stopping import stopping_optimism
from outsample.training.runner import FoldRunner
from outsample.training.trials import TrialRecord

LATENCY_MARGIN = 0.8  # timings vary, so aim below the limit
TIME_MARGIN = 0.92  # likewise, for the refits
ROWS_FOR_RANGES = 1000
LATE = 0.3  # seconds past the budget, for which no member is given up


@dataclass(frozen=True)
class Fit:
    model: Model
    loss: Loss
    """The user's loss, with the decision rule that the model uses."""
    weights: dict[int, float]
    """By trial number."""
    seeds: dict[int, int]
    """By trial number: how many of the model's members it makes, which share its weight."""
    predictions: Array
    """The blend's calibrated out-of-fold predictions, for `TrainingSet.held_out`."""
    validation_loss: float
    """Uncorrected: the same rows chose the blend."""
    optimism: float = 0.0
    """How much that choice flatters it."""
    remarks: tuple[str, ...] = ()
    """A sentence for each member that could not be trained on all development rows."""

    @property
    def corrected_loss(self) -> float:
        return self.validation_loss + self.optimism


def fit(search: Search, spec: Spec, given: Sequence[float] = (), seeds: Sequence[int] = ()) -> Fit:
    """Blend the trials greedily on their out-of-fold predictions.

    To repeat an earlier blend, pass each trial's `given` weight and its number of `seeds`.
    """
    runner = search.runner
    development = runner.development
    problem, truth = development.problem, development.held_out_truth
    scorer = Scorer(problem.loss, truth)
    # A lagged target's level has the weight that the trials leave, which bounds what noise costs.
    levels = Levels.of(problem.schema, development.rows.inputs).take(development.held_out)
    level = [] if levels.values is None else [levels.values]
    probe = probe_rows(development.rows.inputs, problem.schema)

    def build(trials: Sequence[TrialRecord]) -> Fit:
        each, blendable = [trial.predictions for trial in trials], problem.task.blendable
        weights = np.array(given) if given else _weigh(each, level, scorer, blendable)
        chosen = [(t, float(weight)) for t, weight in zip(trials, weights, strict=True) if weight]
        blend = mix([*each, *level], [*weights, *(1 - weights.sum() for _ in level)])
        calibration = problem.task.calibrate(blend, truth, problem.loss)
        predictions = problem.task.adjust(blend, calibration)
        loss = problem.loss.tuned(predictions, truth)
        # Where a refit is to come, a fold's model stands in for it.
        members = tuple(member_of(trial, weight, trial.shippable) for trial, weight in chosen)
        encoding = runner.encoding.only([m.hypothesis.representation for m in members])
        task = problem.task.with_intervals(predictions, truth, spec.coverage)
        shipped = for_prediction(replace(problem, task=task, loss=loss))
        model = Model(shipped, encoding, members, calibration, probe)
        by_number = {trial.number: weight for trial, weight in chosen}
        risk = float(loss.risk(predictions, truth))
        return Fit(model, loss, by_number, dict.fromkeys(by_number, 1), predictions, risk)

    contenders = [trial for trial in search.trials if trial.fits]
    fitted = build(contenders)
    if (shipping := search.shipping) is not None:
        weights, seconds = fitted.weights, search.seconds_to_ship + LATE
        kept = {trial.number for trial in shipping.affordable(contenders, weights, seconds)}
        contenders = [trial for trial in contenders if trial.number in kept]
        if not weights.keys() <= kept:
            fitted = build(contenders)
    if spec.max_latency is not None and not given:
        fitted = _quick_enough(fitted, contenders, build, spec.max_latency)
    if seeds:
        fitted = replace(fitted, seeds=dict(zip(fitted.weights, seeds, strict=True)))
    elif shipping:
        chosen = [trial for trial in contenders if trial.number in fitted.weights]
        fits = shipping.copies(chosen, fitted.weights, TIME_MARGIN * search.seconds_to_ship)
        fitted = replace(fitted, seeds=Counter(trial.number for trial in fits))
    model, remarks = _with_ranges(fitted, development, development.rows), list[str]()
    if development.refit:
        members, failures = retrained(fitted.weights, fitted.seeds, search.trials, runner)
        model = replace(model, members=members)
        fold = "newest validation fold" if "time" in development.rows.roles else "last fold"
        remarks = [f"{failure} Its model from the {fold} ships instead." for failure in failures]
    tried = [trial.predictions for trial in search.trials if trial.predictions is not None]
    stopping = sum(fitted.weights.get(t.number, 0) * stopping_optimism(t) for t in contenders)
    return replace(
        fitted,
        model=replace(model, profile=profile(development)),
        optimism=optimism([*tried, *level], fitted.predictions, development, spec.seconds)
        + stopping,
        remarks=tuple(remarks),
    )


def refit(fitted: Fit, search: Search, rows: Rows, spec: Spec, registry: Registry) -> Fit:
    """The same blend, trained again on `rows`. Its loss has not been measured.

    If that fails, the model stays as it was, and `remarks` says why.
    """
    old, problem = search.runner, fitted.model.problem
    rows = as_training_rows(rows)
    development, encoding = replace(old.development, rows=rows, folds=()), old.encoding
    if not spec.as_of:  # the newest rows may hold new categories
        encoding = Encoding.fit(rows, problem.schema, registry, spec.encoder)
    runner = FoldRunner(development, encoding, old.executor, spec.job_timeout)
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
    model = _with_ranges(replace(fitted, model=model), old.development, rows)
    return replace(fitted, model=model, remarks=())


def _with_ranges(fitted: Fit, development: TrainingSet, trained: Rows) -> Model:
    problem = fitted.model.problem
    if not problem.task.overrides(Task, "with_ranges"):
        return fitted.model
    some = draw(np.arange(len(development.held_out)), ROWS_FOR_RANGES)
    held_out = development.rows.inputs.iloc[development.held_out[some]]
    learned = fitted.predictions[some] - Levels.of(problem.schema, held_out).scores(Link.IDENTITY)
    task = problem.task.with_ranges(trained.inputs, held_out, learned)
    return replace(fitted.model, problem=replace(problem, task=task))


def _weigh(each: list[Array], level: list[Array], scorer: Scorer, blendable: bool) -> Array:
    if not blendable:
        return np.eye(len(each))[np.argmin(list(map(scorer, each)))]
    weights = thinned(each + level, greedy_weights(each + level, scorer), scorer)[: len(each)]
    return weights if weights.any() else _weigh(each, [], scorer, False) / STEPS


def _quick_enough(
    fitted: Fit,
    contenders: list[TrialRecord],
    build: Callable[[Sequence[TrialRecord]], Fit],
    limit: float,
) -> Fit:
    """Blend again without the member that costs most for its weight, until one row is quick."""
    quickest = np.inf
    while (taken := _milliseconds(fitted.model)) > LATENCY_MARGIN * limit:
        quickest = min(quickest, taken)
        costs = [
            _milliseconds(replace(fitted.model, members=(member,))) / member.weight
            for member in fitted.model.members
        ]
        slowest = list(fitted.weights)[int(np.argmax(costs))]
        contenders = [trial for trial in contenders if trial.number != slowest]
        if not contenders:
            raise SearchError(
                f"No model predicts a row within {limit:g} ms. "
                f"The quickest needs a --max-latency of {quickest / LATENCY_MARGIN:.1f}."
            )
        fitted = build(contenders)
    return fitted


def _milliseconds(model: Model) -> float:
    rows = [novel(model.example(), model.problem.schema) for _ in range(7)]
    seconds = timeit.repeat(lambda: model.predict(rows.pop()), number=1, repeat=len(rows))
    return 1000 * float(np.median(seconds))
