"""A run's model as MLflow's logged model, which the experiment's page of models lists."""

import json
import re
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus, Metric, Run, RunInfo
from mlflow.entities.model_registry import ModelVersion
from sqlalchemy import update

from outsample_flows.home import on_a_server
from outsample_flows.results.result import Result
from outsample_flows.tracking.private import LOGGED_MODELS, transaction
from outsample_flows.tracking.store import as_key, as_value


def logged_models(client: MlflowClient, run: RunInfo) -> list[LoggedModel]:
    return list(client.search_logged_models([run.experiment_id], f"source_run_id = '{run.run_id}'"))


def log_model(client: MlflowClient, run: Run, result: Result, folder: Path) -> None:
    """With the result's figures, which are the run's too. The run has the `folder` as "model".

    A second call only does what the first left undone.
    """
    info = run.info
    model = next(iter(logged_models(client, info)), None) or client.create_logged_model(
        info.experiment_id,
        re.sub(r"[.\"']", "_", result.name),  # MLflow refuses these
        info.run_id,
        tags={key: value for key, value in run.data.tags.items() if _is_of_the_source(key)},
        params={"loss": as_value(result.loss), "members": as_value(", ".join(result.members))},
        model_type=result.task,
    )
    if on_a_server():  # it lets no client say where a model's files are, so they are sent again
        client.log_model_artifacts(model.model_id, str(folder))
    else:
        with transaction(client) as session:
            ours = update(LOGGED_MODELS).where(LOGGED_MODELS.c.model_id == model.model_id)
            session.execute(ours.values(artifact_location=f"{info.artifact_uri}/model"))
    if not (run.outputs and run.outputs.model_outputs):
        client.log_outputs(info.run_id, [LoggedModelOutput(model.model_id, 0)])
    when = model.creation_timestamp  # MLflow ignores a figure that it has for the same time
    figures = {as_key(key): value for key, value in result.figures.items()}.items()
    client.log_batch(info.run_id, [Metric(*each, when, 0, model.model_id) for each in figures])
    client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)


def _is_of_the_source(key: str) -> bool:
    return key == "mlflow.user" or key.startswith("mlflow.source.")


def link_to_version(client: MlflowClient, run: Run, version: ModelVersion) -> None:
    """MLflow does this itself only for a version whose source is the logged model."""
    registered = json.dumps([{"name": version.name, "version": int(version.version)}])
    for model in logged_models(client, run.info):
        client.set_logged_model_tags(model.model_id, {"mlflow.modelVersions": registered})
