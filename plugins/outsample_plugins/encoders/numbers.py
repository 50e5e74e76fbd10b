"""Encodes numbers."""

from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from outsample.api import Array, Arrays, Encoder, Features

MOST_PIECES = 16
PIECES_IN_ALL = 480
CLIP = 3.0  # interquartile ranges, which scaled values approach and never pass
LARGEST = 1e30
FARTHEST = 1e15  # spreads from the centre; its square must fit float32
HAS_MISSING = "gappy"  # the positions of the columns that do, under their key in stored models


class Numbers(Encoder):
    """Numbers: as they are, robustly scaled, or also cut into linear pieces at their quantiles."""

    name = "numbers"
    column_kind = "number"
    representations = ("codes", "standard", "scaled", "piecewise", "wide")
    precision: ClassVar[type] = np.float32
    formerly: ClassVar = {"impute": False, "extrapolate": False, "slope_span": 1.0}

    impute: bool = True
    """Where training had no blank, trees take one for the median, as other classes do."""
    extrapolate: bool = True
    """Beyond the training range, a curve goes straight on, and does not level off."""
    slope_span: float = Field(default=0.5, gt=0, le=1)
    """The share of the range, at its nearer end, whose mean slope the curve then keeps."""

    def numbers(self, columns: pd.DataFrame) -> Array:
        """(rows, quantities) in float64, with NaN where one is missing."""
        return columns.to_numpy(np.float64)

    def fit(self, columns: pd.DataFrame) -> Arrays:
        values = self.numbers(columns)
        pieces = min(MOST_PIECES, PIECES_IN_ALL // values.shape[1], len(values) // 30)
        shares = np.concatenate([[0.25, 0.5, 0.75], np.linspace(0, 1, pieces + 1)])
        summaries, cuts = [], []
        for position, column in enumerate(values.T):
            known = np.sort(column[~np.isnan(column)])
            known = known if len(known) else np.zeros(1)
            quantiles = np.interp(shares * (len(known) - 1), np.arange(len(known)), known)
            low, middle, high, *edges = quantiles
            spread = high - low or (known[-1] - known[0]) / 2 or 1.0
            standard = np.clip((known - middle) / spread, -FARTHEST, FARTHEST)
            summaries.append((middle, spread, max(1.0, standard.std()), *standard[[0, -1]]))
            knots = np.unique(np.clip((np.array(edges) - middle) / spread, -LARGEST, LARGEST))
            if len(knots) > 2:
                cuts += [(position, start, end - start) for start, end in pairwise(knots)]
        centre, spread, deviation, lowest, highest = np.array(summaries).T
        source, start, length = np.array(cuts).reshape(-1, 3).T
        state = {
            "centre": centre,
            "spread": spread,
            "deviation": deviation.astype(np.float32),
            "ends": np.stack([lowest, highest]).astype(np.float32),
            HAS_MISSING: np.flatnonzero(np.isnan(values).any(axis=0)),
            "source": source.astype(np.int64),
            "start": start.astype(np.float32),
            "length": np.maximum(length, 1e-12).astype(np.float32),
            "mean": np.zeros(len(source), np.float32),
        }
        if len(source):
            state["mean"] = _pieces(state, _standard(state, values[:5000])).mean(axis=0)
        return state

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        values = self.numbers(columns)
        if representation == "codes":
            # float32 cannot tell apart values that sit far from zero for their spread.
            far = np.abs(state["centre"]) / 1000 > state["spread"]
            if self.impute and (blank := np.isnan(values)).any():
                blank[:, state[HAS_MISSING]] = False  # the trees have learned where those go
                values = np.where(blank, state["centre"], values)
            shifted = values - state["centre"] * far
            return Features(np.clip(shifted, -LARGEST, LARGEST).astype(np.float32))
        standard = _standard(state, values).astype(self.precision, copy=False)
        blank = np.isnan(values[:, state[HAS_MISSING]])
        if representation == "standard":
            blocks = [standard / state["deviation"], blank]
        elif representation == "scaled":
            blocks = [_bounded(standard), blank]
        elif representation == "wide" and self.extrapolate:
            blocks = _continued(state, standard, blank, self.slope_span)
        else:
            blocks = [_bounded(standard), blank, _pieces(state, standard)]
        return Features(np.concatenate(blocks, axis=1, dtype=np.float32))


def _bounded(standard: Array) -> Array:
    return standard / np.sqrt(1 + (standard / CLIP) ** 2)


def _continued(state: Arrays, standard: Array, blank: Array, span: float) -> list[Array]:
    low, high = state["ends"]
    inside = np.clip(standard, low, high)
    bounded, pieces = _bounded(inside), _pieces(state, inside)
    if (inside != standard).any():
        back = inside - np.sign(standard - inside) * span * (high - low)
        spans = np.abs(standard - inside) / np.where(high > low, span * (high - low), np.inf)
        bounded += spans * (bounded - _bounded(back))
        pieces += spans[:, state["source"]] * (pieces - _pieces(state, back))
    return [bounded, blank, pieces]


def _standard(state: Arrays, values: Array) -> Array:
    standard = values - state["centre"]
    standard /= state["spread"]
    standard[np.isnan(standard)] = 0
    return np.clip(standard, -FARTHEST, FARTHEST, out=standard).astype(np.float32)


def _pieces(state: Arrays, standard: Array) -> Array:
    pieces = standard[:, state["source"]]
    pieces -= state["start"]
    np.clip(pieces, 0, state["length"], out=pieces)
    pieces /= state["length"]
    pieces -= state["mean"]
    return pieces
