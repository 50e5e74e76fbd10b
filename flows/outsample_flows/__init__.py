"""Prefect flows, MLflow tracking and the command line."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outsample_flows.training import train

__all__ = ["train"]

# These only count if they are set before Prefect and MLflow are imported.
for _name, _value in {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # by default, a server that is down blocks for minutes
}.items():
    os.environ.setdefault(_name, _value)


def __getattr__(name: str) -> Any:
    if name != "train":
        raise AttributeError(f"module 'outsample_flows' has no attribute {name!r}")
    from outsample_flows.training import train

    return train
