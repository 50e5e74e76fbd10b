"""How a task reads a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from outsample.api.arrays import Array
from outsample.api.column_kind import PLAIN_KINDS
from outsample.api.part import Part
from outsample.api.truth import Cases, Label, Truth
from outsample.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Claim:
    """A task's case for a target. The strongest wins, and its reason is printed."""

    strength: float
    reason: str


class Reading(Part):
    """By default it must be named, needs a target, and takes every kind of column but lists."""

    column_kinds: ClassVar[tuple[str, ...]] = (*PLAIN_KINDS, "*")
    """The inputs that it reads. Others are left out, with a note. "*" stands for each `ColumnKind`
    that is not `on_request`."""
    target_kind: ClassVar[str | None] = None
    """A `ColumnKind`, whose items the target then holds: "array" for a list of numbers."""
    needs_target: ClassVar[bool] = True
    """If not, and the user names no target, `unanswered` stands in for `encode`."""

    def claim(self, target: "pd.Series") -> Claim | None:
        """How well the target, which has no missing value, suits it. None if it must be named."""
        return None

    def bind(self, target: "pd.Series", positive: Label | None) -> Self:
        """The task for this target. Raises InputError if it cannot be learned."""
        return self

    def deciding(self, positive: Label | None, threshold: float | None) -> Self:
        """The task, with the user's `Cases.threshold`, and any other positive class."""
        raise InputError(f"A threshold or a cost is for classes, and this is {self.name}.")

    def known(self, inputs: "pd.DataFrame") -> Mapping[str, Array]:
        """What its losses and answers need of the parsed inputs. It joins `Cases.columns`.

        Raises InputError for inputs that the task cannot take.
        """
        return {}

    def unanswered(self, known: Mapping[str, Array]) -> Array:
        """`Truth.values` without a target: a solver's answers, or (rows, 0) if there are none."""
        raise InputError("Say which column to predict with --target.")

    def check(self, truth: Truth) -> None:
        """Raise InputError if the answers do not suit their rows."""

    @property
    def cases(self) -> Cases:
        """The labels and the positive class, where there are any."""
        return Cases()

    def strata(self, truth: Truth) -> Array:
        """A sort key for each row. Rows that sort together are dealt evenly among the folds."""
        return np.zeros(len(truth))
