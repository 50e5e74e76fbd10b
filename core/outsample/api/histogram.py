"""How the training inputs were spread. A model keeps this, to notice when new rows differ."""

from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np
from pydantic import BaseModel, ConfigDict

from outsample.api.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

HASHED_BINS = 37  # stored counts depend on it


class Histogram(BaseModel):
    """One column, counted in bins. The last is for missing values."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    column: str
    edges: list[float] | None = None
    """For a number, where its bins end. A category's values are hashed into bins, which keeps
    their text out of the model."""
    counts: list[int] = []
    inflation: float = 1.0
    """How many rows tell as much as one independent row would."""
    units: int | None = None
    """From how many groups or blocks of time `inflation` was measured."""

    @property
    def size(self) -> int:
        return 1 + (HASHED_BINS if self.edges is None else len(self.edges) + 1)

    def bins(self, values: "pd.Series") -> Array:
        """The bin of each parsed value."""
        if self.edges is not None:
            found = np.searchsorted(self.edges, values.to_numpy())
        else:
            used = values.cat.remove_unused_categories().cat
            places = [
                crc32(word.encode(errors="replace")) % HASHED_BINS for word in used.categories
            ]
            found = np.array([*places, 0])[used.codes.to_numpy()]
        return np.where(values.isna().to_numpy(), self.size - 1, found)
