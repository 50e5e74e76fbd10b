"""The fitted members and their encoders, and how they predict for parsed inputs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import (
    Array,
    Calibration,
    Features,
    Finding,
    Histogram,
    HypothesisClass,
    Link,
    Loss,
    Truth,
    padded,
)
from outsample.api.resources import one_blas_thread, usable_cores
from outsample.data.dataset import ProblemSpec
from outsample.data.levels import Levels
from outsample.model.encoding import Encoding
from outsample.model.record import TrainingRecord

BLOCK_ROWS = 4096  # predicted at a time, which bounds memory
THREADED_ROWS = 200  # fewer rows do not repay starting threads


class NamedLoss(Loss):
    """All that a model keeps of a loss that has no decision rule of its own: its name."""

    name = "named"
    written: str

    def __str__(self) -> str:
        return self.written


def for_prediction(problem: ProblemSpec) -> ProblemSpec:
    """The problem without any code or column that predicting does not need."""
    if problem.loss.overrides(Loss, "decide"):
        return problem
    schema = problem.schema.model_copy(update={"read_by_loss": ()})
    return replace(problem, schema=schema, loss=NamedLoss(written=str(problem.loss)))


@dataclass(frozen=True)
class Member:
    """One fitted rule in the ensemble."""

    hypothesis: HypothesisClass
    link: Link
    weight: float
    calibration: Calibration
    state: Any


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """All that is stored of a model."""

    problem: ProblemSpec
    encoding: Encoding
    members: tuple[Member, ...]
    calibration: Calibration
    probe: pd.DataFrame
    refitted: bool = False
    """Whether it was trained again with the test rows, after it was measured."""
    profile: tuple[Histogram, ...] = ()
    """How its training inputs were spread."""
    findings: tuple[Finding, ...] = ()
    """Its run's reasons to hold it back, less those that the user accepted."""
    background: pd.DataFrame | None = None
    """Parsed training rows, against which answers are explained."""
    training: TrainingRecord | None = None
    """How its rows were read, and which they were. Releases up to 0.6 kept neither of these."""
    history: pd.DataFrame | None = None
    """`Reduction.history`, of a task that has one."""

    @property
    def shares(self) -> dict[str, float]:
        """Each hypothesis class's weight in the ensemble, heaviest first."""
        shares: defaultdict[str, float] = defaultdict(float)
        for member in self.members:
            shares[member.hypothesis.name] += member.weight
        past = self.problem.schema.past
        if (self.problem.task.relative_to or (past and past.level)) and self._level_weight > 1e-9:
            shares["recent level"] = self._level_weight
        return dict(sorted(shares.items(), key=lambda share: -share[1]))

    def predictions(self, inputs: pd.DataFrame, along_paths: bool = False) -> Array:
        """(rows, width) calibrated predictions for parsed inputs.

        Rows `along_paths` are an explanation's, which comes in blocks and has its own threads.
        """
        if len(inputs) == 0:
            return self.predictions(self.probe)[:0]
        levels = Levels.of(self.problem, inputs).values
        if levels is None or not (negative := levels[:, 0] < 0).any():
            return self._in_blocks(inputs, along_paths)
        # A series that has gone below zero is not held to the bounds of its training answers.
        task = self.problem.task.with_bounds(Truth(values=levels, weights=np.ones(len(levels))))
        if task == self.problem.task:
            return self._in_blocks(inputs, along_paths)
        freed = replace(self, problem=replace(self.problem, task=task))
        answers = (each._in_blocks(inputs, along_paths) for each in (freed, self))
        return np.where(negative[:, None], *answers)

    def outputs(self, inputs: pd.DataFrame, along_paths: bool = False) -> Array:
        """What reasons add up to: the classes' probabilities, or the answer in its own units."""
        return self.as_outputs(self.predictions(inputs, along_paths), inputs)

    def as_outputs(self, predictions: Array, inputs: pd.DataFrame) -> Array:
        if (cases := (task := self.problem.task).cases).labels:
            return predictions
        cases = replace(cases, columns=task.known(inputs))
        return np.asarray(task.answers(predictions, self.problem.loss, cases)["prediction"])[
            :, None
        ]

    def _in_blocks(self, inputs: pd.DataFrame, along_paths: bool) -> Array:
        if along_paths or len(inputs) < THREADED_ROWS:
            return self._weighted_mean(inputs, map, along_paths)
        with ThreadPoolExecutor(usable_cores()) as threads, one_blas_thread:
            blocks = [inputs.iloc[at : at + BLOCK_ROWS] for at in range(0, len(inputs), BLOCK_ROWS)]
            parts = [self._weighted_mean(block, threads.map) for block in blocks]
        if len({part.shape[1] for part in parts}) > 1:  # sequences, as long as each block's longest
            return padded([row for part in parts for row in part])
        return np.concatenate(parts)

    def _weighted_mean(
        self, inputs: pd.DataFrame, apply: Callable[..., Iterator[Array]], along_paths: bool = False
    ) -> Array:
        wanted = {member.hypothesis.representation for member in self.members}
        features: dict[str, Features] = self.encoding.transform(inputs, wanted)
        task, levels = self.problem.task, Levels.of(self.problem, inputs)

        def share(member: Member) -> Array:
            hypothesis = member.hypothesis
            predict = hypothesis.predict_path if along_paths else hypothesis.predict
            scores = predict(member.state, features[hypothesis.representation])
            scores = levels.whole(np.asarray(scores, np.float64), member.link)
            predictions = member.link.predictions(scores)
            return task.adjust(predictions, member.calibration) * member.weight

        mean = sum(apply(share, self.members)) + self._level_weight * levels.scores(Link.IDENTITY)
        return task.adjust(mean, self.calibration)

    @property
    def _level_weight(self) -> float:
        """Of a lagged target's level: what the members leave."""
        return 1 - sum(member.weight for member in self.members)
