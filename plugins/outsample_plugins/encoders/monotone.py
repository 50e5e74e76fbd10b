"""Encodes the numbers that are under a constraint."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from outsample.api import Array, Arrays, Features
from outsample_plugins.encoders.numbers import HAS_MISSING, Numbers


class Increasing(Numbers):
    """Numbers with which the scores must rise. None of their features falls as they do."""

    name = "increasing"
    column_kind = "increasing"
    precision: ClassVar[type] = np.float64  # in single precision, rounding makes a curve waver

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        features = super().transform(state, columns, representation)
        increasing, first_flag = np.ones(len(features.levels), bool), columns.shape[1]
        if representation != "codes":  # a blank is neither more nor less than a number
            increasing[first_flag : first_flag + len(state[HAS_MISSING])] = False
        return replace(features, increasing=increasing)


class Decreasing(Increasing):
    """Numbers with which the scores must fall. They are encoded as their negatives."""

    name = "decreasing"
    column_kind = "decreasing"

    def numbers(self, columns: pd.DataFrame) -> Array:
        return -super().numbers(columns)
