"""The cell that holds a series up to the origin of a forecast."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from outsample.api import Array, ColumnKind, Item


@dataclass(frozen=True, eq=False, slots=True)
class Context:
    """What is known of one series at one origin. The steps ahead of it share one."""

    series: Array
    end: int
    """Only `values` may be read: the series, which other origins share, goes on after this."""
    reach: int
    season: int

    @property
    def values(self) -> Array:
        """Oldest first, with NaN in a gap."""
        return self.series[max(0, self.end - self.reach) : self.end]

    def __reduce__(self) -> tuple[Any, ...]:  # several times quicker than a dataclass's own
        return Context, (self.series, self.end, self.reach, self.season)


@dataclass(frozen=True, eq=False, slots=True)
class History(Item):
    context: Context
    step: int
    """Counted from 1."""
    level: float
    scale: float
    """A class predicts the distance from the `level`, in these units."""

    @staticmethod
    def of(
        values: Sequence[float], season: int, step: int, level: float, scale: float
    ) -> "History":
        digest = xxhash.xxh3_64_intdigest(json.dumps([values, season, step]).encode())
        context = Context(np.array(values, np.float64), len(values), len(values), season)
        return History(digest, context, step, level, scale)

    @property
    def written(self) -> str:
        values, season = self.context.values.tolist(), self.context.season
        return json.dumps([values, season, self.step, self.level, self.scale])

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self.digest, self.context, self.step, self.level, self.scale)


class HistoryKind(ColumnKind):
    """A series up to the origin of a forecast. The task makes these: no table holds them."""

    name = "history"
    holds = "histories"
    optional = False
    on_request = True

    def recognizes(self, cell: Any) -> bool:
        return isinstance(cell, History) or str(cell).startswith("[[")

    def parse(self, cell: Any) -> History:
        return cell if isinstance(cell, History) else History.of(*json.loads(cell))

    def invent(self, known: Sequence[History], random: np.random.Generator) -> History:
        season = known[0].context.season if known else 4
        wave = np.resize(random.normal(size=season), 3 * season + 8)
        values = (10 + wave + random.normal(0, 0.3, len(wave))).round(3).tolist()
        return History.of(values, season, int(random.integers(1, 4)), values[-1], 1.0)
