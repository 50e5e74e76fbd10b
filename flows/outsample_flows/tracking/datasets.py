"""A run's data as MLflow's datasets: where it lay, its columns and its size, but no value."""

import json
from pathlib import Path

from mlflow import MlflowClient, entities
from mlflow.exceptions import MlflowException

from outsample.data.dataset import Dataset
from outsample.spec import Spec
from outsample.spec.data import anchored
from outsample_flows.home.naming import data_stem
from outsample_flows.tracking.store import LONGEST_KEY, as_value

MOST_COLUMNS = 1000  # MLflow refuses a schema of over a megabyte
TYPES = {"f": "double", "i": "long", "b": "boolean", "M": "datetime"}


def log_datasets(
    client: MlflowClient, run_id: str, spec: Spec, dataset: Dataset, directory: Path
) -> None:
    """The spec's paths are relative to `directory`. MLflow ignores a dataset that the run has."""
    tested = dataset.given_test
    files = {"training": (spec.data, dataset.size - tested), "testing": (spec.test, tested)}
    inputs = []
    for context, (location, rows) in files.items():
        if location:  # as a spec holds it, with a reference in place of each secret
            name = data_stem(spec.model_copy(update={"data": location})) or "table"
            logged = entities.Dataset(
                as_value(name)[:LONGEST_KEY] + " (test)" * (context == "testing"),
                dataset.fingerprint[:16],
                *_source(anchored(location, directory)),
                schema=json.dumps({"mlflow_colspec": _columns(dataset)}),
                profile=json.dumps({"num_rows": rows}),
            )
            tag = entities.InputTag("mlflow.data.context", context)
            inputs.append(entities.DatasetInput(logged, [tag]))
    try:
        client.log_inputs(run_id, inputs)
    except MlflowException:  # two runs on the same data may both find it absent, and insert it
        client.log_inputs(run_id, inputs)


def _source(location: str) -> tuple[str, str]:
    """Its type, and its JSON."""
    scheme, remote, _ = location.partition("://")
    if remote and scheme in ("http", "https"):
        return "http", json.dumps({"url": location})
    return scheme[:36] if remote else "local", json.dumps({"uri": location})


def _columns(dataset: Dataset) -> list[dict[str, str]]:
    """The inputs as they were read, and the target."""
    problem, rows = dataset.problem, dataset.rows
    kinds = dict(rows.inputs.dtypes.items())
    types = {
        column.name: TYPES.get(kinds[column.name].kind, "string")
        for column in problem.schema.given[:MOST_COLUMNS]
    }
    if problem.target:
        types[problem.target] = "string" if rows.truth.labels else "double"
    return [{"name": name[:100], "type": kind} for name, kind in types.items()]
