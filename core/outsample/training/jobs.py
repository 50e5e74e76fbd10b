"""The unit of work: one trial, trained on one fold."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from outsample.api import (
    Array,
    HypothesisClass,
    Link,
    Problem,
    Sample,
    ScikitLearnClass,
    Stopping,
    draw,
)
from outsample.data.levels import Levels
from outsample.execution.executor import JobError
from outsample.storable import require_storable
from outsample.training.budget import Clock
from outsample.training.trials import FoldFit, TrialConfig

RELOADED_ROWS = 16
CONFIRMED_ROWS = 100


@dataclass(frozen=True)
class Encoded:
    """Development rows in one representation, shared among the jobs that take it."""

    sample: Sample
    folds: tuple[tuple[Array, Array], ...]
    """The positions in `sample` that each trains on, and those that it holds out."""
    origins: Array
    """Each row's position in the development rows."""
    levels: Levels
    seconds_per_row: float
    """That encoding them took."""

    def rows(self, config: TrialConfig, fold: int | None) -> Array:
        """The positions that a trial trains on, in that fold or else in its refit."""
        among = np.arange(len(self.origins)) if fold is None else self.folds[fold][0]
        return draw(among, config.rows, config.seed + (fold or 0))


@dataclass(frozen=True)
class FoldJob:
    config: TrialConfig
    constant: Array
    """The best one for its training rows. The task, and all it imports, stays in the driver."""
    most_seen: int
    """The training rows on which its training loss is measured."""
    data: str
    """The key of its shared `Encoded` rows."""
    fold: int | None
    """None trains on every row, for `steps` steps."""
    seconds: float
    finish_by: float
    """By the wall clock, because the job may wait for its worker."""
    steps: int | None = None
    replay: Sequence[float] = ()
    rows_to_predict: int = 0
    """That the model will predict after the search."""
    keeps_state: bool = True
    reloads: bool = False
    """Whether to prove that the fitted state can be saved and loaded."""
    clock: Clock = time.monotonic

    @property
    def threads(self) -> int:
        return self.config.threads

    @property
    def needs(self) -> Sequence[str]:
        return [self.data]

    @property
    def libraries(self) -> Sequence[str]:
        hypothesis = self.config.triple.hypothesis
        storing = ("skops.io",) * (self.reloads and isinstance(hypothesis, ScikitLearnClass))
        return hypothesis.imports + self.config.triple.optimizer.imports + storing

    def __call__(self, shared: Mapping[str, Any]) -> FoldFit:
        began = self.clock()
        encoded: Encoded = shared[self.data]
        triple, seed = self.config.triple, self.config.seed + (self.fold or 0)
        rows = encoded.rows(self.config, self.fold)
        others = rows[:0] if self.fold is None else encoded.folds[self.fold][1]
        sample = encoded.levels.differenced(encoded.sample, triple.link)
        loss = encoded.levels.judging(triple.loss)
        train, held_out = sample.take(rows), sample.take(others) if len(others) else None
        left = self.finish_by - time.time()
        seconds = min(self.seconds, left)
        stopping = Stopping(
            seconds, self.steps, self.replay, left, self.config.one_step, self.clock
        )
        seen = draw(rows, self.most_seen, seed)
        judging = np.concatenate([seen, others])
        to_predict = len(judging) + self.rows_to_predict if left < math.inf else 0
        problem = Problem(
            train, held_out, loss, self.constant, seed, stopping, self.config.threads, to_predict
        )
        state = triple.hypothesis.train(problem, triple.optimizer)

        trained = self.clock()
        scores, predicted = _scores(
            triple.hypothesis, state, encoded.sample, judging, len(seen), stopping.best_scores
        )
        predicting = (self.clock() - trained) / predicted
        if scores.shape != (expected := (len(judging), len(problem.offset))):
            raise JobError(f"predicted the wrong shape: {scores.shape} in place of {expected}")
        if not np.isfinite(scores).all():
            raise JobError("predicted NaN or infinity")
        levels = encoded.levels.take(judging)
        predictions = triple.link.predictions(levels.whole(scores, triple.link))
        held_out_levels = levels.take(slice(len(seen), None))
        if problem.classes and not _are_probabilities(predictions):
            raise JobError("predicted probabilities that are negative or do not sum to 1")
        pickled = cloudpickle.dumps(state) if self.keeps_state or self.reloads else b""
        seconds = self.clock() - began
        if self.reloads:
            require_storable(
                triple.hypothesis, state, encoded.sample.take(judging[:RELOADED_ROWS]).features
            )
        return FoldFit(
            pickled_state=pickled if self.keeps_state else b"",
            held_out=predictions[len(seen) :],
            seen=predictions[: len(seen)],
            seen_rows=encoded.origins[seen],
            steps=stopping.best_step,
            seconds=seconds,
            seconds_to_predict=predicting,
            curve=np.array(stopping.curve) if stopping.curve else None,
            scores=_scores_by_step(
                stopping, triple.link, held_out_levels, predictions[len(seen) :]
            ),
            readings=stopping.readings,
        )


def _scores(
    hypothesis: HypothesisClass, state: Any, sample: Sample, rows: Array, seen: int, best: Array
) -> tuple[Array, int]:
    """The scores of these rows, of which the first are `seen`, and how many had to be predicted.

    Training has scored the others at its `best` step. A subclass may do more in `predict`, so those
    scores stand only if their extremes, and some throughout, are confirmed.
    """

    def predict(rows: Array) -> Array:
        return np.asarray(hypothesis.predict(state, sample.take(rows).features), np.float64)

    many = best is not None and len(best) == len(rows) - seen > 4 * CONFIRMED_ROWS
    if many and hypothesis.reuses_scores:
        spread = np.arange(0, len(best), len(best) // CONFIRMED_ROWS)
        picked = np.concatenate([spread, best.argmin(axis=0), best.argmax(axis=0)])
        some = predict(np.concatenate([rows[:seen], rows[seen + picked]]))
        same = some[seen:].shape == best[picked].shape
        if same and np.allclose(some[seen:], best[picked], rtol=0, atol=1e-5 * np.ptp(some)):
            return np.concatenate([some[:seen], best]), len(some)
    return predict(rows), len(rows)


def _scores_by_step(stopping: Stopping, link: Link, levels: Levels, held_out: Array) -> Array:
    """None unless they are the fitted rule's own: a class may do more in `predict`."""
    steps = [step for step, _ in stopping.curve]
    if len(stopping.scores) != len(steps) or stopping.best_step not in steps:
        return None
    best = link.predictions(levels.whole(stopping.scores[steps.index(stopping.best_step)], link))
    same = np.allclose(best, held_out, rtol=0, atol=1e-3 * np.ptp(held_out))
    return levels.whole(np.array(stopping.scores), link) if same else None


def _are_probabilities(predictions: Array) -> bool:
    return bool(predictions.min() >= 0 and np.abs(predictions.sum(axis=1) - 1).max() < 1e-3)
