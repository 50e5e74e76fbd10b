"""What a hypothesis class is given to train on, and when it must stop."""

import math
import time
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsample.api.arrays import Array
from outsample.api.encoder import Features
from outsample.api.link import Link
from outsample.api.loss import Loss
from outsample.api.truth import Truth


class Stopping:
    """Tells an iterative learner when to stop, and remembers its best step.

    A fit without held-out rows is given `steps`, taken from the best steps of earlier fits.
    A fit that is given the `readings` of an earlier one as `replay` repeats that one's choices.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        steps: int | None = None,
        replay: Sequence[float] = (),
        left: float = math.inf,
        keep_scores: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.readings, self._replay = array("f"), replay
        self._clock, self._began = clock, clock()
        self._seconds = max(seconds, 1e-9)
        self._steps, self._left = steps, left
        self._best_loss = math.inf
        self.best_step: int | None = None
        self.best_scores: Array = None
        self.curve: list[tuple[int, float]] = []
        self.scores: list[Array] = []
        self._keep_scores = keep_scores

    def leave(self, seconds: float) -> None:
        """Stop sooner, if the run would otherwise lack `seconds` for predicting."""
        self._seconds = min(self._seconds, max(self._seconds / 4, self._left - seconds))

    def time_used(self) -> float:
        """The share of the allowed time that has passed. Always 0 when there is no deadline."""
        if self._replay:
            self.readings.append(self._replay[min(len(self.readings), len(self._replay) - 1)])
        elif self._seconds < math.inf:
            self.readings.append((self._clock() - self._began) / self._seconds)
        return self.readings[-1] if self.readings else 0.0

    def expired(self) -> bool:
        return self.time_used() >= 1

    def after(
        self, step: int, loss: float | None, patience: float = math.inf, scores: Array = None
    ) -> bool:
        """Record the held-out loss, if there is one, after `step` steps. True means stop.

        Give the held-out rows' `scores` too, and a small table's folds are judged at one step.
        """
        if loss is not None:
            self.curve.append((step, loss))
        if scores is not None and self._keep_scores:
            self.scores.append(scores)
        if loss is None or self.best_step is None or loss < self._best_loss:
            self.best_step, self._best_loss = step, math.inf if loss is None else loss
            self.best_scores = scores
        if self._steps is not None and step >= self._steps:
            return True
        return step - self.best_step >= patience or self.expired()


@dataclass(frozen=True)
class Sample:
    """Encoded rows with their answers. Leave them unchanged."""

    features: Features
    truth: Truth

    def take(self, rows: Array) -> "Sample":
        return Sample(self.features.take(rows), self.truth.take(rows))


@dataclass(frozen=True)
class Problem:
    """One fit. A learner that works near unit scale predicts `offset + scale * raw`."""

    train: Sample
    held_out: Sample | None
    """Rows to stop early on. None in a refit."""
    loss: Loss | None
    """The training loss. None for a class that brings its own."""
    constant: Array
    """The best constant prediction: (width,)."""
    seed: int
    stopping: Stopping
    threads: int = 1
    """The cores that it may use: more than one only for a `costly` or `threaded` class."""
    to_predict: int = 0
    """How many rows the fitted rule must predict within the budget; 0 if there is none."""

    @property
    def link(self) -> Link:
        return self.loss.link if self.loss else Link.IDENTITY

    @property
    def classes(self) -> int:
        """How many classes there are; 0 when the target is not a class."""
        return len(self.train.truth.labels)

    @cached_property
    def offset(self) -> Array:
        """The best constant scores: (outputs,)."""
        return self.link.scores(self.constant)

    @cached_property
    def scale(self) -> float:
        """The typical size of a score's distance from `offset`."""
        if self.classes or self.link is not Link.IDENTITY:
            return 1.0
        return float(np.std(self.train.truth.values)) or 1.0

    def after(self, step: int, held_out_raw: Array, patience: float) -> bool:
        """`Stopping.after`, from unit-scale outputs for the held-out rows, or None without any."""
        if self.held_out is None or held_out_raw is None:
            return self.stopping.after(step, None)
        raw = held_out_raw.reshape(len(self.held_out.truth), -1)
        loss = float(self.risk(raw, self.held_out.truth))
        return self.stopping.after(step, loss, patience, self.scores(raw))

    def risk(self, raw: Array, truth: Truth) -> Array:
        """The training loss of unit-scale outputs: (..., rows, outputs) to (...)."""
        assert self.loss is not None
        return self.loss.risk(self.link.predictions(self.scores(raw)), truth)

    def scores(self, raw: Array) -> Array:
        if self.link is Link.LOGIT:
            return raw + self.offset.astype(raw.dtype)
        return self.offset + self.scale * raw
