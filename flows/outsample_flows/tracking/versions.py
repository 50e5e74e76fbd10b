"""Registered versions of a name's model, and its champion."""

import tempfile
from pathlib import Path

import mlflow
from mlflow.exceptions import MlflowException

from outsample.errors import InputError, nearest
from outsample.model import Model
from outsample.registry import Registry
from outsample.storage import load_model
from outsample_flows.home import lock, nothing_tracked, tracking_uri
from outsample_flows.models import PACKAGED
from outsample_flows.tracking.packaging import package
from outsample_flows.tracking.recorder import Recorder
from outsample_flows.tracking.store import open_store

CHAMPION = "champion"


def register(recorder: Recorder, name: str, model: Model, registry: Registry) -> str:
    """Store the model with its run, make it the name's champion, and return its URI."""
    client = recorder.client
    with tempfile.TemporaryDirectory() as scratch:
        client.log_artifacts(recorder.run_id, str(package(model, registry, Path(scratch))), "model")
    with lock("versions"):
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source, tags = f"{recorder.artifact_uri}/model", {"refitted": str(model.refitted)}
        version = client.create_model_version(name, source, recorder.run_id, tags).version
        client.set_registered_model_alias(name, CHAMPION, version)
    return f"models:/{name}/{version}"


def fetch(reference: str) -> Model:
    """The model that a name (its champion) or an MLflow URI stands for."""
    if nothing_tracked():
        raise InputError(f'No model "{reference}": it is no folder, and nothing was trained here.')
    client, is_uri = open_store(), ":/" in reference
    mlflow.set_tracking_uri(tracking_uri())
    with tempfile.TemporaryDirectory() as scratch:
        try:
            uri = reference if is_uri else f"models:/{reference}@{CHAMPION}"
            folder = mlflow.artifacts.download_artifacts(uri, dst_path=scratch)
        except MlflowException as error:
            names = [] if is_uri else [model.name for model in client.search_registered_models()]
            why = error.message if is_uri or reference in names else nearest(reference, names)
            raise InputError(f'No model "{reference}". {why}') from None
        return load_model(Path(folder) / PACKAGED)
