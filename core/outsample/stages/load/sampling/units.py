"""What is kept or left out as one: a series, a group, an id, or else a row."""

from dataclasses import dataclass

import pandas as pd

from outsample.api import Array
from outsample.data.parsing.names import find_column, match, names_a_counter, names_an_id
from outsample.spec import Spec
from outsample.stages.load.sampling.keys import (
    CopyCounter,
    hashes_of_cells,
    hashes_of_rows,
    keys_of,
)


@dataclass(frozen=True)
class SamplingUnit:
    whole: str | None
    """The column of the series, or else of the groups."""
    id: str | None
    time: str | None
    aside: frozenset[str]
    """The columns that are no part of a row's identity."""
    seed: int
    stream: int

    @staticmethod
    def of(
        names: list[str], target: str | None, spec: Spec, where: str, is_test: bool
    ) -> "SamplingUnit":
        whole, id, time = (
            name and find_column(name, names, where)
            for name in (spec.roles.get("series") or spec.group, spec.id, spec.time)
        )
        unread = filter(None, (target, spec.weight, spec.folds, spec.label_end, *spec.drop))
        aside = frozenset(filter(None, (match(name, names) for name in unread)))
        # With the keys of DATA, the test would keep just those of its copies that are trained on.
        return SamplingUnit(whole, id, time, aside, spec.seed, int(is_test and not whole))

    def keys(self, frame: pd.DataFrame, copies: CopyCounter) -> Array:
        if self.whole:
            hashes = hashes_of_cells(frame.reindex(columns=[self.whole])[self.whole], loosely=True)
        elif self.id:
            hashes = hashes_of_rows(frame, [n for n in (self.id, self.time) if n and n in frame])
        else:
            given = [name for name in frame.columns.tolist() if name not in self.aside]
            plain = [name for name in given if name == self.time or not _is_id(name)]
            hashes = hashes_of_rows(frame, plain or given)
            hashes += copies.numbers(hashes)
        return keys_of(hashes, self.seed, self.stream)


def _is_id(name: str) -> bool:
    """An export may give its rows new ones."""
    return names_an_id(name) or names_a_counter(name)
