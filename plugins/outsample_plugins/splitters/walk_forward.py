"""Folds in time: each holds out a period, and trains on what came before."""

from collections.abc import Iterator

import numpy as np
from pydantic import PositiveInt

from outsample.api import Array, InputError, SplitRows, Splitter

WALKED = 0.5  # the share of the rows, the latest, that the folds hold out
MOST_WALKED = 50_000


class WalkForward(Splitter):
    """Holds out each of the latest periods in turn. The default with --time."""

    name = "walk_forward"

    n_splits: PositiveInt = 5

    def suits(self, rows: SplitRows) -> bool:
        return "time" in rows.roles

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        if "time" not in rows.roles:
            raise InputError(f'The splitter "{self.name}" needs --time.')
        walked, later = min(WALKED, MOST_WALKED / len(rows)), np.zeros(len(rows), bool)
        for fold in range(1, self.n_splits + 1):
            since = rows.latest(walked * fold / self.n_splits)
            if (held_out := since & ~later).any():
                yield np.flatnonzero(~since), np.flatnonzero(held_out)
            later = since
