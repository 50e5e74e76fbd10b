"""A scikit-learn splitter, or pairs of positions, as one of our splitters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.model_selection import check_cv

from outsample.api import Array, SplitRows, Splitter
from outsample.errors import InputError


class GivenFolds(Splitter):
    """Folds as positions among the rows that `fit` was given."""

    name = "cv"

    pairs: Any = Field(exclude=True)

    @staticmethod
    def of(cv: Any, X: Any, y: pd.Series, groups: Any) -> "GivenFolds":
        """From a scikit-learn splitter, or pairs of positions or of masks."""
        try:
            # A row with no target is left out later, but some splitters refuse a blank.
            every, y = np.arange(len(y)), y.ffill().bfill()
            pairs = check_cv(cv).split(X, y, **({} if groups is None else {"groups": groups}))
            found = [(every[train], every[held_out]) for train, held_out in pairs]
        except (ValueError, IndexError, TypeError) as error:
            hint = " Name their column with `group`." * ("groups" in str(error))
            raise InputError(f"Cannot make folds of `cv`: {error}{hint}") from error
        if not found:
            raise InputError("`cv` gave no fold. A generator serves only once, so pass a list.")
        return GivenFolds(pairs=found)

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        """Less the rows that were left out, for having no target or no weight."""
        for pair in self.pairs:
            train, held_out = (np.flatnonzero(np.isin(rows.positions, side)) for side in pair)
            yield train, held_out
