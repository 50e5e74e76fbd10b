"""The names and tags by which flow runs are told apart, and found."""

import sys
from typing import Literal

from prefect import get_client
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from outsample.errors import InputError
from outsample_flows.home.naming import run_name
from outsample_flows.tracking.parents import run_title

Origin = Literal["run", "resume", "schedule", "python"]
"""The command that started a run, if any did."""


def source_of(origin: Origin) -> str:
    """As MLflow shows it."""
    return f"outsample {origin}" if origin != "python" else sys.argv[0] or "<console>"


def title_of_training() -> str:
    try:
        return run_title(run_name(flow_run.parameters["spec"]))
    except InputError:  # the flow says why
        return run_title("unnamed")


def title_of_tick() -> str:
    return run_title(f"{flow_run.parameters['name']} tick")


def tags_of(name: str, origin: Origin) -> list[str]:
    return [f"name:{name}", f"from:{origin}"]


def tag_flow_run(name: str, origin: Origin) -> None:
    """Besides those that its caller gave it."""
    context = FlowRunContext.get()
    assert context is not None
    assert context.flow_run is not None
    run = context.flow_run
    run.tags = list(dict.fromkeys([*run.tags, *tags_of(name, origin)]))
    with get_client(sync_client=True) as client:
        client.update_flow_run(run.id, tags=run.tags)
