"""Finds the row of totals with which a spreadsheet often ends."""

import re

import numpy as np
import pandas as pd

from outsample.table.cells import as_text
from outsample.table.numbers import read_numbers

LABEL = re.compile(
    r"\s*(grand )?(totals?|sum|summe|gesamt|totaal|totale|合计|合計|итого):?\s*", re.I
)


def ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row is called a total, and holds the sum of some column."""
    if len(frame) < 3:
        return False
    last = [frame.iat[-1, column] for column in range(min(3, frame.shape[1]))]
    if not any(isinstance(cell, str) and LABEL.fullmatch(cell) for cell in last):
        return False
    readings = (read_numbers(as_text(frame[name]), mark).values for name in frame for mark in ".,")
    return any(v[-1] and np.isclose(np.nansum(v[:-1]), v[-1], rtol=1e-3) for v in readings)
