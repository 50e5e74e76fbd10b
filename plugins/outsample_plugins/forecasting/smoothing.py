"""Exponential smoothing and Theta, with a grid of settings run on all series at once."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from outsample.api import Array, Shape, Start
from outsample_plugins.forecasting.local import LocalForecaster, carried

SMOOTHED_PERIODS = 120  # the latest; earlier ones tell only of the season
ALPHAS = (0.03, 0.08, 0.16, 0.3, 0.5, 0.75, 1.0)
TRENDS = ((0.03, 0.97), (0.15, 0.88))  # each a smoothing, as a share of alpha, and a damping
SEASON_DECAY = 0.88  # of a cycle's weight, for each that is newer
COST_OF_A_TREND = 3.0  # in Akaike's criterion


class Deseasonalized(LocalForecaster):
    """Takes each series' season out, forecasts what is left, and puts the season back."""

    @abstractmethod
    def extended(self, values: Array, known: Array, horizon: int) -> Array:
        """From values without a gap, of which those not `known` were filled in."""

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=10)]

    def seconds(self, shape: Shape) -> float:
        return 0.25

    def forecast(self, histories: Array, season: int, horizon: int) -> Array:
        effects, multiplied = _seasons(histories, season)
        periods = histories.shape[1]
        effects = effects[:, np.arange(-periods, horizon) % season]
        past, ahead = effects[:, :periods], effects[:, periods:]
        plain = np.where(multiplied, histories * np.exp(-past * multiplied), histories - past)
        latest = slice(-SMOOTHED_PERIODS, None)
        paths = self.extended(carried(plain)[:, latest], ~np.isnan(plain[:, latest]), horizon)
        return np.where(multiplied, paths * np.exp(ahead * multiplied), paths + ahead)


def _seasons(histories: Array, season: int) -> tuple[Array, Array]:
    """Each phase's effect, from the first step ahead on; and which series it multiplies.

    It is the mean distance from a centred moving average, drawn to 0 as far as it may be noise.
    """
    count, periods = histories.shape
    multiplied = np.nanmin(histories, axis=1, keepdims=True) > 0
    if season < 2 or periods <= season + 1:
        return np.zeros((count, season)), multiplied
    values = np.where(multiplied, np.log(np.where(multiplied, histories, 1)), histories)
    known, places = ~np.isnan(values), np.arange(periods)
    first = known.argmax(axis=1)[:, None]
    low = np.minimum(np.maximum(places - season // 2, first), periods - season)
    sums = np.pad(np.cumsum(carried(values), axis=1), ((0, 0), (1, 0)))
    trend = (np.take_along_axis(sums, low + season, 1) - np.take_along_axis(sums, low, 1)) / season
    cycles = np.pad(values - trend, ((0, 0), (-periods % season, 0)), constant_values=np.nan)
    cycles = cycles.reshape(count, -1, season)
    seen, cycles = ~np.isnan(cycles), np.nan_to_num(cycles)
    weights = seen * (SEASON_DECAY ** np.arange(cycles.shape[1]))[::-1, None]
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    effects = (weights * cycles).sum(axis=1)
    spare = seen.sum(axis=(1, 2)) - season
    noise = (seen * (cycles - effects[:, None]) ** 2).sum(axis=(1, 2)) / np.maximum(spare, 1)
    luck = noise * (weights**2).sum(axis=1).mean(axis=1) / np.maximum(effects.var(axis=1), 1e-300)
    trust = np.maximum(1 - luck, 0) * (spare > season / 4)
    return (effects - effects.mean(axis=1, keepdims=True)) * trust[:, None], multiplied


def _smoothed(values: Array, known: Array, settings: Array) -> tuple[Array, Array, Array]:
    """(series, settings): the last level and trend, and each setting's weight by its errors."""
    alpha, beta, damping = settings.T
    begun = np.cumsum(known, axis=1)
    opening = known & (begun <= 5)
    start = (values * opening).sum(axis=1) / np.maximum(opening.sum(axis=1), 1)
    level = np.tile(np.where(opening.any(axis=1), start, values[:, -1])[:, None], len(settings))
    trend, squares = np.zeros_like(level), np.zeros_like(level)
    for value, counted in zip(values.T[:, :, None], known.T[:, :, None], strict=True):
        trend *= damping
        level += trend
        error = (value - level) * counted
        squares += error**2
        error *= alpha
        level += error
        trend += beta * error
    # Errors of one step say less about many steps than their number suggests, hence the third.
    criterion = begun[:, -1:] * np.log(squares + 1e-300) / 3 + COST_OF_A_TREND * (beta > 0)
    weights = np.exp((criterion.min(axis=1, keepdims=True) - criterion) / 2)
    return level, trend, weights / weights.sum(axis=1, keepdims=True)


class ExponentialSmoothing(Deseasonalized):
    name = "exponential_smoothing"
    bias = "A series has a level, a trend that dies away and a season, which all change slowly."

    def extended(self, values: Array, known: Array, horizon: int) -> Array:
        grid = itertools.product(ALPHAS, ((0.0, 0.0), *TRENDS))
        settings = np.array([(alpha, *trend) for alpha, trend in grid])
        level, trend, weights = _smoothed(values, known, settings)
        reach = np.cumsum(settings[:, 2:] ** np.arange(1, horizon + 1), axis=1)
        return (weights * level).sum(axis=1, keepdims=True) + (weights * trend) @ reach


class Theta(Deseasonalized):
    name = "theta"
    bias = "A series has a season, and goes on from its recent level at half its long-run slope."

    def extended(self, values: Array, known: Array, horizon: int) -> Array:
        settings = np.array([(alpha, 0.0, 0.0) for alpha in ALPHAS])
        level, _, weights = _smoothed(values, known, settings)
        places, count = np.arange(values.shape[1]), np.maximum(known.sum(axis=1), 1)
        centred = (places - (known @ places / count)[:, None]) * known
        slope = (centred * values).sum(axis=1) / np.maximum((centred**2).sum(axis=1), 1e-300)
        behind = weights @ (1 / settings[:, 0] - 1)  # periods by which the level lags a line
        steps = np.arange(1, horizon + 1) + np.minimum(behind, count / 2)[:, None]
        return (weights * level).sum(axis=1, keepdims=True) + slope[:, None] / 2 * steps
