"""What a trial will cost, and so on how many rows it can train."""

import math
from dataclasses import replace

from outsample.api import Shape
from outsample.training.trials import TrialRecord
from outsample.training.triples import Triple
from outsample.training.validation import FitLimits

SMALLEST_SAMPLE = 10_000
SHRINK = 1.3  # from one size of sample to the next
OVERRUN = 1.5  # times its allowance, that a fit may be expected to take


class CostModel:
    """Each class's own guess, corrected by its trials. Untimed, it never reads what they took."""

    def __init__(self, shape: Shape, timed: bool) -> None:
        self.shape, self._timed = shape, timed
        self._pace: dict[str, float] = {}

    def seconds(self, triple: Triple, rows: int | None = None) -> float:
        """The expected time of one fold."""
        shape = replace(self.shape, rows=rows or self.shape.rows)
        return triple.hypothesis.seconds(shape) * self._pace.get(triple.hypothesis.name, 1.0)

    def spent(self, triple: Triple, rows: int | None, seconds: float, folds: int) -> float:
        """What a trial counts for, whose `folds` took these `seconds`."""
        return seconds if self._timed else self.seconds(triple, rows) * folds

    def rows(self, triple: Triple, seconds: float) -> int | None:
        """The largest sample of a large table that fits in the time; None for every row."""
        if not FitLimits.of(triple.hypothesis).subsamples:
            return None
        rows = int(min(self.shape.rows, triple.hypothesis.most_rows(self.shape)))
        while rows > 2 * SMALLEST_SAMPLE and self.seconds(triple, rows) > seconds:
            rows = int(rows / SHRINK)
        return rows if rows < self.shape.rows else None

    def affordable(self, triple: Triple, seconds: float, allowance: float) -> bool:
        """Whether a fold fits the `allowance`, on a sample that is sized for `seconds`."""
        return self.seconds(triple, self.rows(triple, seconds)) < OVERRUN * allowance

    def observe(self, record: TrialRecord, folds: int) -> None:
        if self._timed and folds and record.seconds:
            triple = record.config.triple
            name, error = triple.hypothesis.name, record.seconds / folds
            error /= self.seconds(triple, record.config.rows)
            self._pace[name] = self._pace[name] * math.sqrt(error) if name in self._pace else error
