"""A row's inputs from its series' past. Nothing after the origin is ever read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outsample.api import Array
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.smoothing import SMOOTHED_PERIODS, Theta

CYCLES = 4  # of the shorter season, whose values are each an input
FEW_CHANGES = 8  # with fewer, the usual change of other series counts too
CONSTANT = 1e-9  # the scale of a series that has not changed, which keeps its forecast there
FARTHEST = 50.0  # scales from the level


def mean_of(values: Array) -> Array:
    """Along the last axis, of those that are known."""
    known = ~np.isnan(values)
    counts = known.sum(axis=-1)
    return np.where(known, values, 0).sum(axis=-1) / np.where(counts, counts, np.nan)


def median_of(values: Array) -> Array:
    ordered, counts = np.sort(values), (~np.isnan(values)).sum(axis=1)
    middle = np.column_stack([np.maximum(counts - 1, 0) // 2, counts // 2])
    return np.take_along_axis(ordered, np.minimum(middle, values.shape[1] - 1), 1).mean(axis=1)


def first_of(*choices: Array) -> Array:
    found = choices[0]
    for choice in choices[1:]:
        found = np.where(np.isnan(found), choice, found)
    return found


@dataclass(frozen=True)
class Past:
    layout: Layout
    behind: Array
    """(origins, periods), newest first."""
    origin: Array
    step: Array
    """For each row, as is the above."""

    @property
    def span(self) -> int:
        """The periods that count as recent: a whole season, unless that is long."""
        season = self.layout.season
        return season if 1 < season <= max(12, self.layout.horizon) else 4

    def back(self, periods: Array) -> Array:
        """For each row, the value so many periods before the origin."""
        inside = (periods >= 0) & (periods < self.behind.shape[1])
        return np.where(inside, self.behind[self.origin, np.where(inside, periods, 0)], np.nan)

    def same_phase(self, season: int, cycle: int = 0, shift: int = 0) -> Array:
        """The latest value in each row's place in the season, or that so many cycles earlier."""
        return self.back(-self.step % season + cycle * season + shift)

    def mean(self, periods: int) -> Array:
        return mean_of(self.behind[:, :periods])[self.origin]

    def since(self, season: int, cycle: int = 0) -> Array:
        """For each row, the recent mean as it stood as long before the origin as `same_phase`."""
        cycles = -(-self.step // season) + cycle
        means = [
            mean_of(self.behind[:, each * season : each * season + self.span])
            for each in range(cycles.max(initial=0) + 1)
        ]
        return np.array(means)[cycles, self.origin]

    @cached_property
    def last(self) -> Array:
        latest = self.behind[np.arange(len(self.behind)), np.argmax(~np.isnan(self.behind), axis=1)]
        return first_of(latest, self.layout.typical[0])[self.origin]

    @cached_property
    def cycles(self) -> Array:
        return np.column_stack([self.same_phase(self.layout.season, n) for n in range(2 * CYCLES)])

    @cached_property
    def simple(self) -> dict[str, Array]:
        """Forecasts that need no learning. One of them is the level."""
        recent, longer = first_of(self.mean(self.span), self.last), 3 * max(self.span, 4)
        made = {"recent mean": recent, "last value": self.last}
        made["recent median"] = first_of(median_of(self.behind[:, :longer])[self.origin], recent)
        if self.layout.seasons:
            made["last season"] = first_of(self.cycles[:, 0], self.last)
            made["median season"] = first_of(median_of(self.cycles[:, :CYCLES]), recent)
        least = np.where((self.behind < 0).any(axis=1), -np.inf, 0)[self.origin]
        for season in self.layout.seasons:
            change = self.same_phase(season) - self.since(season)
            made[f"change of {season} periods before"] = np.maximum(
                recent + np.nan_to_num(change), least
            )
        if len(self.layout.seasons) < 2:  # it knows of only one
            made["theta"] = first_of(np.maximum(self._theta(), least), recent)
        return made

    def _theta(self) -> Array:
        histories = self.behind[:, :SMOOTHED_PERIODS][:, ::-1].copy()
        histories[unknown := np.isnan(histories).all(axis=1), -1] = 0
        paths = Theta().forecast(histories, self.layout.season, self.layout.horizon)
        return np.where(unknown[self.origin], np.nan, paths[self.origin, self.step - 1])

    @cached_property
    def level(self) -> Array:
        return self.simple[self.layout.level]

    @cached_property
    def counts(self) -> Array:
        return (~np.isnan(self.behind)).sum(axis=1)

    def change(self, lag: int, periods: int) -> Array:
        """For each origin, the mean size of the latest changes over so many periods."""
        recent = self.behind[:, : periods + lag]
        return mean_of(np.abs(recent[:, lag:] - recent[:, : max(0, recent.shape[1] - lag)]))

    @cached_property
    def scale(self) -> Array:
        layout, everything = self.layout, self.behind.shape[1]
        periods = max(3 * layout.horizon, 3 * self.span, 24)
        plain = self.change(1, periods)
        plain = np.where(plain > 0, plain, self.change(1, everything))
        # A strong season makes the changes from one period to the next far larger than any miss.
        seasonal = self.change(layout.season, periods)
        own = np.where(
            (seasonal < plain) & (seasonal > 0) & (self.counts > 2 * layout.season), seasonal, plain
        )
        size = np.abs(first_of(mean_of(self.behind), layout.typical[0]))
        usual = layout.typical[2] * np.where(size > 0, size, layout.typical[1])
        blended = (np.nan_to_num(own) * self.counts + 2 * usual) / (self.counts + 2)
        own = np.where((self.counts < FEW_CHANGES) | np.isnan(own), blended, own)
        own = np.where(self.counts, own, layout.typical[1])
        return np.maximum(own, CONSTANT * (size + layout.typical[1]))[self.origin]

    def seasonal_misses(self) -> Array:
        """In each row's place in the season: by how much repeating a season has lately missed.

        That is the week, for parts of a day, so that a weekend is no miss.
        """
        season, longest = self.layout.season, max(self.layout.seasons, default=1)
        lag = longest if longest <= 2 * CYCLES * season else season
        earlier = [self.same_phase(season, n, lag) for n in range(2 * CYCLES)]
        return mean_of(np.abs(self.cycles - np.column_stack(earlier)))

    def relative(self, values: Array) -> Array:
        return np.clip((values - self.level) / self.scale, -FARTHEST, FARTHEST)

    def features(self) -> dict[str, Array]:
        layout, scale, rows = self.layout, self.scale, self.origin
        values = {f"{lag} before": self.back(np.full(len(rows), lag - 1)) for lag in layout.lags}
        values |= {f"mean of {periods}": self.mean(periods) for periods in layout.windows}
        values |= {name: made for name, made in self.simple.items() if name != layout.level}
        values["long mean"] = self.mean(layout.reach)
        for number, season in enumerate(layout.seasons):
            cycles = min(2 if number else CYCLES, -(-layout.reach // season))
            phases = [self.same_phase(season, cycle) for cycle in range(cycles)]
            values |= {f"{n + 1} x {season} before": each for n, each in enumerate(phases)}
            for shift in (-1, 1):
                values[f"{season} before, {shift:+}"] = self.same_phase(season, 0, shift)
            if number == 0:
                values["mean season"] = mean_of(self.cycles)
            changes = [each - self.since(season, n) for n, each in enumerate(phases)]
            values[f"mean change of {season}"] = self.simple["recent mean"] + mean_of(
                np.array(changes).T
            )
            values[f"recent mean, {season} before"] = self.since(season)
            around = [self.same_phase(season, 0, shift) for shift in range(-2, 3)]
            values[f"around {season} before"] = mean_of(np.array(around).T)
        made = {name: self.relative(each) for name, each in values.items()}
        recent = self.behind[:, : max(3 * self.span, 24)]
        return made | {
            "seasonal miss": np.minimum(self.seasonal_misses() / scale, FARTHEST),
            "step": self.step.astype(np.float64),
            "level": self.level,
            "scale": scale,
            "size": np.arcsinh(self.level / scale),
            "length": self.counts[rows].astype(np.float64),
            "zeros": np.nan_to_num(mean_of(np.where(np.isnan(recent), np.nan, recent == 0)))[rows],
            "recent change": np.minimum(self.change(1, self.span)[rows] / scale, FARTHEST),
            "seasonal change": np.minimum(
                self.change(layout.season, layout.reach)[rows] / scale, FARTHEST
            ),
        }
