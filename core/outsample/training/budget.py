"""The time budget of one run, and all that is kept back from its search."""

import math
import time
from collections.abc import Callable
from typing import Literal, TypeAlias

Clock: TypeAlias = Callable[[], float]
Reservation: TypeAlias = Literal[
    "ensembling", "refit", "optimism", "checks", "importance", "curves", "drawing", "comparison"
]

# The seconds are as measured on the benchmark's tables, on two cores. The shares are choices.
SECONDS_TO_CHECK = 0.8  # at worst, or with scikit-learn to import; 0.2 is usual without that
CHECKS_SHARE = 0.13  # the most that an estimator, which has imported it, keeps of a short budget
SECONDS_TO_CHECK_A_COLUMN, SECONDS_TO_CHECK_A_CELL = 5e-4, 2e-8
SECONDS_TO_CHECK_A_ROW, LONGEST_BY_ROWS = 5e-6, 0.3  # a long table has more suspects to try
SECONDS_TO_DRAW = 0.5  # beside the storing of the model; twice that with no core to spare
OPTIMISM_SHARE, LONGEST_OPTIMISM = 0.015, 0.3
CURVES_SHARE, IMPORTANCE_SHARE, LONGEST_CURVES = 0.025, 0.025, 8.0
MOST_STRETCHED = 2  # times its share that a diagnostic may take, if the work before it left time
MOST_CHARGED = 0.5  # of the budget, for what came before it was made
MOST_TO_EVALUATE = 0.4  # of the budget, for the checks and the report
MOST_RESERVED = 0.5
TRIAL_SHARE = 0.6  # the most of the whole budget that one trial, with its refit, may take
# Timings vary, so the jobs that wait, one job at most, and the refits get less than is left.
JOBS_MARGIN, DEADLINE_MARGIN, REFIT_MARGIN = 0.85, 0.9, 0.92
SEEDS_SHARE = 0.2  # the refit may take this much for the sake of more seeds
FIRST_TRIAL_GRACE = 0.6  # seconds past the budget that the first trial may take
REFIT_GRACE = 0.3  # seconds past the budget, for which no member is given up


class Budget:
    """Starts when made. Without `seconds`, time never runs out and no choice may read the clock.

    >>> budget = Budget(60, clock=lambda: 0.0)
    >>> budget.reserve("refit", 10), budget.reserve("checks", 1)
    (None, None)
    >>> budget.unreserved(), budget.left_for("refit")
    (49.0, 59.0)
    """

    def __init__(
        self, seconds: float | None, spent: float = 0.0, clock: Clock = time.monotonic
    ) -> None:
        self.timed = seconds is not None
        self.seconds = math.inf if seconds is None else seconds
        self.clock, self._began, self._charged = clock, clock() - spent, 0.0
        self.reservations: dict[Reservation, float] = {}
        self.rows_to_predict = 0
        """By the finished model. What they cost depends on its members, so "refit" includes it."""
        self.rows_to_compare = 0
        """That another model will predict after the run, taken to be as slow as the new one."""

    def charge(self, seconds: float) -> None:
        """Count what a command's own start took, as far as a short budget can bear it."""
        if self.timed:
            self._charged = min(seconds, MOST_CHARGED * self.seconds)
            self._began -= self._charged

    def elapsed(self) -> float:
        return self.clock() - self._began

    def left(self) -> float:
        return self.seconds - self.elapsed()

    def reserve(self, name: Reservation, seconds: float) -> None:
        """In place of what was reserved under that name."""
        self.reservations[name] = seconds

    def unreserved(self) -> float:
        """The seconds until the search must end."""
        most = MOST_RESERVED * (self.seconds - self._charged)
        return self.left() - min(sum(self.reservations.values()), most)

    def release(self, name: Reservation) -> None:
        self.reservations.pop(name, None)

    def left_for(self, name: Reservation) -> float:
        """Release a reservation, as its work begins. Gives all that the others leave."""
        self.release(name)
        return self.left() - sum(self.reservations.values())

    def claim(self, name: Reservation, stretch: bool = False) -> float:
        """Release that of a diagnostic, and give its seconds: fewer if the run is late.

        If it may `stretch`, it gets more in a run that is early.
        """
        wanted = self.reservations.get(name, 0.0)
        unclaimed = self.left_for(name)
        if stretch:
            wanted = max(wanted, min(MOST_STRETCHED * wanted, unclaimed))
        spare = self.left() - self.reservations.get("drawing", 0.0)
        return max(0.0, min(wanted, spare)) if self.timed else math.inf

    def reserve_evaluation(
        self, rows: int, columns: int, to_predict: int, report: bool, tested: bool, cores: int = 1
    ) -> None:
        """Keep time for the estimates, the checks and any report, of a table of this size."""
        self.rows_to_predict = to_predict + self.rows_to_compare
        if not self.timed:
            return
        each_column = SECONDS_TO_CHECK_A_COLUMN + SECONDS_TO_CHECK_A_CELL * rows
        checking = min(SECONDS_TO_CHECK, math.inf if tested else CHECKS_SHARE * self.seconds)
        checking += min(LONGEST_BY_ROWS, SECONDS_TO_CHECK_A_ROW * rows)
        wanted: dict[Reservation, float] = {"checks": checking + columns * each_column}
        if report:
            counted = min(self.seconds, LONGEST_CURVES / CURVES_SHARE)
            wanted["importance"] = IMPORTANCE_SHARE * counted
            wanted["curves"] = CURVES_SHARE * counted
            wanted["drawing"] = SECONDS_TO_DRAW * (1 if cores > 1 else 2)
        scale = min(1.0, MOST_TO_EVALUATE * (self.seconds - self._charged) / sum(wanted.values()))
        self.reservations |= {name: scale * seconds for name, seconds in wanted.items()}
        self.reserve("optimism", min(LONGEST_OPTIMISM, OPTIMISM_SHARE * self.seconds))
