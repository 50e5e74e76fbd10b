"""Links to the pages of MLflow's UI, and the saved views that some of them open.

A page is given as its address's fragment. Within the UI, that is a link on any host and port.
"""

import json
import time
from typing import Any
from urllib.parse import quote, urlencode

from mlflow import MlflowClient
from mlflow.entities import Experiment, RunInfo
from mlflow.exceptions import MlflowException

from outsample_flows.home.ports import local_address, mlflow_elsewhere
from outsample_flows.outages import without_credentials
from outsample_flows.tracking.store import FOR_MODELS, our_experiments, tolerating
from outsample_flows.tracking.tags import JOURNAL, PARENT, STANDING, VERSION

VIEW = "mlflow.sharedViewState."
"""Begins the experiment's tags that hold views. Nothing else lets a link choose the columns."""
PARENTS = f"tags.`{JOURNAL}` LIKE '%'"


def _view(widths: dict[str, int], **search: Any) -> dict[str, Any]:
    """With these columns in this order, each so many pixels wide."""
    widths = {"attributes.`Run Name`": 270, **widths}
    columns = list(widths)
    return {"selectedColumns": columns, "columnOrder": columns, "columnWidths": widths, **search}


RUNS_VIEW = _view(
    {
        "metrics.`test_loss`": 110,
        "metrics.`gap`": 110,
        "metrics.`baseline_loss`": 130,
        f"tags.`{VERSION}`": 90,
        f"tags.`{STANDING}`": 150,
        "params.`loss`": 140,
        "attributes.`Dataset`": 280,
    },
    searchFilter=PARENTS,
)
TRIAL_COLUMNS = {
    "metrics.`gap`": 130,
    "metrics.`validation_loss`": 150,
    "metrics.`train_loss`": 130,
    "params.`hypothesis`": 150,
    "tags.`state`": 110,
}


def absolute(page: str) -> str:
    address = mlflow_elsewhere() or local_address("mlflow")
    return f"{without_credentials(address)}/{page}"


def _page(path: str, **query: str) -> str:
    """Without this workflow type, the UI shows its pages for generative AI."""
    return f"#/{path}?{urlencode({'workflowType': 'machine_learning', **query}, quote_via=quote)}"


def names_page() -> str:
    return _page("experiments")


def runs_page(experiment: str) -> str:
    """The parent runs alone, in the view of `save_runs_view`."""
    return _page(f"experiments/{experiment}/runs", viewStateShareKey="runs")


def pages_of_names(client: MlflowClient) -> dict[str, str]:
    """Each name's page of runs. The name that ran last is the first."""
    ours = {each.experiment_id: each for each in our_experiments(client)}
    latest = client.search_runs(list(ours), PARENTS, max_results=1) if ours else []
    pages = {}
    for key in dict.fromkeys([*(run.info.experiment_id for run in latest), *ours]):
        try:
            save_runs_view(client, ours[key])  # earlier releases saved none
            pages[ours[key].name] = runs_page(key)
        except MlflowException:  # one who may only read gets the same runs, in MLflow's columns
            pages[ours[key].name] = _page(f"experiments/{key}/runs", searchFilter=PARENTS)
    return pages


def run_page(run: RunInfo, artifact: str | None = None) -> str:
    below = f"/artifacts/{artifact}" if artifact else ""
    return _page(f"experiments/{run.experiment_id}/runs/{run.run_id}{below}")


def trials_page(run: RunInfo) -> str:
    """In the view of `save_trials_view`."""
    return _page(f"experiments/{run.experiment_id}/runs", viewStateShareKey=run.run_id)


def version_page(name: str, version: str | int) -> str:
    return _page(f"models/{quote(name, safe='')}/versions/{version}")


def save_runs_view(client: MlflowClient, experiment: Experiment) -> None:
    """Unless it has one, which its users may have changed."""
    listed = {"name": "Runs", "createdAt": int(1000 * time.time()), "state": json.dumps(RUNS_VIEW)}
    for key, value in {f"{VIEW}runs": json.dumps(listed), **FOR_MODELS}.items():
        if key not in experiment.tags:
            with tolerating("BAD_REQUEST"):  # another run inserted it in the same moment
                client.set_experiment_tag(experiment.experiment_id, key, value)


def save_trials_view(client: MlflowClient, run: RunInfo) -> None:
    """It has no name, which keeps it out of the menu of views."""
    view = _view(
        TRIAL_COLUMNS,
        searchFilter=f"tags.`{PARENT}` = '{run.run_id}'",
        orderByKey="metrics.`gap`",
        orderByAsc=False,
    )
    client.set_experiment_tag(run.experiment_id, VIEW + run.run_id, json.dumps(view))


def delete_trials_view(client: MlflowClient, run: RunInfo) -> None:
    with tolerating("RESOURCE_DOES_NOT_EXIST"):
        client.delete_experiment_tag(run.experiment_id, VIEW + run.run_id)
