"""The fitted model: its encoders and members, how it answers a table, and how it is stored."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import (
    Array,
    Part,
)
from outsample.api.tables.frames import frame_of
from outsample.data.schema import parse_columns
from outsample.errors import InputError, UnseenValueWarning
from outsample.model import storage
from outsample.model.ensemble import Ensemble
from outsample.model.probe import written


class Model(Ensemble):
    """Takes a table with the training columns, matched by name, and answers each row in order."""

    def predict(self, data: Any) -> Array:
        """The best answer for each row under the model's loss: a label, a number or a list."""
        frame = self.problem.schema.frame(data, to_answer=True)
        return np.asarray(self._answers(frame, intervals=False)["prediction"])

    def predict_proba(self, data: Any) -> Array:
        """(rows, classes) probabilities, in the order of `classes_`."""
        if not len(self.classes_):
            raise InputError(f"A {self.problem.task.name} model has no probabilities.")
        schema = self.problem.schema
        return self.predictions(self._parsed(schema.frame(data, to_answer=True)))

    def predict_table(self, data: Any) -> pd.DataFrame:
        """Any id, series and time, then `prediction` and the task's other columns."""
        schema = self.problem.schema
        frame = schema.frame(data, to_answer=True)
        table = pd.DataFrame(self._answers(frame, intervals=True))
        for name in reversed(dict.fromkeys([schema.id, *schema.keys])):
            if name in frame.columns:
                table.insert(0, name, frame[name], allow_duplicates=True)
        return table.set_axis(data.index) if isinstance(data, pd.DataFrame) else table

    def example(self) -> pd.DataFrame:
        """One made-up row that the model can answer, after as many as it needs for a past."""
        schema = self.problem.schema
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
        if needs := storage.save(self, folder):
            warnings.warn(
                "A model's folder holds no code, and does not say what to trust. Load this one "
                f"with load_model({str(folder)!r}, {', '.join(needs)})",
                stacklevel=2,
            )

    @property
    def classes_(self) -> Array:
        return np.asarray(pd.Series(self.problem.task.cases.labels))

    def _answers(self, frame: pd.DataFrame, intervals: bool) -> dict[str, Array]:
        schema, task = self.problem.schema, self.problem.task
        inputs = self._parsed(frame)
        columns = {**schema.loss_columns(frame), **task.known(inputs)}
        cases = replace(task.cases, columns=columns, inputs=inputs if intervals else None)
        return task.answers(self.predictions(inputs), self.problem.loss, cases)

    def _parsed(self, frame: pd.DataFrame) -> pd.DataFrame:
        parsed = parse_columns(self.problem.schema.columns, frame)
        for column, rows in self.encoding.unseen(parsed).items():
            warnings.warn(UnseenValueWarning(column, rows), stacklevel=4)
        return frame_of(parsed)

    def __repr__(self) -> str:
        members = ", ".join(f"{weight:.2f} {name}" for name, weight in self.shares.items())
        subject = self.problem.target or self.problem.task.name
        return f"<Model of {subject!r} under {self.problem.loss}: {members}>"


def load_model(
    folder: str | Path, parts: Iterable[Part] = (), trusted: Iterable[str] = ()
) -> Model:
    """Open a stored model. No code from the folder is run.

    `parts` has an object of each class that the model needs and no package offers. `trusted` names
    the types in its estimators that are not scikit-learn's own. Saving says if either is needed.

    Raises InputError if the model needs a package that is absent, or no longer gives the
    predictions that it gave when it was saved; and DamagedModelError if its files are at fault.
    """
    return Model(**vars(storage.load(folder, parts, trusted)))
