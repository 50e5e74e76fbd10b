"""The time budget of one run."""

import math
import time


class Clock:
    """Starts when made. Without a budget, time never runs out and no choice may read it."""

    def __init__(self, budget: float | None, spent: float = 0.0, kept: float = 0.0) -> None:
        self.kept = kept
        """Seconds that the search must leave for the findings and the report."""
        self.timed = budget is not None
        self.budget = math.inf if budget is None else budget
        self._began = time.monotonic() - spent

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def left(self) -> float:
        return self.budget - self.elapsed()
