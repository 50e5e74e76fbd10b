"""MLflow's way into a stored model. Registered models name this module, so it must not move."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from mlflow.exceptions import MlflowException

from outsample.data.reading import read_table
from outsample.errors import InputError
from outsample.model import Model, load_model
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.tracking.recorded import PARAMS
from outsample_flows.tracking.scoring_server import is_serving, replace_csv_reader


class Served:
    def __init__(self, folder: str) -> None:
        self.model = load_model(folder)

    def predict(self, data: Any, params: Any = None) -> pd.DataFrame:
        with _as_a_bad_request():
            if is_serving():
                self.model.problem.schema.refuse_paths(data)
            asked = PARAMS | (params or {})
            if asked["explain"] and asked["reasons"]:
                raise InputError('Ask for either "explain" or "reasons".')
            if asked["explain"]:
                return self.model.explain_table(data, asked["label"] or None)
            if asked["label"]:
                raise InputError('The parameter "label" is for "explain". Leave it out.')
            return self.model.predict_table(data, int(asked["reasons"]))


@contextmanager
def _as_a_bad_request() -> Iterator[None]:
    """The server hides the message of any error but MLflow's own."""
    try:
        yield
    except InputError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from None


def _read_csv(
    model: Model, registry: Registry, csv_input: TextIO, schema: Any = None
) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch, _as_a_bad_request():
        (path := Path(scratch, "request.csv")).write_text(csv_input.read(), "utf-8", newline="")
        table = read_table(path, Spec(keep_rows=True), registry)
        model.problem.schema.check_file(table.frame, table.separator)
        return table.frame


def _load_pyfunc(folder: str) -> Served:
    served = Served(folder)
    if is_serving():
        replace_csv_reader(partial(_read_csv, served.model, Registry()))
    return served
