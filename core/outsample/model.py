"""A trained model: what it holds, and how it predicts."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import (
    Array,
    Calibration,
    Features,
    Finding,
    HypothesisClass,
    Link,
    Loss,
    Spread,
    Truth,
    padded,
)
from outsample.dataset import Question
from outsample.encoding import Encoding
from outsample.errors import InputError, UnseenValueWarning
from outsample.execution.resources import thread_pools, usable_cores
from outsample.levels import Levels
from outsample.probe import written
from outsample.table.frames import frame_of
from outsample.table.schema import parse_columns

BLOCK_ROWS = 4096  # predicted at a time, which bounds memory
THREADED_ROWS = 200  # fewer rows do not repay starting threads


class NamedLoss(Loss):
    """All that a model keeps of a loss that has no decision rule of its own: its name."""

    name = "named"
    written: str

    def __str__(self) -> str:
        return self.written


def for_prediction(question: Question) -> Question:
    """The question without any code or column that predicting does not need."""
    if question.loss.overrides(Loss, "decide"):
        return question
    schema = question.schema.model_copy(update={"read_by_loss": ()})
    return replace(question, schema=schema, loss=NamedLoss(written=str(question.loss)))


@dataclass(frozen=True)
class Member:
    """One fitted rule in the blend."""

    hypothesis: HypothesisClass
    link: Link
    weight: float
    calibration: Calibration
    state: Any


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Takes a table with the training columns, matched by name, and answers each row in order."""

    question: Question
    encoding: Encoding
    members: tuple[Member, ...]
    calibration: Calibration
    probe: pd.DataFrame
    refitted: bool = False
    """Whether it was trained again with the test rows, after it was measured."""
    profile: tuple[Spread, ...] = ()
    """How its training inputs were spread."""
    findings: tuple[Finding, ...] = ()
    """Its run's reasons to hold it back, less those that the user accepted."""

    def predict(self, data: Any) -> Array:
        """The best answer for each row under the model's loss: a label, a number or a list."""
        frame = self.question.schema.frame(data, to_answer=True)
        return np.asarray(self._answers(frame, intervals=False)["prediction"])

    def predict_proba(self, data: Any) -> Array:
        """(rows, classes) probabilities, in the order of `classes_`."""
        if not len(self.classes_):
            raise InputError(f"A {self.question.task.name} model has no probabilities.")
        schema = self.question.schema
        return self.predictions(self._parsed(schema.frame(data, to_answer=True)))

    def predict_table(self, data: Any) -> pd.DataFrame:
        """Any id, series and time, then `prediction` and the task's other columns."""
        schema = self.question.schema
        frame = schema.frame(data, to_answer=True)
        table = pd.DataFrame(self._answers(frame, intervals=True))
        for name in reversed(dict.fromkeys([schema.id, *schema.keys])):
            if name in frame.columns:
                table.insert(0, name, frame[name], allow_duplicates=True)
        return table.set_axis(data.index) if isinstance(data, pd.DataFrame) else table

    def example(self) -> pd.DataFrame:
        """One made-up row that the model can answer, after as many as it needs for a past."""
        schema = self.question.schema
        steps = np.arange(1 + (schema.past.reach if schema.past else 0))
        made = {
            "date": pd.to_datetime(steps, unit="D"),
            "number": steps / len(steps),
            "category": "a",
        }
        amounts = {column.name: 1.0 for column in schema.read_by_loss}
        amounts |= {column.name: made[column.kind] for column in schema.read_by_past}
        rows = written(self.probe)[[column.name for column in schema.given]].iloc[0 * steps]
        return rows.reset_index(drop=True).assign(**amounts)

    def save(self, folder: str | Path) -> None:
        """Write the model as a folder that `load_model` opens."""
        from outsample.storage import save_model

        save_model(self, folder)

    @property
    def classes_(self) -> Array:
        return np.asarray(pd.Series(self.question.task.cases.labels))

    @property
    def shares(self) -> dict[str, float]:
        """Each hypothesis class's weight in the blend, heaviest first."""
        shares: defaultdict[str, float] = defaultdict(float)
        for member in self.members:
            shares[member.hypothesis.name] += member.weight
        if (past := self.question.schema.past) and past.level and self._level_weight > 1e-9:
            shares["recent level"] = self._level_weight
        return dict(sorted(shares.items(), key=lambda share: -share[1]))

    def predictions(self, inputs: pd.DataFrame) -> Array:
        """(rows, width) calibrated predictions for parsed inputs."""
        if len(inputs) == 0:
            return self.predictions(self.probe)[:0]
        levels = Levels.of(self.question.schema, inputs).values
        if levels is None or not (negative := levels[:, 0] < 0).any():
            return self._in_blocks(inputs)
        # A series that has gone below zero is not held to the bounds of its training answers.
        task = self.question.task.with_bounds(Truth(values=levels, weights=np.ones(len(levels))))
        if task == self.question.task:
            return self._in_blocks(inputs)
        freed = replace(self, question=replace(self.question, task=task))
        return np.where(negative[:, None], freed._in_blocks(inputs), self._in_blocks(inputs))

    def _in_blocks(self, inputs: pd.DataFrame) -> Array:
        if len(inputs) < THREADED_ROWS:
            return self._blend(inputs, map)
        with ThreadPoolExecutor(usable_cores()) as threads, thread_pools().limit(limits=1):
            blocks = [inputs.iloc[at : at + BLOCK_ROWS] for at in range(0, len(inputs), BLOCK_ROWS)]
            parts = [self._blend(block, threads.map) for block in blocks]
        if len({part.shape[1] for part in parts}) > 1:  # sequences, as long as each block's longest
            return padded([row for part in parts for row in part])
        return np.concatenate(parts)

    def _blend(self, inputs: pd.DataFrame, apply: Callable[..., Iterator[Array]]) -> Array:
        wanted = {member.hypothesis.representation for member in self.members}
        features: dict[str, Features] = self.encoding.transform(inputs, wanted)
        task, levels = self.question.task, Levels.of(self.question.schema, inputs)

        def share(member: Member) -> Array:
            hypothesis = member.hypothesis
            scores = hypothesis.predict(member.state, features[hypothesis.representation])
            scores = np.asarray(scores, np.float64) + levels.scores(member.link)
            predictions = member.link.predictions(scores)
            return task.adjust(predictions, member.calibration) * member.weight

        blend = sum(apply(share, self.members)) + self._level_weight * levels.scores(Link.IDENTITY)
        return task.adjust(blend, self.calibration)

    @property
    def _level_weight(self) -> float:
        """Of a lagged target's level: what the members leave."""
        return 1 - sum(member.weight for member in self.members)

    def _answers(self, frame: pd.DataFrame, intervals: bool) -> dict[str, Array]:
        schema, task = self.question.schema, self.question.task
        inputs = self._parsed(frame)
        columns = {**schema.loss_columns(frame), **task.known(inputs)}
        cases = replace(task.cases, columns=columns, inputs=inputs if intervals else None)
        return task.answers(self.predictions(inputs), self.question.loss, cases)

    def _parsed(self, frame: pd.DataFrame) -> pd.DataFrame:
        parsed = parse_columns(self.question.schema.columns, frame)
        for column, rows in self.encoding.unseen(parsed).items():
            warnings.warn(UnseenValueWarning(column, rows), stacklevel=4)
        return frame_of(parsed)

    def __repr__(self) -> str:
        members = ", ".join(f"{weight:.2f} {name}" for name, weight in self.shares.items())
        subject = self.question.target or self.question.task.name
        return f"<Model of {subject!r} under {self.question.loss}: {members}>"
