"""Writes many finished runs to a database store in one transaction.

MLflow's client takes 14 ms of the driver's time for each, which a quick search outruns.
"""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mlflow import MlflowClient
from sqlalchemy import Table, insert

from outsample_flows.tracking.private import (
    LATEST_METRICS,
    METRICS,
    PARAMETERS,
    RUNS,
    TAGS,
    transaction,
)


@dataclass(frozen=True)
class FinishedRun:
    """Its keys and values are such as MLflow takes."""

    name: str
    status: str
    began: int
    ended: int
    """In milliseconds, as is `began`."""
    tags: Mapping[str, str]
    parameters: Mapping[str, str]
    metrics: Mapping[str, float]


def insert_runs(client: MlflowClient, experiment: str, runs: Sequence[FinishedRun]) -> None:
    location = client.get_experiment(experiment).artifact_location.rstrip("/")
    rows: dict[Table, list[dict[str, Any]]] = {
        table: [] for table in (RUNS, TAGS, PARAMETERS, METRICS, LATEST_METRICS)
    }
    for run in runs:
        own = {"run_uuid": (identifier := uuid.uuid4().hex)}
        rows[RUNS].append(
            {
                **own,
                "name": run.name,
                "experiment_id": int(experiment),
                "artifact_uri": f"{location}/{identifier}/artifacts",
                "status": run.status,
                "start_time": run.began,
                "end_time": run.ended,
                "user_id": "unknown",
            }
        )
        tags = {**run.tags, "mlflow.runName": run.name}
        for table, values in ((TAGS, tags), (PARAMETERS, run.parameters)):
            rows[table] += [{**own, "key": k, "value": v} for k, v in values.items()]
        when = {**own, "timestamp": run.ended, "step": 0, "is_nan": False}
        for table in (METRICS, LATEST_METRICS):
            rows[table] += [{**when, "key": k, "value": v} for k, v in run.metrics.items()]
    with transaction(client) as session:
        for table, new in rows.items():
            if new:
                session.execute(insert(table), new)
