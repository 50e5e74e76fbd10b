"""The contract of an encoder: from parsed columns to the representation that a class takes."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from outsample.api.arrays import Array, Arrays
from outsample.api.part import Part

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Features:
    """Encoded rows."""

    matrix: Array
    """(rows, features) in float32. Only "codes" holds NaN, and only "wide" may be sparse.
    A plugin's own representation may hold objects instead, such as the cells themselves."""
    levels: Array = None
    """For each feature, how many category codes it takes; 0 for a quantity, the default."""
    increasing: Array = None
    """For each feature, whether the scores must never fall as it rises. By default none is."""

    def __post_init__(self) -> None:
        for name, kind in (("levels", np.int64), ("increasing", bool)):
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.zeros(self.matrix.shape[1], kind))

    def take(self, rows: Array) -> "Features":
        return Features(self.matrix[rows], self.levels, self.increasing)

    def select(self, features: Array) -> "Features":
        """Those at these positions, or where this mask is true."""
        return Features(self.matrix[:, features], self.levels[features], self.increasing[features])

    @staticmethod
    def joined(blocks: Sequence["Features"]) -> "Features":
        """The blocks side by side."""
        if len(blocks) == 1:
            return blocks[0]
        matrices = [block.matrix for block in blocks]
        levels = np.concatenate([block.levels for block in blocks])
        increasing = np.concatenate([block.increasing for block in blocks])
        if all(isinstance(matrix, np.ndarray) for matrix in matrices):
            return Features(np.concatenate(matrices, axis=1), levels, increasing)
        from scipy import sparse

        matrix = sparse.hstack([sparse.csr_array(m) for m in matrices], "csr")
        return Features(matrix, levels, increasing)

    @staticmethod
    def stacked(blocks: Sequence["Features"]) -> "Features":
        """The blocks' rows, one after another."""
        matrices = [block.matrix for block in blocks]
        if isinstance(matrices[0], np.ndarray):
            return replace(blocks[0], matrix=np.concatenate(matrices))
        from scipy import sparse

        return replace(blocks[0], matrix=sparse.vstack(matrices, "csr"))


class Encoder(Part):
    """Encodes the columns of one kind. It never sees the target.

    A representation is the features of every encoder that offers it, side by side.
    """

    kind = "encoder"
    hook = "outsample_encoders"

    column_kind: ClassVar[str]
    """"number" and "boolean" arrive as float64, "date" as datetime64, "category" and "text" as
    categoricals of strings, and a `ColumnKind` as its items: "image" as `Picture`s and "array" as
    `ArrayItem`s. Any value but an array may be missing. A number or boolean under a constraint
    goes only to the encoders of "increasing" or "decreasing", by the way the scores must move."""
    representations: ClassVar[tuple[str, ...]] = ("codes", "scaled", "piecewise", "wide")
    """One that does not offer "standard" is asked for "scaled" in its place."""
    alike: ClassVar[tuple[str, ...]] = ()
    """Representations for which it makes the same features. They are then made only once."""
    width: ClassVar[int] = 1
    """About how many features it makes of a column, before one-hot or piecewise expansion.
    Classes guess their cost from it."""

    @property
    def active(self) -> bool:
        """False for one that works only once the user has set it up with --encoder."""
        return True

    @abstractmethod
    def fit(self, columns: "pd.DataFrame") -> Arrays:
        """Learn from development rows, once. The arrays are stored with the model."""

    @abstractmethod
    def transform(self, state: Arrays, columns: "pd.DataFrame", representation: str) -> Features:
        """Encode rows, each independently of the others."""

    def unseen(self, state: Arrays, columns: Mapping[str, Array]) -> Mapping[str, int]:
        """For each parsed column, how many rows hold a value that `fit` never saw."""
        return {}
