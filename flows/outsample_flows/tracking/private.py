"""The way into what MLflow keeps private, which is why its version has an upper bound.

Its client cannot write runs in bulk, erase one, or say that a run's files have moved, and its
command cannot put a token before the UI. The only other such code is in `scoring_server.py`, and
the query in `lookup.py`.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from mlflow import MlflowClient
from mlflow.store.model_registry.dbmodels.models import SqlModelVersion
from mlflow.store.tracking.dbmodels.models import (
    SqlExperiment,
    SqlLatestMetric,
    SqlLoggedModel,
    SqlMetric,
    SqlParam,
    SqlRun,
    SqlTag,
)
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from mlflow.utils import requirements_utils
from sqlalchemy import Table
from sqlalchemy.orm import Session

EXPERIMENTS: Table = SqlExperiment.__table__
RUNS: Table = SqlRun.__table__
TAGS: Table = SqlTag.__table__
PARAMETERS: Table = SqlParam.__table__
METRICS: Table = SqlMetric.__table__
LATEST_METRICS: Table = SqlLatestMetric.__table__
LOGGED_MODELS: Table = SqlLoggedModel.__table__
VERSIONS: Table = SqlModelVersion.__table__


def transaction(client: MlflowClient) -> AbstractContextManager[Session]:
    store = client._tracking_client.store
    return store.ManagedSessionMaker(read_only=False)  # type: ignore[no-any-return]


def erase_run(client: MlflowClient, run_id: str) -> None:
    """As `mlflow gc` does; but that would also erase all else that is in the bin."""
    client._tracking_client.store._hard_delete_run(run_id)


def forget_locations() -> None:
    """A process remembers where a run's files are by its id, which a copied home shares."""
    _artifact_repos_cache.clear()


@contextmanager
def without_package_scan() -> Iterator[None]:
    """To check a model's requirements, MLflow first lists every installed file, in 0.4 s."""
    known = requirements_utils._MODULES_TO_PACKAGES
    vars(requirements_utils)["_MODULES_TO_PACKAGES"] = known or {}
    try:
        yield
    finally:
        requirements_utils._MODULES_TO_PACKAGES = known


def server_app(uri: str, artifacts: str) -> Any:
    """What `mlflow server` serves. `artifacts` is for the experiments that are made in it."""
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    from mlflow.server.fastapi_app import create_fastapi_app
    from mlflow.server.handlers import initialize_backend_stores

    initialize_backend_stores(uri, uri, artifacts)
    return create_fastapi_app()
