"""Classes that forecast each series from its own history alone, and learn nothing from others."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field

from outsample.api import Array, Arrays, Features, HypothesisClass, Problem, Shape, Start

TRAINING_ROWS, ROWS_FOR_A_SHIFT = 2000, 400
QUANTILE = (
    "quantile"  # a column of the truth, where the loss is least at one that is not the median
)


class OnHistories(HypothesisClass):
    """Reads each row's series up to its origin, and no other input."""

    outcomes = ("number",)
    column_kind = "history"
    takes = "histories"

    def most_rows(self, shape: Shape) -> float:
        return TRAINING_ROWS


class LocalForecaster(OnHistories):
    """Give a name and a bias, and write `forecast`."""

    @abstractmethod
    def forecast(self, histories: Array, season: int, horizon: int) -> Array:
        """(series, periods) to (series, horizon), in the target's units.

        The last column is the origin. NaN is a gap, or the time before a series began, and each
        series has at least one value. `season` is 1 where there is none.
        """

    def seconds(self, shape: Shape) -> float:
        return 0.1

    def fit(self, problem: Problem) -> Arrays:
        """Under a quantile's loss: how far that quantile of its misses lies, by the step ahead."""
        features, truth = problem.train.features, problem.train.truth
        if QUANTILE not in truth.columns:
            return {}
        misses, steps = (
            np.ravel(truth.values - scores_of(self.forecast, features)),
            _steps(features),
        )
        quantile = float(truth.columns[QUANTILE].max())
        groups = np.array_split(np.argsort(steps), max(1, len(steps) // ROWS_FOR_A_SHIFT))
        shifts = [np.quantile(misses[rows], quantile) for rows in groups]
        return {
            "steps": np.array([steps[rows].mean() for rows in groups]),
            "shifts": np.array(shifts),
        }

    def predict(self, state: Arrays, features: Features) -> Array:
        shifts = np.interp(_steps(features), state["steps"], state["shifts"]) if state else 0
        return scores_of(self.forecast, features) + np.reshape(shifts, (-1, 1))


def _steps(features: Features) -> Array:
    return np.array([cell.step for cell in features.matrix[:, 0]])


def scores_of(forecast: Callable[[Array, int, int], Array], features: Features) -> Array:
    """Each row's distance from its level. Each series and origin is forecast once."""
    cells = features.matrix[:, 0].tolist()
    contexts = {id(cell.context): cell.context for cell in cells}
    places = {key: place for place, key in enumerate(contexts)}
    pasts = [context.values for context in contexts.values()]
    # As wide for any batch, so that a series' forecast does not depend on the others.
    histories = np.full((len(pasts), max(each.reach for each in contexts.values()) or 1), np.nan)
    for row, past in zip(histories, pasts, strict=True):
        row[len(row) - len(past) :] = past
    rows, steps, levels, scales = np.array(
        [(places[id(cell.context)], cell.step, cell.level, cell.scale) for cell in cells]
    ).T
    unknown: Array = np.isnan(histories).all(axis=1)
    histories[unknown, -1] = 0
    paths = forecast(histories, cells[0].context.season, int(steps.max()))
    at = rows.astype(np.int64)
    changes = (paths[at, steps.astype(np.int64) - 1] - levels) / scales
    return np.where(unknown[at], 0, changes)[:, None]


def carried(histories: Array) -> Array:
    """With each gap filled by the value before it, or at the start by the first that is known."""
    known, places = ~np.isnan(histories), np.arange(histories.shape[1])
    latest = np.maximum.accumulate(np.where(known, places, known.argmax(axis=1)[:, None]), axis=1)
    return np.take_along_axis(histories, latest, axis=1)


class Naive(LocalForecaster):
    name = "naive"
    bias = "A series stays at its last value."

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.3)]

    def forecast(self, histories: Array, season: int, horizon: int) -> Array:
        return np.tile(carried(histories)[:, -1:], horizon)


class SeasonalNaive(LocalForecaster):
    name = "seasonal_naive"
    bias = "A series repeats its last season."

    def forecast(self, histories: Array, season: int, horizon: int) -> Array:
        padded = np.pad(
            histories, ((0, 0), (-histories.shape[1] % season, 0)), constant_values=np.nan
        )
        phases = padded.reshape(len(padded), -1, season).transpose(0, 2, 1)
        last = carried(phases.reshape(len(padded) * season, -1))[:, -1].reshape(-1, season)
        last = np.where(np.isnan(last), carried(histories)[:, -1:], last)
        return last[:, np.arange(horizon) % season]


class Croston(LocalForecaster):
    """In the form of Teunter, Syntetos and Babai, which lets a demand die out."""

    name = "croston"
    bias = "Demand comes now and then: its chance, and its size when it comes, each drift slowly."

    alpha: float = Field(default=0.1, gt=0, lt=1)
    """How much of its weight a value loses with each period."""

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=0.5)]

    def forecast(self, histories: Array, season: int, horizon: int) -> Array:
        values, known = np.nan_to_num(histories)[:, ::-1], ~np.isnan(histories)[:, ::-1]

        def smoothed(series: Array, counted: Array) -> Array:
            weights = counted * (1 - self.alpha) ** np.cumsum(counted, axis=1)
            return (weights * series).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)

        rate = smoothed(values != 0, known) * smoothed(values, values != 0)
        return np.tile(rate[:, None], horizon)
