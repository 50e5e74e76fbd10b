"""The values that the load and split stages hand on."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Array, Loss, Reduction, Shape, Task, Truth, draw
from outsample.data.constraints import constraints_of
from outsample.data.identity import Cells, Identity, cells_of, copies
from outsample.data.parsing.names import match
from outsample.data.parsing.words import usual_spellings
from outsample.data.schema import Schema
from outsample.data.time.periods import blocks

SKEWED = 1.5  # the skewness of a target that is better learned through its logarithm
ROWS_FOR_A_SPELLING = 1000


@dataclass(frozen=True)
class Rows:
    inputs: pd.DataFrame
    """Parsed by the schema."""
    truth: Truth
    roles: Mapping[str, pd.Series]
    """Columns that are not inputs, as read, by role: "id", "group", "series", "folds", "time" and
    "label_end". The split parses the last two, and without a time adds "unit", its hash."""
    origins: Array = None
    """Each row's position in the dataset. None for the dataset's own rows."""
    naive: pd.DataFrame = None
    """Where the target is lagged: each row's naive forecasts, by what they do."""

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array) -> "Rows":
        return Rows(
            self.inputs.iloc[rows].reset_index(drop=True),
            self.truth.take(rows),
            {role: column.iloc[rows].reset_index(drop=True) for role, column in self.roles.items()},
            np.arange(len(self))[rows] if self.origins is None else self.origins[rows],
            None if self.naive is None else self.naive.iloc[rows],
        )

    def sample(self, most: int) -> "Rows":
        """At most `most` rows, always the same ones, in order."""
        return self if len(self) <= most else self.take(draw(np.arange(len(self)), most))


@dataclass(frozen=True)
class ProblemSpec:
    """What is to be learned from which columns, and how a miss is judged."""

    target: str
    """Empty where the task has none."""
    schema: Schema
    task: Task
    loss: Loss
    widths: Mapping[str, int] = field(default_factory=dict, compare=False)
    """For `Shape.widths`."""

    @property
    def constraints(self) -> Mapping[str, str]:
        """By input: "increasing" or "decreasing", as the user gave it."""
        return constraints_of(self.schema, self.task)


@dataclass(frozen=True)
class Sample:
    """How a table's rows were drawn from a longer one. Each array has a value for each row."""

    positions: Array
    """In its file."""
    weights: Array
    """Those that undo its chance of being kept."""
    draws: Array = None
    """Shared by the copies of a row that were drawn as one. None if there are no such."""
    whole: str | None = None
    """The column of the series or groups, each of which has all of its rows here or none."""
    threshold: float = np.inf
    """Every row with a smaller key was kept."""


@dataclass(frozen=True)
class Dataset:
    problem: ProblemSpec
    rows: Rows
    given_test: int
    """How many of the last rows came from a separate test file."""
    fingerprint: str
    notes: tuple[str, ...]
    """What was decided or left out in reading, in sentences for the user."""
    table: pd.DataFrame
    """As it was read, with every row and column: the target too."""
    positions: Array
    """Of the `rows` in the `table`."""
    identity: Identity
    sample: Sample | None = None
    """Where the `table` is only a sample of what was read."""
    max_rows: int | None = None
    """The spec's, or else the one chosen for the memory here. It draws these rows again."""
    groupings: Mapping[str, pd.Series] = field(default_factory=dict)
    """The columns of --by, for the `rows`."""
    reduction: Reduction | None = None
    """Where the task made the `rows` from the table's series. `table` then has one for each."""

    @property
    def size(self) -> int:
        """How many of the user's rows were learned from."""
        return len(self.reduction.table if self.reduction else self.rows)

    @property
    def used(self) -> pd.DataFrame:
        """The table's part that the `rows` were made from."""
        return taken(self.table, self.positions)

    @property
    def cells(self) -> Cells:
        """The parsed columns that the table holds itself."""
        return given_cells(self.problem.schema, self.rows.inputs, self.rows.roles)

    def spelled(self, name: str, levels: Iterable[str]) -> list[str]:
        """An input's categories as the table spells them. Any other text stays as it is."""
        column, levels = next(c for c in self.problem.schema.columns if c.name == name), [*levels]
        source = match(column.read_from, self.table.columns.tolist())
        if column.kind != "category" or source is None or not levels:
            return levels
        parsed = self.rows.inputs[name].array
        rows = [np.flatnonzero(parsed == level)[:ROWS_FOR_A_SPELLING] for level in levels]
        cells = self.table[source].iloc[self.positions[np.concatenate(rows)]]
        found = usual_spellings(cells, np.repeat(np.arange(len(rows)), [*map(len, rows)]))
        return [word or level for word, level in zip_longest(found, levels)]

    @cached_property
    def identities(self) -> Array:
        cells, identity = self.cells, self.identity
        parsed = {name for name, _ in cells} - {identity.id}
        rest = list(dict.fromkeys(name for name in identity.names if name not in parsed))
        return identity.of(taken(self.table[rest], self.positions), cells)

    @cached_property
    def copies(self) -> Array | None:
        """A hash shared by rows that differ only in columns which the model does not read.

        None where the identities say as much already, or such rows are separate draws.
        """
        cells = cells_of(self.problem.schema.given, self.rows.inputs)
        if "time" in self.rows.roles or {name for name, _ in cells} == set(self.identity.names):
            return None
        return copies(cells, len(self.rows))


def given_cells(schema: Schema, inputs: pd.DataFrame, roles: Mapping[str, pd.Series]) -> Cells:
    times = [(str(roles["time"].name), roles["time"])] if "time" in roles else []
    return [
        *cells_of(schema.given, inputs),
        *(each for each in times if each[1].dtype.kind in "fM"),
    ]


def taken(table: Any, rows: Array) -> Any:
    """These rows, in order, of a frame or a series."""
    return table.iloc[rows].reset_index(drop=True) if len(rows) < len(table) else table


@dataclass(frozen=True)
class Fold:
    """Positions in the development rows."""

    train: Array
    held_out: Array


@dataclass(frozen=True)
class TrainingSet:
    """All that search and fit may see."""

    problem: ProblemSpec
    rows: Rows
    folds: tuple[Fold, ...]
    refit: bool
    """Whether to ship one fit on all these rows, in place of the fold models."""
    folds_differ: bool = False
    """Whether a fold may hold out another sort of rows than the others do, such as a region."""
    key: str = field(init=False, default_factory=lambda: uuid.uuid4().hex, compare=False)
    """Tells these rows from any others that an executor holds."""

    @property
    def shipped_fold(self) -> int:
        """The fold whose model ships where no refit does. In time, the first is the newest."""
        return 0 if "time" in self.rows.roles else len(self.folds) - 1

    @cached_property
    def held_out(self) -> Array:
        """The positions that out-of-fold predictions are for, fold after fold."""
        return np.concatenate([fold.held_out for fold in self.folds])

    @cached_property
    def held_out_truth(self) -> Truth:
        return self.rows.truth.take(self.held_out)

    @cached_property
    def shape(self) -> Shape:
        shape = shape_of(self.problem, self.rows)
        shape = replace(shape, rows=max(len(fold.train) for fold in self.folds))
        return replace(shape, starts=self.problem.task.starts(shape))


def shape_of(problem: ProblemSpec, rows: Rows) -> Shape:
    kinds, sample = [column.kind for column in problem.schema.columns], rows.sample(5000)
    return Shape(
        rows=len(rows),
        columns={kind: kinds.count(kind) for kind in dict.fromkeys(kinds)},
        classes=len(rows.truth.labels),
        distinct=_distinct(sample.inputs),
        widths=problem.widths,
        skewed=_skewed(sample.truth.values),
    )


def _distinct(inputs: pd.DataFrame) -> list[int]:
    """Numbers are counted at once, since there may be thousands of columns."""
    floats = np.array([kind.kind == "f" for kind in inputs.dtypes], bool)
    ordered = np.sort(np.fmin(inputs.iloc[:, floats].to_numpy().T, np.inf))  # a blank is one value
    counts = np.ones(len(floats), int)
    counts[floats] += np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=1)
    counts[~floats] = inputs.iloc[:, ~floats].nunique(dropna=False)
    return counts.tolist()


def _skewed(values: Array) -> bool:
    if values.shape[1:] != (1,) or not len(values) or not values.min() > 0 or not np.ptp(values):
        return False
    relative = values / values.max()
    return bool(np.mean((relative - relative.mean()) ** 3) > SKEWED * relative.std() ** 3)


@dataclass(frozen=True)
class Split:
    train: TrainingSet
    test: Rows
    """Empty for an estimator, which uses every row."""
    purged: int = 0
    """Rows on neither side, because their labels or groups reach into the test period."""
    measured: Array = None
    """Development rows, the first of which show the training loss. By default any may."""


def units_of(rows: Rows) -> Array:
    """For rows that were split: each one's block of time, else its group, else its identity."""
    if "time" in rows.roles and (found := blocks(rows.roles)) is not None:
        return found
    for role in ("unit", "group", "series"):
        if role in rows.roles and len((codes := rows.roles[role].factorize(False, False))[1]) > 1:
            return codes[0]
    return np.arange(len(rows))
