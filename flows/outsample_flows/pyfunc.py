"""MLflow's way into a stored model. Registered models name this module, so it must not move."""

from typing import Any

import pandas as pd

from outsample.storage import load_model


class Served:
    def __init__(self, folder: str) -> None:
        self.model = load_model(folder)

    def predict(self, data: Any, params: Any = None) -> pd.DataFrame:
        return self.model.predict_table(data)


def _load_pyfunc(folder: str) -> Served:
    return Served(folder)
