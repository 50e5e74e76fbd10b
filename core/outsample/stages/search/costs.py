"""What a trial will cost, and so on how many rows and threads it should train."""

import math
from dataclasses import dataclass

from outsample.api import Shape
from outsample.training.trials import TrialRecord
from outsample.training.triples import Triple
from outsample.training.validation import FitLimits

SMALLEST_SAMPLE = 10_000
SHRINK = 1.3  # from one size of sample to the next
OVERRUN = 1.5  # times its allowance, that a fit may be expected to take
HURRY = 2.0  # times its allowance, beyond which a fit is given more threads
ROWS_FOR_THREADS = 40_000  # times the outputs; with fewer, threads mostly wait on each other
SPEED_UP = 0.75  # the power of the threads by which a fit is quicker: LightGBM's, on two cores


@dataclass(frozen=True)
class FitSize:
    rows: int | None = None
    """None for every row."""
    threads: int = 1
    seconds: float = math.inf
    """For one fold, if that is to be less than the budget allows."""


class CostModel:
    """Each class's own guess, corrected by its trials. Untimed, it never reads what they took."""

    def __init__(self, shape: Shape, timed: bool, cores: int, folds: int) -> None:
        self.shape, self._timed, self._folds = shape, timed, folds
        self.cores = cores if timed else 1  # sums depend on how many threads share them
        self._pace: dict[str, float] = {}

    def seconds(self, triple: Triple, rows: int | None = None) -> float:
        """The expected time of one fold."""
        shape = triple.shape(self.shape, rows)
        return triple.hypothesis.seconds(shape) * self._pace.get(triple.hypothesis.name, 1.0)

    def spent(self, triple: Triple, rows: int | None, seconds: float, folds: int) -> float:
        """What a trial counts for, whose `folds` took these `seconds`."""
        return seconds if self._timed else self.seconds(triple, rows) * folds

    def size(self, triple: Triple, allowance: float) -> FitSize:
        """Every row on one thread if that fits the time; else more threads, and then a sample."""
        hypothesis, limits = triple.hypothesis, FitLimits.of(triple.hypothesis)
        if not limits.subsamples:
            return FitSize(None, self.cores)
        rows, threads = int(min(self.shape.rows, hypothesis.most_rows(self.shape))), 1
        shared = hypothesis.threaded and rows * self.shape.outputs >= ROWS_FOR_THREADS
        most = max(1, self.cores // self._folds) if shared else 1
        while threads < most and self.seconds(triple, rows) > HURRY * allowance * threads**SPEED_UP:
            threads = min(most, 2 * threads)
        while rows > 2 * SMALLEST_SAMPLE and self._least(triple, rows, threads) > allowance:
            rows = int(rows / SHRINK)
        return FitSize(rows if rows < self.shape.rows else None, threads)

    def affordable(self, triple: Triple, allowance: float, size: FitSize | None = None) -> bool:
        size, hypothesis = size or self.size(triple, allowance), triple.hypothesis
        importing = 0 if hypothesis.name in self._pace else hypothesis.seconds_to_import
        threads = size.threads if hypothesis.threaded else 1
        return importing + self._least(triple, size.rows, threads) < OVERRUN * allowance

    def _least(self, triple: Triple, rows: int | None, threads: int) -> float:
        # The pace is mostly that of how soon fits converge, which a hurried one does not wait for.
        hypothesis, shape = triple.hypothesis, triple.shape(self.shape, rows)
        hurried = hypothesis.least_seconds(shape)
        hurried = hurried if hurried < hypothesis.seconds(shape) else math.inf
        return min(hurried, self.seconds(triple, rows)) / float(threads**SPEED_UP)

    def observe(self, record: TrialRecord, folds: int) -> None:
        if self._timed and folds and record.seconds:
            triple = record.config.triple
            name, error = triple.hypothesis.name, record.seconds / folds
            error /= self.seconds(triple, record.config.rows)
            error *= record.config.threads**SPEED_UP if triple.hypothesis.threaded else 1
            self._pace[name] = self._pace[name] * math.sqrt(error) if name in self._pace else error
