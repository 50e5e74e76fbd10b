"""What a run tells Prefect besides its state: links, its summary, and events to be notified of."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.settings import get_current_settings
from prefect.states import Crashed

from outsample_flows.outages import without_credentials
from outsample_flows.results.result import Result
from outsample_flows.results.summary import summary
from outsample_flows.tracking.description import link_to_prefect
from outsample_flows.tracking.markdown import fenced
from outsample_flows.tracking.recorder import Recorder


def link_runs(recorder: Recorder) -> None:
    """Each of the Prefect run and the MLflow run shows a link to the other."""
    recorder.journal.note(flow_run_id=flow_run.id)
    # Prefect's own `flow_run.ui_url` is "Page not found" for someone who has yet to log in.
    ui = without_credentials(get_current_settings().ui_url or "").rstrip("/")
    url = ui and f"{ui}/runs/flow-run/{flow_run.id}"
    link_to_prefect(recorder.client, recorder.run_id, str(flow_run.id), url)
    create_link_artifact(recorder.link, "MLflow run", description="This run in MLflow")


def fate(result: Result) -> str:
    promoted = "promoted" if result.promoted else "not promoted"
    return f"{result.model_uri} was {promoted}. {result.promotion.reason}"


def announce(result: Result) -> None:
    about = {"run_id": result.run_id, "model_uri": result.model_uri}
    for finding in result.findings:
        emit(f"finding.{finding.kind}", result.name, finding.model_dump(mode="json") | about)
    verdict = "model.promoted" if result.promoted else "model.not-promoted"
    event = verdict if result.delivered else "run.undelivered"
    emit(event, result.name, {"message": result.promotion.reason, **about})
    text = fenced(summary(result).strip("\n"))
    with suppress(Exception):  # the model is safe by now, and must be reported even so
        create_markdown_artifact(text, description="Summary")


@contextmanager
def announcing_failure(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        emit("run.failed", name, {"message": without_credentials(str(error))[:5000]})
        raise


def emit(event: str, name: str, payload: dict[str, Any]) -> None:
    resource = {"prefect.resource.id": f"outsample.model.{name}", "prefect.resource.name": name}
    emit_event(f"outsample.{event}", resource, payload=payload)


def close_flow_run(identifier: str | None) -> None:
    """Mark as crashed whatever a killed run left running."""
    if identifier is None:
        return
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        run, crashed = client.read_flow_run(UUID(identifier)), "Its process was killed."
        of_it = FlowRunFilter(id=FlowRunFilterId(any_=[run.id]))
        for task in client.read_task_runs(flow_run_filter=of_it):
            if not (task.state and task.state.is_final()):
                client.set_task_run_state(task.id, Crashed(message=crashed), force=True)
        if not (run.state and run.state.is_final()):
            client.set_flow_run_state(run.id, Crashed(message=crashed), force=True)
