"""Deletes old runs with their trials, files and versions. A champion, past or present, stays."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from outsample_flows.home import on_a_server, tracking_uri
from outsample_flows.journal import Journal
from outsample_flows.tracking.recorder import JOURNAL
from outsample_flows.tracking.store import PARENT, runs_where
from outsample_flows.tracking.versions import CROWNED, all_versions, find_model


@dataclass(frozen=True)
class Prunable:
    name: str
    run: Run
    versions: list[ModelVersion]


def names(client: MlflowClient) -> list[str]:
    found = client.search_experiments(filter_string="tags.`outsample.task` LIKE '%'")
    return sorted(experiment.name for experiment in found)


def prunable(client: MlflowClient, name: str, keep: int, days: float) -> list[Prunable]:
    """Runs beyond the newest `keep` that ended over `days` ago, oldest first."""
    if (experiment := client.get_experiment_by_name(name)) is None:
        return []
    parents = runs_where(client, experiment.experiment_id, f"tags.`{JOURNAL}` LIKE '%'")
    versions = all_versions(client, name)
    unfinished = Journal.run_ids(name)
    cutoff = 1000 * (time.time() - days * 86400)
    old = [
        Prunable(name, run, [each for each in versions if each.run_id == run.info.run_id])
        for run in reversed(parents[keep:])
        if run.info.status != "RUNNING"
        and (run.info.end_time or run.info.start_time) <= cutoff
        and run.info.run_id not in unfinished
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
        get_artifact_repository(info.artifact_uri, tracking_uri()).delete_artifacts()
        condition = f"tags.{PARENT} = '{info.run_id}'"
        trials = runs_where(client, info.experiment_id, condition, ViewType.ALL)
        # The parent goes last, so that pruning again finishes what a kill cut short.
        for run in (*trials, old.run):
            if not on_a_server():
                # As `mlflow gc` does; but that would also erase all else that is in the bin.
                client._tracking_client.store._hard_delete_run(run.info.run_id)
            elif run.info.lifecycle_stage == "active":
                client.delete_run(run.info.run_id)
