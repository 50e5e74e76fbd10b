"""What a forecaster's validation tells: its intervals, its means, and how misses go together."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from outsample.api import Array, Truth
from outsample_plugins.forecasting.features import FEW_CHANGES
from outsample_plugins.forecasting.losses import WINDOW
from outsample_plugins.forecasting.training import LEFT

READS: tuple[str, ...] = ("step", "level", "scale", "length", "zeros", "recent change", "long mean")
READS += ("seasonal miss",)
"""The inputs that all this goes by."""
THIRDS, ROWS_FOR_A_THIRD = 3, 400
SHORT = 6.0  # periods; the variance of a series with so few is doubled
FEWEST = 3  # periods
LEAST_SHARED = 0.03  # one or two origins cannot show how often all series miss together
RIDGE = 20.0  # rows
SHARES = np.array([0, 0.001, 0.005, 0.01, *np.arange(1, 40) / 40, 0.99, 0.995, 0.999, 1])


class Uncertainty(BaseModel):
    model_config = ConfigDict(frozen=True)

    coverage: float
    horizon: int
    spread: tuple[float, ...]
    """The logarithm of a miss's usual size, over the series' scale, is linear in `_terms`."""
    quantiles: tuple[tuple[float, ...], ...] = ()
    """For each third of the horizon: the misses at the `SHARES`, in such sizes."""
    to_mean: tuple[float, ...] = ()
    """The distance from the prediction to the mean is linear in `_pulls`."""
    over_steps: float = 0.0
    over_series: float = 0.0
    """The correlations of misses: within a series, and between series."""

    @classmethod
    def of(
        cls, said: Array, truth: Truth, coverage: float, horizon: int, quantile: float | None
    ) -> Self:
        """Conformal, with each miss scaled. The forecasts are of that `quantile`, or the mean."""
        columns, misses = truth.columns, truth.values[:, 0] - said
        changing = np.abs(misses) < 1e4 * columns["scale"]  # not so if it had been constant
        scaled = np.where(changing, misses / columns["scale"], 0)
        spread = _ridge(_terms(said, columns, horizon), np.log(np.abs(scaled) + 0.2), changing)
        made = cls(coverage=coverage, horizon=horizon, spread=tuple(spread))
        sizes = made.sizes(said, columns)
        standard, thirds = np.clip(misses / sizes, -1e4, 1e4), made.thirds(columns)
        quantiles = []
        for third in range(THIRDS):
            own = standard[thirds == third]
            own = own if len(own) >= ROWS_FOR_A_THIRD else standard
            # A new miss takes a rank too, so the k-th of n has k / (n + 1) of new ones below it.
            quantiles.append(tuple(np.quantile(own, SHARES, method="weibull").tolist()))
        pulls = _pulls(said, columns, sizes) * bool(quantile)
        # Of a median's misses, only the skew tells of the mean. A shift is that period's luck.
        shift = np.median(standard) * (quantile == 0.5)
        weights = changing / np.maximum(sizes, 1e-300)
        to_mean = _ridge(pulls * weights[:, None], np.clip(standard - shift, -100, 100), changing)
        bounded = np.clip(standard - pulls @ to_mean / sizes, -6, 6)
        return made.model_copy(
            update={
                "quantiles": tuple(quantiles),
                "to_mean": tuple(to_mean),
                "over_steps": _correlation(bounded, columns[WINDOW]),
                "over_series": max(LEAST_SHARED, _correlation(bounded, columns[LEFT])),
            }
        )

    def sizes(self, said: Array, columns: Mapping[str, Array]) -> Array:
        logs = np.clip(_terms(said, columns, self.horizon) @ self.spread, -4, 5)
        # The terms were fitted to series with a past. One that has hardly any is not held to them.
        logs = np.where(columns["length"] < FEWEST, np.maximum(logs, 0), logs)
        return (
            np.exp(logs) * columns["scale"] * np.sqrt(1 + SHORT / np.maximum(columns["length"], 1))
        )

    def thirds(self, columns: Mapping[str, Array]) -> Array:
        return np.clip((columns["step"] - 1) * THIRDS // self.horizon, 0, THIRDS - 1).astype(
            np.int64
        )

    def around(self, said: Array, columns: Mapping[str, Array]) -> tuple[Array, Array, Array]:
        """The mean, and the interval's two ends."""
        ends = (1 - self.coverage) / 2, (1 + self.coverage) / 2
        reach = np.array([np.interp(ends, SHARES, each) for each in self.quantiles])
        sizes, reach = self.sizes(said, columns), reach[self.thirds(columns)]
        mean = said + _pulls(said, columns, sizes) @ self.to_mean
        # A few values may be all that shows a series to be unlike the others.
        own = np.where(columns["length"] < FEW_CHANGES, columns["level"], said)
        lower = np.minimum(said, own) + np.minimum(reach[:, 0], 0) * sizes
        return mean, lower, np.maximum(said, own) + np.maximum(reach[:, 1], 0) * sizes

    def half_widths(self, answers: pd.DataFrame, groups: Array, series: Array) -> Array:
        """Of each group's sum, as if the misses were normal and correlated as in validation."""
        halves = ((answers["upper"] - answers["lower"]) / 2).to_numpy()
        pairs = pd.DataFrame({"sum": halves, "squares": halves**2}).groupby([groups, series]).sum()
        own = np.sqrt(
            self.over_steps * pairs["sum"] ** 2 + (1 - self.over_steps) * pairs["squares"]
        )
        sums, squares = (each.groupby(level=0).sum().to_numpy() for each in (own, own**2))
        return np.sqrt(self.over_series * sums**2 + (1 - self.over_series) * squares)


def _terms(said: Array, columns: Mapping[str, Array], horizon: int) -> Array:
    scale, step = columns["scale"], np.clip(columns["step"], 1, horizon)
    lately = np.log(np.nan_to_num(columns["recent change"], nan=1) + 0.3)
    away = np.clip((said - columns["level"]) / scale - np.nan_to_num(columns["long mean"]), -50, 50)
    size = np.log(np.minimum(np.abs(said) / scale, 1000) + 0.3)
    terms = np.log(step), lately, columns["zeros"], size, np.log1p(np.abs(away)), np.arcsinh(away)
    phase = np.log(np.nan_to_num(columns["seasonal miss"], nan=1) + 0.3)
    moved = np.log1p(np.minimum(np.abs(said - columns["level"]) / scale, 50))
    return np.column_stack([np.ones(len(said)), *terms, phase, moved])


def _pulls(said: Array, columns: Mapping[str, Array], sizes: Array) -> Array:
    """Among many zeros, the mean lies from the median towards the series' own long-run mean."""
    longer = columns["level"] + np.nan_to_num(columns["long mean"]) * columns["scale"] - said
    return np.column_stack([columns["zeros"] * longer, columns["zeros"] * sizes, sizes])


def _ridge(terms: Array, values: Array, rows: Array) -> Array:
    """The first weight is hardly drawn to 0."""
    terms, penalties = terms[rows], np.append(1e-3, np.full(terms.shape[1] - 1, RIDGE))
    return np.linalg.solve(terms.T @ terms + np.diag(penalties), terms.T @ values[rows])


def _correlation(misses: Array, groups: Array) -> float:
    """Between two misses of one group. A bias that all share counts too."""
    group = np.unique(groups, return_inverse=True)[1]
    sizes, sums, squares = (np.bincount(group, each) for each in (None, misses, misses**2))
    pairs = sizes @ (sizes - 1) * np.mean(misses**2)
    return float(np.clip((sums**2 - squares).sum() / pairs, 0, 1)) if pairs else 0.0
