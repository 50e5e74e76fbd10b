"""Registered versions of a name's model, and its champion."""

import tempfile
from dataclasses import replace
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from outsample.api import Finding
from outsample.data.parsing.names import match
from outsample.errors import InputError, nearest
from outsample.model import Model, load_model
from outsample.stages.evaluate.blocking import unaccepted
from outsample_flows.home import home, lock, nothing_tracked, tracking_uri
from outsample_flows.home.naming import promote_command
from outsample_flows.results.candidate import CANDIDATE, Candidate
from outsample_flows.results.result import Result, Verdict
from outsample_flows.tracking.lookup import is_registered, name_and_version
from outsample_flows.tracking.recorded import PACKAGED
from outsample_flows.tracking.store import find_run, open_store, tolerating
from outsample_flows.tracking.tags import CHAMPION, VERDICT

CROWNED = "outsample.crowned"
"""A tag of every version that is or was champion."""
RESULT = "result.json"
SETTING = "outsample.setting"


def existing_store() -> MlflowClient:
    if nothing_tracked():
        raise InputError(f"Nothing was trained in {home()}. Start with `outsample run`.")
    return open_store()


def register(client: MlflowClient, name: str, run_id: str, tags: dict[str, str]) -> ModelVersion:
    """Call it once the run's model is stored whole."""
    source = f"{client.get_run(run_id).info.artifact_uri}/model"
    with lock("versions"):
        with tolerating("RESOURCE_ALREADY_EXISTS"):
            client.create_registered_model(name)
        return client.create_model_version(name, source, run_id, tags)


def version_of_run(client: MlflowClient, run_id: str) -> ModelVersion | None:
    return next(iter(client.search_model_versions(f"run_id = '{run_id}'")), None)


def verdict_of(version: ModelVersion) -> Verdict | None:
    written = version.tags.get(VERDICT)
    return Verdict.model_validate_json(written) if written else None


def reason_of(version: ModelVersion) -> str:
    """Why it is the champion or is not, as plain text."""
    return verdict.reason if (verdict := verdict_of(version)) else version.description or ""


def find_model(client: MlflowClient, name: str) -> RegisteredModel | None:
    with tolerating("RESOURCE_DOES_NOT_EXIST"):
        return client.get_registered_model(name)
    return None


def named_model(client: MlflowClient, name: str) -> RegisteredModel:
    if (model := find_model(client, name)) is None:
        known = [model.name for model in client.search_registered_models(max_results=1000)]
        raise InputError(f'No model "{name}". {nearest(name, known)}')
    return model


def champion_of(client: MlflowClient, name: str) -> ModelVersion | None:
    model = find_model(client, name)
    number = model and model.aliases.get(CHAMPION)
    return client.get_model_version(name, str(number)) if number else None


def task_of_champion(name: str, target: str | None) -> str | None:
    """None too if it is of another target."""
    champion = champion_of(client := open_store(), name)
    run = champion and find_run(client, champion.run_id)
    given = run.data.params if run else {}
    return given.get("task") if match(target or "", [given.get("target", "")]) is not None else None


def latest_version(client: MlflowClient, name: str) -> ModelVersion | None:
    model = find_model(client, name)
    return max((model and model.latest_versions) or [], key=lambda v: int(v.version), default=None)


def all_versions(client: MlflowClient, name: str) -> list[ModelVersion]:
    """Newest first."""
    # MLflow's filters cannot escape a quote, so one in the name is matched by a wildcard.
    condition = "name LIKE '{}'".format(name.replace("'", "_").replace('"', "_"))
    versions: list[ModelVersion] = []
    token = None
    while True:
        page = client.search_model_versions(condition, page_token=token)
        versions += [version for version in page if version.name == name]
        if not (token := page.token):
            return sorted(versions, key=lambda version: -int(version.version))


def named_version(client: MlflowClient, reference: str) -> ModelVersion:
    """For NAME, meaning its champion, or for models:/NAME/NUMBER, @ALIAS, /latest or /STAGE."""
    name, which = name_and_version(reference)
    model = named_model(client, name)
    known = {f"@{alias}": number for alias, number in model.aliases.items()}
    for version in sorted(model.latest_versions or [], key=lambda each: int(each.version)):
        known["latest"] = known[version.current_stage.lower()] = version.version
    if number := which if which.isdigit() else known.get(which) or known.get(which.lower()):
        with tolerating("RESOURCE_DOES_NOT_EXIST"):
            return client.get_model_version(name, str(number))
    if which == f"@{CHAMPION}" and (latest := latest_version(client, name)):
        raise InputError(
            f'"{name}" has no champion. Version {latest.version} was not promoted. '
            f"{reason_of(latest)}\nTo use it anyway: {promote_command(name, latest.version)}"
        )
    raise InputError(f'No model "{reference}". `outsample versions` lists those of "{name}".')


def fetch(reference: str) -> Model:
    """The model that a name (its champion) or an MLflow URI stands for."""
    if nothing_tracked():
        raise InputError(f'No model "{reference}": it is no folder, and nothing was trained here.')
    client, uri, version = open_store(), reference, None
    if is_registered(reference):
        # Given such a URI, MLflow would look in the registry that its global settings name.
        version = named_version(client, reference)
        uri = client.get_model_version_download_uri(version.name, version.version)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            folder = mlflow.artifacts.download_artifacts(
                uri, dst_path=scratch, tracking_uri=tracking_uri(), registry_uri=tracking_uri()
            )
        except MlflowException as error:
            raise InputError(f'No model "{reference}". {error.message}') from None
        model = load_model(Path(folder) / PACKAGED)
    if version is None or model.findings:
        return model
    return replace(model, findings=_recorded_findings(client, version))


def _recorded_findings(client: MlflowClient, version: ModelVersion) -> tuple[Finding, ...]:
    """Those that were not accepted, which a model of format 1 does not hold itself."""
    if CANDIDATE not in version.tags or not version.run_id:
        return ()
    candidate = Candidate.model_validate_json(version.tags[CANDIDATE])
    result = recorded_result(client, version.run_id) if candidate.unaccepted() else None
    return unaccepted(result.findings, candidate.accepted) if result else ()


def recorded_result(client: MlflowClient, run_id: str) -> Result | None:
    if RESULT not in {file.path for file in client.list_artifacts(run_id)}:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(client.download_artifacts(run_id, RESULT, scratch))
        return Result.model_validate_json(path.read_bytes())
