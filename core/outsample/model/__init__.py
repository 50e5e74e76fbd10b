"""The fitted model: its encoders and members, how it answers a table, and how it is stored."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from outsample.api import (
    Array,
    Cases,
    Label,
    Part,
)
from outsample.api.tables.frames import frame_of
from outsample.data.parsing.names import match
from outsample.data.schema import parse_columns
from outsample.errors import ForecastWarning, InputError, UnseenValueWarning
from outsample.model import storage
from outsample.model.ensemble import Ensemble
from outsample.model.explanation import Explanation
from outsample.model.explanation.background import shuffled, standing_in
from outsample.model.explanation.reasons import reason_columns
from outsample.model.explanation.shapley import Explainer
from outsample.model.probe import written
from outsample.spec.section import several


class Model(Ensemble):
    """Takes a table with the training columns, matched by name, and answers each row in order."""

    def predict(self, data: Any = None) -> Array:
        """The best answer for each row under the model's loss: a label, a number or a list."""
        if self.problem.schema.series:
            return self.forecast(data)["prediction"].to_numpy()
        frame = self.problem.schema.frame(data, to_answer=True)
        inputs = self._parsed(frame)
        said, cases = self.predictions(inputs), self._cases(frame, inputs)
        return np.asarray(self.problem.task.answers(said, self.problem.loss, cases)["prediction"])

    def predict_proba(self, data: Any) -> Array:
        """(rows, classes) probabilities, in the order of `classes_`."""
        if not len(self.classes_):
            raise InputError(f"A {self.problem.task.name} model has no probabilities.")
        schema = self.problem.schema
        return self.predictions(self._parsed(schema.frame(data, to_answer=True)))

    def predict_table(self, data: Any = None, reasons: int = 0) -> pd.DataFrame:
        """Any id, series and time, then `prediction` and the task's other columns.

        Then so many `reasons`: the columns that pushed each row most towards its answer.
        """
        if self.problem.schema.series and not reasons:
            return self.forecast(data)
        if reasons < 0:
            raise InputError(f"The number of reasons must be 0 or more, and is {reasons}.")
        frame = self.problem.schema.frame(data, to_answer=True)
        inputs = self._parsed(frame)
        said, cases = self.predictions(inputs), self._cases(frame, inputs)
        columns = self.problem.task.answers(said, self.problem.loss, replace(cases, inputs=inputs))
        if reasons:
            explained = self._explained(inputs, cases, said=said)
            columns |= reason_columns(explained.effects, explained.towards, frame, reasons)
        return _indexed(self._keyed(pd.DataFrame(columns), frame), data)

    def forecast(
        self,
        history: Any = None,
        future: Any = None,
        totals: str | Sequence[str] | None = None,
        coverage: float | None = None,
    ) -> pd.DataFrame:
        """Of a model with a horizon: the series, the time, `prediction`, `mean`, `lower`, `upper`.

        It goes on from the end of its training rows; or, for the series in a `history`, from the
        end of that. `future` has the planned values of the known columns. With `totals`, the means
        are summed over all but those columns, or over "all". `coverage` is the intervals', in place
        of the run's. `attrs["notes"]` states the origin.
        """
        schema, task = self.problem.schema, self.problem.task
        if schema.series is None or self.history is None:
            raise InputError(f"A {task.name} model does not forecast. Train one with --horizon.")
        if coverage is not None:
            if not 0 < coverage < 1:
                raise InputError(f"The coverage must lie between 0 and 1, and is {coverage}.")
            task = task.covering(coverage)
        tables = (None if each is None else schema.parse_series(each) for each in (history, future))
        asked = task.queries(self.history, *tables)
        cases = replace(task.cases, columns=task.known(asked.inputs))
        answers = pd.DataFrame(
            task.answers(self.predictions(asked.inputs), self.problem.loss, cases)
        )
        doubts = asked.warnings
        if totals is None:
            table = pd.concat([schema.series.restored(asked.keys), answers], axis=1)
        else:
            by = [match(name, schema.series.names) or name for name in several(totals)]
            by = [] if by == ["all"] and "all" not in schema.series.names else by
            sums, left_out = task.totals(answers, asked, by)
            table, doubts = schema.series.restored(sums), (*doubts, *left_out)
        for doubt in doubts:
            warnings.warn(doubt, ForecastWarning, stacklevel=2)
        table.attrs["notes"] = asked.notes
        return table

    def explain(
        self,
        data: Any,
        label: Label | None = None,
        background: Any = None,
        tolerance: float | None = None,
    ) -> pd.DataFrame:
        """Shapley values: a column for each input column, then `base`. A row adds up to its answer.

        Of two classes, that is the probability of the positive one, or else of the last. Of more,
        it is that of the predicted one. `label` names another. `background` has rows to compare
        with, in place of the stored ones. `tolerance` is the error to aim for, as a share of the
        summed size of a row's values: half of it takes about four times as long.
        """
        model = self if background is None else self.with_background(background)
        frame = self.problem.schema.frame(data, to_answer=True)
        inputs = self._parsed(frame)
        explained = model._explained(inputs, self._cases(frame, inputs), label, tolerance)
        return _indexed(explained.table(), data)

    def explain_table(
        self, data: Any, label: Label | None = None, tolerance: float | None = None
    ) -> pd.DataFrame:
        """`explain`, after any id, series and time; and of many classes, the `explained` one."""
        frame = self.problem.schema.frame(data, to_answer=True)
        inputs = self._parsed(frame)
        explained = self._explained(inputs, self._cases(frame, inputs), label, tolerance)
        table = explained.table()
        if len(self.classes_) > 2:
            table.insert(0, "explained", self.classes_[explained.outputs], allow_duplicates=True)
        return _indexed(self._keyed(table, frame), data)

    def with_background(self, data: Any) -> Self:
        """A copy that explains its answers against these rows."""
        schema = self.problem.schema
        if not len(inputs := schema.parse(schema.frame(data))):
            raise InputError("The background has no rows.")
        return replace(self, background=shuffled(inputs))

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

    def _cases(self, frame: pd.DataFrame, inputs: pd.DataFrame) -> Cases:
        schema, task = self.problem.schema, self.problem.task
        return replace(task.cases, columns={**schema.loss_columns(frame), **task.known(inputs)})

    def _keyed(self, table: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        for name in reversed(dict.fromkeys([self.problem.schema.id, *self.problem.schema.keys])):
            if name in frame.columns:
                table.insert(0, name, frame[name], allow_duplicates=True)
        return table

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self, self.background)

    def _explained(
        self,
        inputs: pd.DataFrame,
        cases: Cases,
        label: Label | None = None,
        tolerance: float | None = None,
        said: Array | None = None,
    ) -> Explanation:
        """`said` are its predictions for the rows, if they have been made already."""
        if not (task := self.problem.task).explainable:
            raise InputError(f"A {task.name} model has no reasons.")
        if tolerance is not None and not 0 < tolerance < 1:
            raise InputError(f"The tolerance must lie between 0 and 1, and is {tolerance}.")
        model = (
            self if self.background is not None else replace(self, background=standing_in(inputs))
        )
        said = self.predictions(inputs) if said is None else said
        return Explanation.of(model._explainer, inputs, said, cases, label, tolerance=tolerance)

    def _parsed(self, frame: pd.DataFrame) -> pd.DataFrame:
        parsed = parse_columns(self.problem.schema.columns, frame)
        for column, rows in self.encoding.unseen(parsed).items():
            warnings.warn(UnseenValueWarning(column, rows), stacklevel=3)
        return frame_of(parsed)

    def __repr__(self) -> str:
        members = ", ".join(f"{weight:.2f} {name}" for name, weight in self.shares.items())
        subject = self.problem.target or self.problem.task.name
        return f"<Model of {subject!r} under {self.problem.loss}: {members}>"


def _indexed(table: pd.DataFrame, data: Any) -> pd.DataFrame:
    return table.set_axis(data.index) if isinstance(data, pd.DataFrame) else table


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
