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
    SqlDataset,
    SqlExperiment,
    SqlInput,
    SqlInputTag,
    SqlLatestMetric,
    SqlLoggedModel,
    SqlMetric,
    SqlParam,
    SqlRun,
    SqlTag,
)
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from mlflow.utils import requirements_utils
from sqlalchemy import Table, delete, select
from sqlalchemy.orm import Session

EXPERIMENTS: Table = SqlExperiment.__table__
RUNS: Table = SqlRun.__table__
TAGS: Table = SqlTag.__table__
PARAMETERS: Table = SqlParam.__table__
METRICS: Table = SqlMetric.__table__
LATEST_METRICS: Table = SqlLatestMetric.__table__
DATASETS: Table = SqlDataset.__table__
INPUTS: Table = SqlInput.__table__
INPUT_TAGS: Table = SqlInputTag.__table__
LOGGED_MODELS: Table = SqlLoggedModel.__table__
VERSIONS: Table = SqlModelVersion.__table__


def transaction(client: MlflowClient) -> AbstractContextManager[Session]:
    store = client._tracking_client.store
    return store.ManagedSessionMaker(read_only=False)  # type: ignore[no-any-return]


def erase_run(client: MlflowClient, run_id: str) -> None:
    """As `mlflow gc` does; but that would also erase all else that is in the bin."""
    with transaction(client) as session:  # it leaves a run's datasets behind
        ours = (INPUTS.c.source_id == run_id) | (INPUTS.c.destination_id == run_id)
        if used := session.scalars(select(INPUTS.c.source_id).where(ours)).all():
            edges = select(INPUTS.c.input_uuid).where(ours)
            session.execute(delete(INPUT_TAGS).where(INPUT_TAGS.c.input_uuid.in_(edges)))
            session.execute(delete(INPUTS).where(ours))
            unused = DATASETS.c.dataset_uuid.not_in(select(INPUTS.c.source_id))
            session.execute(delete(DATASETS).where(DATASETS.c.dataset_uuid.in_(used), unused))
    client._tracking_client.store._hard_delete_run(run_id)


def erase_logged_model(client: MlflowClient, model_id: str) -> None:
    client._tracking_client.store._hard_delete_logged_model(model_id)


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
