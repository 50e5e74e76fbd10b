"""Begins a parent run, with MLflow's own record of who started it and from what."""

import getpass
import subprocess
import time
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.entities import Run

from outsample_flows.home import home
from outsample_flows.tracking.locations import keep_files_here
from outsample_flows.tracking.pages import save_runs_view
from outsample_flows.tracking.store import as_value, experiment_named
from outsample_flows.tracking.tags import HOME, JOURNAL, NO_JOURNAL


def run_title(name: str) -> str:
    return f"{name} {time.strftime('%Y-%m-%d %H:%M:%S')}"


def create_parent(
    client: MlflowClient, name: str, source: str, title: str = "", journal: str = NO_JOURNAL
) -> Run:
    """A run that is listed, moved and pruned as the name's. `source` is a command or a script."""
    experiment = experiment_named(client, name)
    save_runs_view(client, experiment)
    tags = {JOURNAL: journal, HOME: str(home())} | _source_tags(source)
    tags = {key: as_value(value) for key, value in tags.items()}
    run = client.create_run(experiment.experiment_id, None, tags, title or run_title(name))
    keep_files_here(client, run)
    return run


def _source_tags(source: str) -> dict[str, str]:
    """As `mlflow.start_run` sets them, but for the remote's URL, which may hold a token."""
    tags = {"mlflow.source.name": source, "mlflow.source.type": "LOCAL"}
    with suppress(KeyError, OSError, ImportError):  # a container's user may have no name
        tags["mlflow.user"] = getpass.getuser()
    with suppress(OSError, subprocess.SubprocessError):
        head = ["git", "rev-parse", "--verify", "HEAD"]
        found = subprocess.run(head, capture_output=True, check=True, timeout=2)
        tags["mlflow.source.git.commit"] = found.stdout.decode().strip()
    return tags
