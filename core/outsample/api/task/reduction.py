"""What a task does whose rows are not those of the table, but are made from its series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar, Self

from outsample.api.arrays import Array
from outsample.api.chart import Chart
from outsample.api.loss import Loss
from outsample.api.part import Part
from outsample.api.truth import Truth

if TYPE_CHECKING:
    import pandas as pd


class Side(IntEnum):
    """What a row is first used for. The test rows, and all before them here, join a later fit."""

    TRAIN = 0
    VALIDATION = 1
    DEVELOPMENT = 2
    """It would tell of the validation rows, so only the fit that is tested has it."""
    TEST = 3
    REFIT = 4
    """It would tell of the test rows, so only the fit that ships has it."""


@dataclass(frozen=True)
class Reduction:
    """The rows to learn from. Each array has a value for each of them."""

    task: Any
    """The task, with all that it settled about the table."""
    inputs: "pd.DataFrame"
    """Numbers, categoricals of text, and the items of kinds in `column_kinds`."""
    truth: Truth
    units: Array
    """Rows that share one are not independent."""
    table: "pd.DataFrame"
    positions: Array
    """The row of the `table` that each is about."""
    naive: "pd.DataFrame"
    """Forecasts that need no learning, by what they do, for `Task.naive`."""
    history: "pd.DataFrame"
    """The part of the table that the model must keep in order to answer."""
    origins: Array
    """The time up to which a row's inputs are known, as `as_numbers` gives it."""
    latest: float
    """The same, of the newest answer."""
    series: int = 1
    """How many go on to about then."""
    needs_future: bool = False
    """Whether `queries` will need a table of planned values."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Queries:
    """The rows to answer."""

    keys: "pd.DataFrame"
    """The series and the time of each."""
    inputs: "pd.DataFrame"
    groups: "pd.DataFrame"
    """Further columns by which answers may be totalled."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Reducing(Part):
    """By default, a table's rows are learned as they are, and a task needs none of this.

    Tables come parsed: the series as categoricals, the time as dates or numbers. A model of such a
    task goes stale, so it is always refitted, and is promoted unless it is clearly worse.
    """

    spec_keys: ClassVar[tuple[str, ...]] = ()
    """The keys of a spec that `reduce` reads. Giving the first chooses the task."""
    relative_to: ClassVar[tuple[str, str] | None] = None
    """Two inputs, a level and a scale. Classes then learn the distance from one in units of the
    other, while losses still judge the whole prediction."""

    def reduce(
        self, table: "pd.DataFrame", settings: Mapping[str, Any], loss: Loss, seconds: float | None
    ) -> Reduction:
        """`settings` also names the "target", "time" and "series", the time's "zone" if it has one,
        and whether rows will be "tested". The budget of `seconds` may set how many it makes."""
        raise NotImplementedError

    def sides(self, truth: Truth, sealed: bool) -> Array:
        """Each row's `Side`. Unless `sealed`, there is no test."""
        raise NotImplementedError

    def queries(
        self, history: "pd.DataFrame", newer: "pd.DataFrame | None", future: "pd.DataFrame | None"
    ) -> Queries:
        """From the `history` that was kept. The user's tables may lack any column."""
        raise NotImplementedError

    def covering(self, coverage: float) -> Self:
        """This task with intervals for that share of the answers."""
        raise NotImplementedError

    def totals(
        self, answers: "pd.DataFrame", asked: Queries, by: Sequence[str]
    ) -> tuple["pd.DataFrame", Sequence[str]]:
        """The answers, summed over all but the columns `by`; and any warnings."""
        raise NotImplementedError

    def history_charts(
        self,
        history: "pd.DataFrame",
        predictions: Array,
        truth: Truth,
        loss: Loss,
        predict: Callable[["pd.DataFrame"], Array],
    ) -> list[Chart]:
        """As `charts`. `predict` takes the inputs of `queries` to the model that ships."""
        return []

    def example_settings(self) -> dict[str, Any]:
        """The spec's keys for its `examples`."""
        return {}
