"""The inputs that price bars give."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from outsample.api import Array, BarReader, InputError, Lookback

STRAY_CLOSES = 0.05


class Prices(BarReader):
    """Log returns, volatility, close and volume against their means, and the bar's range."""

    name = "prices"
    reads = ("high", "low", "volume")
    replaces = ("open", "high", "low", "close", "adj close", "volume")

    def features(
        self,
        columns: Mapping[str, pd.Series],
        back: Lookback,
        lags: Sequence[int],
        windows: Sequence[int],
    ) -> Iterator[tuple[str, pd.Series]]:
        logs = {role: np.log(values.where(values > 0)) for role, values in columns.items()}
        name, close = columns["close"].name, logs["close"]
        returns = close - back.earlier(close, 1)
        for rows in sorted({*lags, *windows}):
            yield f"{name} (return over {rows})", close - back.earlier(close, rows)
        for rows in windows:
            yield f"{name} (volatility over {rows})", back.rolling(returns, rows, "std")
            yield f"{name} (above mean of {rows})", close - back.rolling(close, rows)
            if "volume" in logs:
                usual = back.rolling(logs["volume"], rows)
                yield f"{columns['volume'].name} (above mean of {rows})", logs["volume"] - usual
        if "high" in logs and "low" in logs:
            yield f"{name} (range)", logs["high"] - logs["low"]

    def ranges(
        self, columns: Mapping[str, pd.Series], find: Callable[[str], pd.Series | None]
    ) -> tuple[Array, Array]:
        """Where the target is an adjusted close, highs and lows are adjusted by the same factor."""
        if "high" not in columns or "low" not in columns:
            return super().ranges(columns, find)
        close, raw = columns["close"].to_numpy(), find("close")
        scale = 1.0 if raw is None else close / raw.to_numpy()
        high, low = (columns[role].to_numpy() * scale for role in ("high", "low"))
        if np.mean((close > 1.001 * high) | (close < low / 1.001)) > STRAY_CLOSES:
            names = {role: values.name for role, values in columns.items()}
            raise InputError(
                f'"{names["close"]}" is often outside "{names["low"]}" to "{names["high"]}", so '
                "they are not of the same bars. Name the close with --target, or --drop them."
            )
        return np.fmax(high, close), np.fmin(np.where(low > 0, low, np.nan), close)
