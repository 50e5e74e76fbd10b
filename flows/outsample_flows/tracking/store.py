"""Opens the tracking store, and finds a name's experiment in it."""

import os
import sqlite3
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from outsample.dataset import Question
from outsample.errors import InputError
from outsample_flows.home import external_tracking_uri, home, lock, on_a_server, tracking_uri
from outsample_flows.outages import promptly, reaching, without_credentials

LONGEST_VALUE = 5000
PARENT = "mlflow.parentRunId"


def open_store() -> MlflowClient:
    """Raises Outage within seconds if the store does not answer."""
    uri = tracking_uri()
    with reaching("MLflow", uri):
        if not external_tracking_uri():
            with lock("mlflow"):  # two runs must not create the database at once
                _create_if_absent()
        elif uri.startswith(("http://", "https://")):
            promptly(lambda: MlflowClient(uri).search_experiments(max_results=1))
        elif uri.startswith(("postgresql", "mysql", "mssql")):
            engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
            promptly(lambda: engine.connect().close())
        return MlflowClient(uri, uri)


def _create_if_absent() -> None:
    """Under another name at first, because SQLite cannot undo a migration that a kill cut short."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if (database := home() / "mlflow.db").exists():
        return
    for leftover in home().glob(".mlflow-*"):
        leftover.unlink()
    draft = home() / f".mlflow-{uuid.uuid4().hex}.db"
    with closing(sqlite3.connect(draft)) as connection:
        # Writes are several times quicker so, and readers such as the UI do not hold them up.
        connection.execute("PRAGMA journal_mode = WAL")
    artifacts = (home() / "artifacts").as_uri()
    SqlAlchemyStore(f"sqlite:///{draft.as_posix()}", artifacts).engine.dispose()
    draft.rename(database)


@contextmanager
def tolerating(*codes: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code not in codes:
            raise


def experiment_named(client: MlflowClient, name: str) -> Experiment:
    if (experiment := client.get_experiment_by_name(name)) is None:
        artifacts = (home() / "artifacts" / uuid.uuid4().hex).as_uri()
        tags = {"mlflow.experimentKind": "custom_model_development"}
        with tolerating("RESOURCE_ALREADY_EXISTS"):
            client.create_experiment(name, None if on_a_server() else artifacts, tags)
        experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage != "active":
        raise InputError(
            f'The experiment "{name}" was deleted in MLflow. Choose another --name, or bring it '
            f"back: mlflow experiments restore -x {experiment.experiment_id}"
        )
    return experiment


def claim_experiment(client: MlflowClient, name: str, question: Question) -> None:
    """The experiment `name` is for one target and one task for good."""
    purpose = {"outsample.target": question.target, "outsample.task": question.task.name}
    experiment = experiment_named(client, name)
    for key in purpose.keys() - experiment.tags.keys():
        client.set_experiment_tag(experiment.experiment_id, key, purpose[key])
    target, task = (experiment.tags.get(key, value) for key, value in purpose.items())
    if [target, task] != list(purpose.values()):
        raise InputError(
            f'The name "{name}" is for {task} of "{target}". Choose another --name for '
            f'{question.task.name} of "{question.target}".'
        )


def runs_where(
    client: MlflowClient, experiment: str, condition: str, view: int = ViewType.ACTIVE_ONLY
) -> list[Run]:
    """Newest first."""
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs([experiment], condition, view, page_token=token)
        runs += page
        if not (token := page.token):
            return runs


def log(
    client: MlflowClient,
    run: str,
    *,
    parameters: Mapping[str, Any] = {},
    metrics: Mapping[str, float] = {},
    tags: Mapping[str, Any] = {},
) -> None:
    now = int(1000 * time.time())
    client.log_batch(
        run,
        [Metric(key, value, now, 0) for key, value in metrics.items()],
        [Param(key, str(value)[:LONGEST_VALUE]) for key, value in parameters.items()],
        [RunTag(key, str(value)[:LONGEST_VALUE]) for key, value in tags.items()],
    )


def run_link(experiment: str, run: str) -> str:
    """Where the UI shows a run. For a store that is no server, where `outsample ui` would."""
    uri = tracking_uri()
    address = uri if uri.startswith(("http://", "https://")) else "http://127.0.0.1:5000"
    address = os.environ.get("OUTSAMPLE_MLFLOW_UI_URL") or without_credentials(address)
    return f"{address.rstrip('/')}/#/experiments/{experiment}/runs/{run}"
