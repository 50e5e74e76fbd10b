"""Opens the tracking store, and finds a name's experiment in it."""

import uuid

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from outsample.dataset import Question
from outsample.errors import InputError
from outsample_flows.home import external_tracking_uri, home, lock, tracking_uri


def open_store() -> MlflowClient:
    if external_tracking_uri():
        return MlflowClient(tracking_uri())
    with lock("mlflow"):  # two runs must not create the database at once
        return MlflowClient(tracking_uri(), tracking_uri())


def claim_experiment(client: MlflowClient, name: str, question: Question) -> str:
    """The id of the experiment `name`, which is for one target and one task for good."""
    purpose = {"outsample.target": question.target, "outsample.task": question.task.name}
    if client.get_experiment_by_name(name) is None:
        artifacts = (home() / "artifacts" / uuid.uuid4().hex).as_uri()
        tags = purpose | {"mlflow.experimentKind": "custom_model_development"}
        try:
            client.create_experiment(name, None if external_tracking_uri() else artifacts, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage != "active":
        raise InputError(
            f'The experiment "{name}" was deleted in MLflow. Choose another --name, or bring it '
            f"back: mlflow experiments restore -x {experiment.experiment_id}"
        )
    for key in purpose.keys() - experiment.tags.keys():
        client.set_experiment_tag(experiment.experiment_id, key, purpose[key])
    target, task = (experiment.tags.get(key, value) for key, value in purpose.items())
    if [target, task] != list(purpose.values()):
        raise InputError(
            f'The name "{name}" is for {task} of "{target}". Choose another --name for '
            f'{question.task.name} of "{question.target}".'
        )
    return str(experiment.experiment_id)
