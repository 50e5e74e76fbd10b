"""The fit stage: from trials to one blended, calibrated model."""

import timeit
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from outsample.api import Array, Loss
from outsample.blending import Yardstick, greedy_weights, mix, thinned
from outsample.dataset import Rows
from outsample.errors import SearchError
from outsample.model import Model, for_prediction
from outsample.optimism import optimism
from outsample.probe import novel, probe_rows
from outsample.spec import Spec
from outsample.stages.fit.members import member_of, retrained
from outsample.stages.fit.profile import profile
from outsample.stages.search import Search
from outsample.stopping import stopping_optimism
from outsample.trials import TrialRecord
from outsample.workbench import Workbench

LATENCY_MARGIN = 0.8  # timings vary, so aim below the limit
TIME_MARGIN = 0.92  # likewise, for the refits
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
    """The blend's calibrated out-of-fold predictions, for `Development.held_out`."""
    validation_loss: float
    """Uncorrected: the same rows chose the blend."""
    optimism: float = 0.0
    """How much that choice flatters it."""

    @property
    def corrected_loss(self) -> float:
        return self.validation_loss + self.optimism


def fit(search: Search, spec: Spec, given: Sequence[float] = (), seeds: Sequence[int] = ()) -> Fit:
    """Blend the trials greedily on their out-of-fold predictions.

    To repeat an earlier blend, pass each trial's `given` weight and its number of `seeds`.
    """
    workbench = search.workbench
    development = workbench.development
    question, truth = development.question, development.held_out_truth
    yardstick = Yardstick(question.loss, truth)
    probe = probe_rows(development.rows.inputs, question.schema)

    def build(trials: Sequence[TrialRecord]) -> Fit:
        each, blendable = [trial.predictions for trial in trials], question.task.blendable
        weights = np.array(given) if given else _weigh(each, yardstick, blendable)
        chosen = [(t, float(weight)) for t, weight in zip(trials, weights, strict=True) if weight]
        blend = mix(each, weights)
        calibration = question.task.calibrate(blend, truth, question.loss)
        predictions = question.task.adjust(blend, calibration)
        loss = question.loss.tuned(predictions, truth)
        # Where a refit is to come, the last fold's model stands in for it.
        members = tuple(member_of(trial, weight, trial.shippable) for trial, weight in chosen)
        encoding = workbench.encoding.only([m.hypothesis.representation for m in members])
        task = question.task.with_intervals(predictions, truth, spec.coverage)
        shipped = for_prediction(replace(question, task=task, loss=loss))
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
    model = fitted.model
    if development.refit:
        members = retrained(fitted.weights, fitted.seeds, search.trials, workbench, or_fold=True)
        model = replace(model, members=members)
    tried = [trial.predictions for trial in search.trials if trial.predictions is not None]
    stopping = sum(fitted.weights.get(t.number, 0) * stopping_optimism(t) for t in contenders)
    return replace(
        fitted,
        model=replace(model, profile=profile(development)),
        optimism=optimism(tried, fitted.predictions, development, spec.seconds) + stopping,
    )


def refit(fitted: Fit, search: Search, rows: Rows, spec: Spec) -> Model:
    """The same blend, trained again on `rows`. Its loss has not been measured."""
    old = search.workbench
    development = replace(old.development, rows=rows, folds=())
    workbench = Workbench(development, old.encoding, old.executor, spec.job_timeout)
    members = retrained(fitted.weights, fitted.seeds, search.trials, workbench, or_fold=False)
    return replace(fitted.model, members=members, refitted=True)


def _weigh(predictions: Sequence[Array], yardstick: Yardstick, blendable: bool) -> Array:
    if not blendable:
        return np.eye(len(predictions))[np.argmin([yardstick(each) for each in predictions])]
    return thinned(predictions, greedy_weights(predictions, yardstick), yardstick)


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
    rows = [novel(model.example(), model.question.schema) for _ in range(7)]
    seconds = timeit.repeat(lambda: model.predict(rows.pop()), number=1, repeat=len(rows))
    return 1000 * float(np.median(seconds))
