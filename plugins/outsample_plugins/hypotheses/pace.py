"""A booster's learning rate under a deadline."""

from outsample.api import Stopping

TRAVEL = 20.0  # the rate times the rounds, below which the rate is raised
LEAST_USED = 0.03  # the share of the time by which the pace can be judged
LEAST_RISE = 1.15


class Pace:
    """Raises the learning rate if the rounds that there is time for would end far from the best."""

    def __init__(self, stopping: Stopping, rate: float, most: float | None) -> None:
        self._readings, self._rate, self._most = stopping.readings, rate, most or rate
        self._first: tuple[int, float] | None = None

    def new_rate(self, rounds: int) -> float | None:
        """It goes by the clock's last reading, so a fit that replays them takes the same rates."""
        if not self._readings or self._rate >= self._most:
            return None
        self._first = first, then = self._first or (rounds, self._readings[-1])
        if (used := self._readings[-1] - then) < LEAST_USED:
            return None
        affordable = first + (rounds - first) * (1 - then) / used
        if (rate := min(self._most, TRAVEL / affordable)) < LEAST_RISE * self._rate:
            return None
        self._rate = rate
        return rate
