"""Hands cells over as they are, to the classes that read them a batch at a time."""

import pandas as pd

from outsample.api import Arrays, Encoder, Features


class Cells(Encoder):
    def fit(self, columns: pd.DataFrame) -> Arrays:
        return {}

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        return Features(columns.astype(object).to_numpy(object, na_value=None))
