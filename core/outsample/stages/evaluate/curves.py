"""Extra fits for the report, on development rows only: loss by capacity, and by number of rows."""

import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from outsample.api import Array, Truth, draw
from outsample.data.dataset import Rows
from outsample.data.levels import Levels
from outsample.training.runner import FoldRunner
from outsample.training.trials import FoldFit, TrialConfig, TrialRecord
from outsample.training.validation import FitLimits

COMPLEXITY_ROWS = 1000  # few rows are quick to fit, and are overfitted sooner
COMPLEXITY_SHARE = 0.65
CLASSES_TO_TRY = 3
PAST_BEST = 6  # an iterative learner runs on to this many times its best number of steps
STEP_POINTS = 8
FRACTIONS = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
LEARNING_SHARE = 0.9
FEWEST_ROWS = 12
FEWEST_POINTS = 3
UNTIMED_SECONDS = 2.0  # by the classes' own guesses


@dataclass(frozen=True)
class Point:
    at: float
    train_loss: float
    held_out_loss: float


@dataclass(frozen=True)
class Curve:
    hypothesis: str
    parameter: str
    """What varies from point to point."""
    points: tuple[Point, ...]
    """From the least capacity, or the fewest rows, to the most."""
    rows: int
    """The most that a point was trained on."""

    @property
    def turns(self) -> bool:
        """Whether the held-out loss visibly falls and then rises."""
        losses = np.array([point.held_out_loss for point in self.points])
        return bool(min(losses[0], losses[-1]) - losses.min() > 0.02 * np.ptp(losses))


class Curves:
    """Trains in this process: the workers were stopped, and take longer to start than these fits.

    `seconds` is infinite in an untimed run, which chooses by guessed costs alone.
    """

    def __init__(self, trials: Sequence[TrialRecord], runner: FoldRunner, seconds: float) -> None:
        self._runner, self._clock = runner.inline(), runner.clock
        self._timed, self._deadline = seconds < math.inf, self._clock() + seconds
        self._development = development = runner.development
        self._shape, self._fold = development.shape, development.folds[0]
        judged = [
            trial
            for trial in trials
            if trial.validation_loss is not None
            and FitLimits.of(trial.config.triple.hypothesis).subsamples
        ]
        self._ranked = sorted(judged, key=lambda t: (t.state != "complete", t.validation_loss))

    def complexity(self) -> Curve | None:
        """For the best class that there is time for, as its capacity or its steps grow.

        If its held-out loss never turns upward, the next class that shows the turn is preferred.
        """
        folds = self._development.folds[
            : 1 if len(self._fold.held_out) > COMPLEXITY_ROWS / 2 else 2
        ]
        train = np.intersect1d(folds[0].train, folds[-1].train)
        rows = self._development.rows.take(draw(train, COMPLEXITY_ROWS))
        judged = np.concatenate([fold.held_out for fold in folds])
        held_out = self._development.rows.take(draw(judged, COMPLEXITY_ROWS))

        def cost(trial: TrialRecord) -> float:
            capacity = trial.config.triple.hypothesis.capacity
            fits = len(capacity.values) if capacity else 2 * PAST_BEST
            return fits * self._cost(trial, len(rows))

        able = [t for t in self._ranked if t.config.triple.hypothesis.capacity or _best_steps(t)]
        first = None
        for attempt in range(CLASSES_TO_TRY):
            if (
                trial := self._leading(able, cost, COMPLEXITY_SHARE / (1 + attempt), not first)
            ) is None:
                break
            curve = self._by_capacity(trial, rows, held_out) if len(rows) else None
            if curve and curve.turns:
                return curve
            first, name = first or curve, trial.config.triple.hypothesis.name
            able = [other for other in able if other.config.triple.hypothesis.name != name]
        return first

    def _by_capacity(self, trial: TrialRecord, rows: Rows, held_out: Rows) -> Curve | None:
        sample, points = replace(self._development, rows=rows, folds=()), {}
        runner = replace(self._runner, development=sample)
        for value, config, steps in _capacities(trial):
            if (fit := self._fit(runner, config, None, steps)) is None:
                continue
            hypothesis = config.triple.hypothesis
            (features,) = runner.encoding.transform(
                held_out.inputs, [hypothesis.representation]
            ).values()
            scores = hypothesis.predict(pickle.loads(fit.pickled_state), features)
            levels = Levels.of(self._development.problem, held_out.inputs)
            scores = levels.whole(scores, config.triple.link)
            at = float(fit.steps or 0) if value is None else value
            points[at] = Point(
                at,
                self._risk(trial, fit.seen, rows.truth.take(fit.seen_rows)),
                self._risk(trial, config.triple.link.predictions(scores), held_out.truth),
            )
        capacity = trial.config.triple.hypothesis.capacity
        parameter = capacity.parameter if capacity else "steps"
        return _curve(trial, parameter, list(points.values()), len(rows))

    def learning(self) -> Curve | None:
        """For the best trial that there is time for, on growing samples of its first fold."""

        def cost(trial: TrialRecord) -> float:
            return sum(self._cost(trial, rows) for rows in self._sizes(trial)[:-1])

        fitted = [trial for trial in self._ranked if trial.fits]
        if (trial := self._leading(fitted, cost, LEARNING_SHARE)) is None:
            return None
        *sizes, whole = self._sizes(trial)
        truth, runner = self._development.rows.truth, self._runner
        fits = [(rows, self._fit(runner, replace(trial.config, rows=rows), 0)) for rows in sizes]
        points = [
            Point(
                rows,
                self._risk(trial, fit.seen, truth.take(fit.seen_rows)),
                self._risk(trial, fit.held_out, truth.take(self._fold.held_out)),
            )
            for rows, fit in (*fits, (whole, trial.fits[0]))
            if fit
        ]
        return _curve(trial, "rows", points, whole)

    def _fit(
        self, runner: FoldRunner, config: TrialConfig, fold: int | None, steps: int | None = None
    ) -> FoldFit | None:
        """None if it failed, or the deadline came first."""
        if (left := self._deadline - self._clock()) <= 0:
            return None
        future = runner.submit(config, fold, left, left, steps)
        if future.exception() or max(future.result().readings, default=0) >= 1:
            return None
        return future.result()

    def _cost(self, trial: TrialRecord, rows: int) -> float:
        guess = trial.config.triple.hypothesis.seconds
        full = guess(replace(self._shape, rows=trial.config.rows or self._shape.rows))
        pace = trial.fits[0].seconds / full if self._timed and trial.fits else 1.0
        return pace * guess(replace(self._shape, rows=rows))

    def _leading(
        self,
        trials: Sequence[TrialRecord],
        cost: Callable[[TrialRecord], float],
        share: float,
        insist: bool = True,
    ) -> TrialRecord | None:
        """The best that takes at most `share` of the time left, or if we `insist` the cheapest."""
        left = self._left()
        cheapest = min(map(cost, trials), default=0.0) if insist else 0.0
        limit = max(share * left, min(cheapest, 3 * left))
        return next((trial for trial in trials if cost(trial) <= limit), None)

    def _left(self) -> float:
        return self._deadline - self._clock() if self._timed else UNTIMED_SECONDS

    def _sizes(self, trial: TrialRecord) -> list[int]:
        """The samples' rows, and then the trial's own. Each is halved if time is short."""
        whole = min(trial.config.rows or len(self._fold.train), len(self._fold.train))
        cost = sum(self._cost(trial, int(fraction * whole)) for fraction in FRACTIONS)
        scale = whole / 2 if self._timed and cost > LEARNING_SHARE * self._left() else whole
        return [*(int(f * scale) for f in FRACTIONS if f * scale >= FEWEST_ROWS), whole]

    def _risk(self, trial: TrialRecord, predictions: Array, truth: Truth) -> float:
        problem = self._development.problem
        return float(problem.loss.risk(problem.task.adjust(predictions, trial.calibration), truth))


def _capacities(trial: TrialRecord) -> Iterator[tuple[float | None, TrialConfig, int | None]]:
    """Each setting of the class's capacity with its trial; or else each number of steps."""
    config, triple = replace(trial.config, rows=None), trial.config.triple
    if capacity := triple.hypothesis.capacity:
        for value in capacity.values:
            turned = triple.hypothesis.configured({**capacity.fixed, capacity.parameter: value})
            yield value, replace(config, triple=replace(triple, hypothesis=turned)), None
    else:
        most = max(40, PAST_BEST * _best_steps(trial))
        for steps in np.unique(np.geomspace(max(1, most / 150), most, STEP_POINTS).round()):
            yield None, config, int(steps)


def _best_steps(trial: TrialRecord) -> int:
    return (trial.fits[0].steps or 0) if trial.fits else 0


def _curve(trial: TrialRecord, parameter: str, points: list[Point], rows: int) -> Curve | None:
    points = [point for point in points if math.isfinite(point.train_loss + point.held_out_loss)]
    name = trial.config.triple.hypothesis.name
    return Curve(name, parameter, tuple(points), rows) if len(points) >= FEWEST_POINTS else None
