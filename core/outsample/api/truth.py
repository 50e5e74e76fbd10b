"""What a loss knows about the rows that it judges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from outsample.api.arrays import Array
from outsample.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

Label: TypeAlias = bool | int | float | str


@dataclass(frozen=True, kw_only=True)
class Cases:
    """What is known about rows even at prediction."""

    labels: tuple[Label, ...] = ()
    """The classes, in the order of the probability columns. Empty when there are no classes."""
    positive: int | None = None
    """The position in `labels` of the class that the user called positive."""
    columns: Mapping[str, Array] = field(default_factory=dict)
    """The number columns that the loss names in `Loss.reads`, and what `Task.known` gives."""
    inputs: "pd.DataFrame | None" = None
    """The parsed inputs, where more than "prediction" is asked of a finished model."""
    threshold: float | None = None
    """The positive class's probability above which the user has it chosen, whatever the loss."""

    def position(self, given: Label, subject: str) -> int:
        """Of the label that a user wrote as this `subject`. Raises InputError if it is none."""
        for position, label in enumerate(self.labels):
            spellings = {str(label)}
            if not isinstance(label, str):
                spellings |= {
                    str(label).lower(),
                    str(label).upper(),
                    f"{label:g}",
                    str(float(label)),
                }
            if given == label or str(given) in spellings:
                return position
        alike = [
            at for at, each in enumerate(self.labels) if str(each).lower() == str(given).lower()
        ]
        if len(alike) == 1:
            return alike[0]
        raise InputError(f'{subject} is "{given}", but the labels are {listed(self.labels)}.')

    @property
    def focus(self) -> int:
        """Of two classes, the one that figures speak of: the positive one, or else the last."""
        return len(self.labels) - 1 if self.positive is None else self.positive


@dataclass(frozen=True, kw_only=True)
class Truth(Cases):
    """Rows with their answers."""

    values: Array
    """Shaped as a perfect prediction: (rows, classes) one-hot, or (rows, 1) for a number."""
    weights: Array

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def take(self, rows: Array) -> "Truth":
        return Truth(
            values=self.values[rows],
            weights=self.weights[rows],
            columns={name: column[rows] for name, column in self.columns.items()},
            labels=self.labels,
            positive=self.positive,
            threshold=self.threshold,
        )

    @staticmethod
    def joined(parts: Sequence["Truth"]) -> "Truth":
        """The rows of each part in turn."""
        return replace(
            parts[0],
            values=np.concatenate([part.values for part in parts]),
            weights=np.concatenate([part.weights for part in parts]),
            columns={n: np.concatenate([p.columns[n] for p in parts]) for n in parts[0].columns},
        )
