"""The one patch to MLflow's scoring server, whose CSV reader changes answers in silence.

MLflow 3.19 has no public way round it:

- A signature with string or binary columns keeps the code 007, but `pandas.read_csv` still makes
  NA, None and a blank cell the same missing value. Untyped and tensor columns lose 007 too.
- A stored model's signature is fixed, so those of earlier releases would not gain even that.
- A loader module or a `PythonModel` is handed the parsed frame, never the request, and is not told
  whether its caller is a client or the owner of the machine's files.
"""

import sys
from collections.abc import Callable

import pandas as pd


def is_serving() -> bool:
    """Whether this process is `mlflow models serve`, which serves one model alone."""
    return "mlflow.pyfunc.scoring_server.app" in sys.modules


def replace_csv_reader(read: Callable[..., pd.DataFrame]) -> None:
    """Have the server read requests with `read(csv_input, schema)`, or else refuse to start."""
    from mlflow.pyfunc import scoring_server

    if not hasattr(scoring_server, "parse_csv_input"):
        raise RuntimeError("This MLflow would misread CSV. Install the model's requirements.txt.")
    scoring_server.parse_csv_input = read
