"""Deletes old runs with their trials, files and versions. A champion, past or present, stays."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from outsample_flows.home import on_a_server, tracking_uri
from outsample_flows.journal import Journal
from outsample_flows.tracking.locations import in_another_home
from outsample_flows.tracking.logged_models import logged_models
from outsample_flows.tracking.pages import PARENTS, delete_trials_view
from outsample_flows.tracking.private import erase_logged_model, erase_run
from outsample_flows.tracking.store import our_experiments, runs_where
from outsample_flows.tracking.tags import JOURNAL, PARENT
from outsample_flows.tracking.versions import CROWNED, all_versions, find_model


@dataclass(frozen=True)
class Prunable:
    name: str
    run: Run
    versions: list[ModelVersion]


def names(client: MlflowClient) -> list[str]:
    return sorted(experiment.name for experiment in our_experiments(client))


def prunable(client: MlflowClient, name: str, keep: int, days: float) -> list[Prunable]:
    """Runs beyond the newest `keep` that ended over `days` ago, oldest first."""
    if (experiment := client.get_experiment_by_name(name)) is None:
        return []
    parents = runs_where(client, experiment.experiment_id, PARENTS)
    versions = all_versions(client, name)
    cutoff = 1000 * (time.time() - days * 86400)
    old = [
        Prunable(name, run, [each for each in versions if each.run_id == run.info.run_id])
        for run in reversed(parents[keep:])
        if run.info.status != "RUNNING"
        and (run.info.end_time or run.info.start_time) <= cutoff
        and not Journal.exists(run.data.tags[JOURNAL])
        and not in_another_home(run)
    ]
    return [each for each in old if not _wanted(client, each)]


def _wanted(client: MlflowClient, old: Prunable) -> bool:
    """Whether any model, under this name or a copy's, is or was served from the run."""
    for version in client.search_model_versions(f"run_id = '{old.run.info.run_id}'"):
        model = find_model(client, version.name)
        aliased = model is not None and int(version.version) in map(int, model.aliases.values())
        if aliased or CROWNED in version.tags or version.name != old.name:
            return True
    return False


def delete(client: MlflowClient, runs: Sequence[Prunable]) -> None:
    """For good, except that a tracking server keeps the rows until `mlflow gc` is run there."""
    for old in runs:
        if _wanted(client, old):  # it was promoted since it was listed
            continue
        info = old.run.info
        for version in old.versions:
            client.delete_model_version(old.name, version.version)
        for model in logged_models(client, info):
            if on_a_server():
                _delete_files(model.artifact_location)
                client.delete_logged_model(model.model_id)
            else:  # its files are the run's
                erase_logged_model(client, model.model_id)
        _delete_files(info.artifact_uri)
        delete_trials_view(client, info)
        condition = f"tags.{PARENT} = '{info.run_id}'"
        trials = runs_where(client, info.experiment_id, condition, ViewType.ALL)
        # The parent goes last, so that pruning again finishes what a kill cut short.
        for run in (*trials, old.run):
            if not on_a_server():
                erase_run(client, run.info.run_id)
            elif run.info.lifecycle_stage == "active":
                client.delete_run(run.info.run_id)


def _delete_files(uri: str) -> None:
    if uri.startswith("file:"):  # MLflow unescapes it twice, and takes a%41 for the folder aA
        with suppress(FileNotFoundError):
            shutil.rmtree(local_file_uri_to_path(uri))
    else:
        get_artifact_repository(uri, tracking_uri()).delete_artifacts()
