"""Tables in memory."""

import pandas as pd

from outsample.api import DataSpec, Source


class Frame(Source):
    """A pandas frame."""

    name = "frame"

    def accepts(self, data: object) -> bool:
        return isinstance(data, pd.DataFrame)

    def read(self, data: pd.DataFrame, spec: DataSpec) -> pd.DataFrame:
        return data
