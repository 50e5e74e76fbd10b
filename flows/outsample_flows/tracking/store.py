"""Opens the tracking store, and finds a name's experiment in it."""

import posixpath
import re
import sqlite3
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from outsample.atomic import atomic_path
from outsample.data.dataset import ProblemSpec
from outsample.errors import InputError
from outsample_flows.home import (
    DATABASE,
    home_of_files,
    home_of_store,
    lock,
    on_a_server,
    sqlite_url,
    tracking_uri,
)
from outsample_flows.outages import promptly, reaching

LONGEST_KEY = 250
LONGEST_VALUE = 5000
FOR_MODELS = {"mlflow.experimentKind": "custom_model_development"}
"""The UI takes an experiment without this tag for one of generative AI."""


def open_store() -> MlflowClient:
    """Raises Outage within seconds if the store does not answer.

    The store is the registry too, whatever MLFLOW_REGISTRY_URI says.
    """
    uri = tracking_uri()
    with reaching("MLflow", uri):
        if (own := home_of_store()) and not (own / DATABASE).exists():
            with lock("mlflow", own):  # two runs must not create the database at once
                _create_if_absent(own)
        elif uri.startswith(("http://", "https://")):
            promptly(lambda: MlflowClient(uri).search_experiments(max_results=1))
        elif uri.startswith(("postgresql", "mysql", "mssql")):
            engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
            promptly(lambda: engine.connect().close())
        client = MlflowClient(uri, uri)
        if not on_a_server():
            from outsample_flows.tracking.locations import follow_move  # slow, for MLflow's tables

            follow_move(client)
        return client


def _create_if_absent(folder: Path) -> None:
    """Under another name at first, because SQLite cannot undo a migration that a kill cut short."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if (database := folder / DATABASE).exists():
        return
    for leftover in folder.glob(".mlflow-*"):
        leftover.unlink()
    with atomic_path(database) as draft:
        with closing(sqlite3.connect(draft)) as connection:
            # Writes are several times quicker so, and readers such as the UI do not hold them up.
            connection.execute("PRAGMA journal_mode = WAL")
        SqlAlchemyStore(sqlite_url(draft), (folder / "artifacts").as_uri()).engine.dispose()


@contextmanager
def tolerating(*codes: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code not in codes:
            raise


def experiment_named(client: MlflowClient, name: str) -> Experiment:
    if (experiment := client.get_experiment_by_name(name)) is None:
        artifacts = (home_of_files() / "artifacts" / uuid.uuid4().hex).as_uri()
        with tolerating("RESOURCE_ALREADY_EXISTS"):
            client.create_experiment(name, None if on_a_server() else artifacts, FOR_MODELS)
        experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage != "active":
        raise InputError(
            f'The experiment "{name}" was deleted in MLflow. Choose another --name, or bring it '
            f"back: mlflow experiments restore -x {experiment.experiment_id}"
        )
    return experiment


def claim_experiment(client: MlflowClient, name: str, problem: ProblemSpec) -> None:
    """The experiment `name` is for one target for good."""
    purpose = {"outsample.target": problem.target, "outsample.task": problem.task.name}
    experiment = experiment_named(client, name)
    for key in purpose.keys() - experiment.tags.keys():
        client.set_experiment_tag(experiment.experiment_id, key, purpose[key])
    target, task = (experiment.tags.get(key, value) for key, value in purpose.items())
    if target != problem.target:
        raise InputError(
            f'The name "{name}" is for {task} of "{target}". Choose another --name for '
            f'{problem.task.name} of "{problem.target}".'
        )


def our_experiments(client: MlflowClient) -> list[Experiment]:
    return list(client.search_experiments(filter_string="tags.`outsample.task` LIKE '%'"))


def find_run(client: MlflowClient, run_id: str | None) -> Run | None:
    """None if the store never had it, or it was deleted."""
    with tolerating("RESOURCE_DOES_NOT_EXIST"):
        if run_id and (run := client.get_run(run_id)).info.lifecycle_stage == "active":
            return run
    return None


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
        [Metric(as_key(key), value, now, 0) for key, value in metrics.items()],
        [Param(as_key(key), as_value(value)) for key, value in parameters.items()],
        [RunTag(as_key(key), as_value(value)) for key, value in tags.items()],
    )


def as_key(name: str) -> str:
    """A plugin may call a figure anything, and MLflow would refuse the whole record for it."""
    key = re.sub(r"[^\w./ :-]", "_", name)[:LONGEST_KEY]
    plain = key == posixpath.normpath(key) and not key.startswith((".", "/"))
    return key if plain else re.sub("[./]", "_", key) or "_"


def as_value(value: object) -> str:
    """Without what a database cannot hold: NUL, and the bytes of a name that are not UTF-8."""
    return str(value).replace("\0", " ").encode(errors="backslashreplace").decode()[:LONGEST_VALUE]
