"""How the training inputs were spread. A model keeps this, to notice when new rows differ."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from outsample.api.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


class Spread(BaseModel):
    """One column, counted in bins. The last two are for other values and for missing ones."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    column: str
    edges: list[float] = []
    """For a number, the greatest value of each bin."""
    levels: list[str] | None = None
    """For a category, the commonest values, each with a bin of its own."""
    counts: list[int] = []
    inflation: float = 1.0
    """How many rows tell as much as one independent row would."""
    units: int | None = None
    """From how many groups or blocks of time `inflation` was measured."""

    @property
    def size(self) -> int:
        return len(self.levels or self.edges) + 2

    def bins(self, values: "pd.Series") -> Array:
        """The bin of each parsed value."""
        if self.levels is None:
            found = np.searchsorted(self.edges, values.to_numpy())
        else:
            known = {level: position for position, level in enumerate(self.levels)}
            places = [known.get(level, len(known)) for level in values.cat.categories.tolist()]
            found = np.array([*places, 0])[values.cat.codes.to_numpy()]
        return np.where(values.isna().to_numpy(), self.size - 1, found)
