"""The naive forecasts of a lagged target: its season, its baseline's choices, and its level."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.data.time.past import Level, Naive, Ordered, Past

LONGEST_SEASON = 400
LEAST_CORRELATION = 0.1  # of the changes one season apart
NEARLY = 0.85  # a season's multiples correlate about as well as it does
MOST_VALUES = 500_000
CLEARLY = 0.97  # the share of the last value's squared error that another level must get below


def with_level(
    past: Past,
    name: str,
    columns: Mapping[str, Array],
    early: Array,
    differenced: bool,
    seasonal: bool,
) -> tuple[Past, pd.DataFrame]:
    """The past with the target's level and season, and each row's naive forecasts by their names.

    All is chosen on the `early` rows. Only a `differenced` target gets a level, and only a
    `seasonal` one gets lags besides those given.
    """
    ordered = past.in_order(columns)
    values = ordered.sorted(columns[name])
    known = values.where(early[ordered.order])
    short, long = _seasons(known, ordered, past.reach)
    levels = [Naive(), *(Naive(rows=rows, mean=True) for rows in past.windows if differenced)]
    lagged = [Naive(rows=rows) for rows in (*past.lags, short, long) if rows]
    forecasts = {naive: naive.of(values, ordered) for naive in dict.fromkeys(levels + lagged)}
    table = pd.DataFrame({str(naive): ordered.unsorted(made) for naive, made in forecasts.items()})
    if known.isna().all():
        return past, table

    # Only rows that have a whole season behind them compare fairly.
    judged = known.where(known.notna().groupby(ordered.series).cumsum() > (long or 0))
    judged = judged if judged.notna().any() else known
    errors = {naive: float(((made - judged) ** 2).mean()) for naive, made in forecasts.items()}
    errors[Naive()] *= CLEARLY
    # The value of a season ago is too noisy for a level, even where it is the best forecast.
    steadiest, best = (min(among, key=errors.__getitem__) for among in (levels, forecasts))
    level = Level(
        column=name, naive=steadiest, typical=float(known.mean()), catches_up=steadiest.mean
    )
    # A season longer than the other lags makes users bring more history, so it must earn that.
    season = (long if best == Naive(rows=long or 0) else short) if seasonal else None
    lags = tuple(sorted({*past.lags, *(rows for rows in (short, season) if rows and seasonal)}))
    relative = {"level": level, "season": season} if differenced else {}
    return past.model_copy(update={"lags": lags, **relative}), table


def _seasons(values: pd.Series, ordered: Ordered, reach: int) -> tuple[int | None, int | None]:
    """The lag below `reach`, and the lag of any length, at which changes most clearly repeat."""
    changes = values - ordered.earlier(values, 1)
    by_series = changes.groupby(ordered.series)
    standard = ((changes - by_series.transform("mean")) / by_series.transform("std")).to_numpy()
    longest = int(min(LONGEST_SEASON, by_series.count().median() // 2))
    if longest < 2:
        return None, None
    # Zeros between the series keep one from being correlated with the next.
    places = np.arange(len(standard)) + longest * np.unique(ordered.series, return_inverse=True)[1]
    places = np.where(np.isfinite(standard), places, -1)
    used = places > max(-1, places.max() - MOST_VALUES)
    if not used.any():
        return None, None
    places = places[used] - places[used].min()
    signals = np.zeros((2, places.max() + longest + 2))
    signals[0, places], signals[1, places] = standard[used], 1
    size = 1 << signals.shape[1].bit_length()
    sums, pairs = np.fft.irfft(np.abs(np.fft.rfft(signals, size)) ** 2)[:, : longest + 1]
    pairs = np.maximum(pairs, 1)
    correlations = np.where(sums > np.maximum(LEAST_CORRELATION * pairs, 4.5 * pairs**0.5), sums, 0)
    correlations /= pairs

    def clearest(most: int) -> int | None:
        some = correlations[2 : most + 1]
        return int(np.argmax(some >= NEARLY * some.max())) + 2 if some.any() else None

    return clearest(reach - 1), clearest(longest)
