"""The flow that a schedule runs, and its deployment."""

import os
import re
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

import psutil
from prefect import flow, get_client, get_run_logger
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy, State
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.states import Completed
from prefect.types.entrypoint import EntrypointType

from outsample.errors import InputError
from outsample.pipeline import Prepared, prepare
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.journal import Journal
from outsample_flows.orchestration.events import announcing_failure, close_flow_run, fate, link_runs
from outsample_flows.orchestration.labels import source_of, tags_of, title_of_tick
from outsample_flows.orchestration.server import server_is_private
from outsample_flows.orchestration.tasks import Tasks
from outsample_flows.outages import without_credentials
from outsample_flows.prediction.models import usual_task
from outsample_flows.runs.pruning import delete, prunable
from outsample_flows.runs.recovery import resumable
from outsample_flows.runs.setting import setting_digest
from outsample_flows.tracking.recorder import Recorder
from outsample_flows.tracking.store import open_store
from outsample_flows.tracking.versions import SETTING, latest_version
from outsample_flows.training import Training

SERVED_BY = "OUTSAMPLE_SCHEDULE_PID"
SECONDS_BETWEEN_POLLS = 3
SECONDS_UNSERVED = 30


@flow(name="scheduled-train", flow_run_name=title_of_tick, persist_result=False)
def scheduled(spec_file: str, name: str, keep: int | None = None) -> State[Any]:
    """Read the spec and its data afresh, and train unless the newest version had the same."""
    _end_with_the_schedule()
    try:
        state = _tick(spec_file, name)
        if keep is not None:
            delete(client := open_store(), prunable(client, name, keep, days=0))
    except Exception as error:
        _say(f"{name}: Failed. {without_credentials(str(error))}")
        raise
    _say(f"{name}: {state.name}. {state.message}")
    return state


def _tick(spec_file: str, name: str) -> State[Any]:
    prepared = _read(spec_file, name)
    spec, dataset = prepared.spec, prepared.dataset
    if Journal.alive(name):
        return Completed(name="Skipped", message="Another run of this name is still going on.")
    digest = setting_digest(spec, dataset)
    with ExitStack() as stack:
        journal = resumable(name, spec, dataset)
        if journal is None:
            with announcing_failure(name):
                latest = latest_version(open_store(), name)
            if latest and latest.tags.get(SETTING) == digest:
                why = f"The data and the spec are unchanged since version {latest.version}."
                return Completed(name="Skipped", message=why)
            journal = Journal.begin(name, spec)
        stack.enter_context(journal)
        result = Training(journal, prepared, origin="schedule").in_a_flow(spec)
    return Completed(message=fate(result))


def _read(spec_file: str, name: str) -> Prepared:
    with announcing_failure(name):
        try:
            spec = Spec.from_toml(spec_file, {"name": name})
            return prepare(spec, Registry(), usual_task=usual_task(spec), stage=Tasks(set()))
        except Exception:
            # `train` is never reached, so the failure gets an MLflow run of its own.
            source = source_of("schedule")
            with Journal.begin(name, Spec()) as journal, Recorder(journal, source) as recorder:
                link_runs(recorder)
                raise


def _say(line: str) -> None:
    get_run_logger().info("%s", line)
    print(time.strftime("%Y-%m-%d %H:%M:%S"), line, file=sys.stderr, flush=True)


def _end_with_the_schedule() -> None:
    """A run must not outlive a killed `outsample schedule`. Its journal lets the next resume it."""

    def watch(served_by: int) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(served_by)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    if pid := os.environ.get(SERVED_BY):
        threading.Thread(target=watch, args=(int(pid),), daemon=True).start()


def deploy(
    spec_file: Path, name: str, cron: str, timezone: str, keep: int | None
) -> tuple[Runner, str]:
    """Create or replace the name's deployment. Returns its runner, not yet started, and its id."""
    os.environ[SERVED_BY] = str(os.getpid())
    title = re.sub(r"[&<>]", "_", name)
    parameters = {"spec_file": str(spec_file), "name": name, "keep": keep}
    _refuse_if_served(f"{scheduled.name}/{title}", spec_file)
    # Ticks that come, or were missed, while a run holds the one slot are cancelled at once.
    one_at_a_time = ConcurrencyLimitConfig(
        limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW, grace_period_seconds=60
    )
    runner = Runner(limit=None, query_seconds=SECONDS_BETWEEN_POLLS, prefetch_seconds=0)
    identifier = runner.add_flow(
        scheduled,
        name=title,
        tags=tags_of(name, "schedule"),
        schedule=Cron(cron, timezone=timezone),
        parameters=parameters,
        concurrency_limit=one_at_a_time,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    _update_missed_ticks(UUID(str(identifier)), parameters)
    if not Journal.alive(name):
        _free_the_slot(UUID(str(identifier)))
    return runner, str(identifier)


def _refuse_if_served(deployment_name: str, spec_file: Path) -> None:
    """Two projects that served one deployment would each be given the other's spec."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        old = client.read_deployment_by_name(deployment_name)
        # A schedule that is stopped pauses its deployment, and one that is killed ends its polls.
        polled = old.last_polled and time.time() - old.last_polled.timestamp() < SECONDS_UNSERVED
        served = polled and any(each.active for each in old.schedules) and not server_is_private()
        if served and (other := (old.parameters or {}).get("spec_file")) != str(spec_file):
            raise InputError(
                f'This Prefect server already runs "{old.name}" from {other}. Stop that schedule, '
                f"or give {spec_file} another name."
            )


def _update_missed_ticks(deployment: UUID, parameters: dict[str, Any]) -> None:
    """They keep the parameters that they were made with, in a copied home the original's spec."""
    with get_client(sync_client=True) as client:
        for run in _runs_of(deployment, "SCHEDULED"):
            client.update_flow_run(run, parameters=parameters)


def _runs_of(deployment: UUID, *states: str) -> list[UUID]:
    ours = DeploymentFilter.model_validate({"id": {"any_": [deployment]}})
    wanted = FlowRunFilter.model_validate({"state": {"type": {"any_": list(states)}}})
    runs: list[UUID] = []
    with get_client(sync_client=True) as client:
        while page := client.read_flow_runs(
            deployment_filter=ours, flow_run_filter=wanted, offset=len(runs)
        ):
            runs += [run.id for run in page]
    return runs


def _free_the_slot(deployment: UUID) -> None:
    """Prefect keeps leases in memory, so a run that died with its server keeps the slot."""
    for run in _runs_of(deployment, "PENDING", "RUNNING"):
        close_flow_run(str(run))
    with get_client(sync_client=True) as client:
        if limit := client.read_deployment(deployment).global_concurrency_limit:
            free = GlobalConcurrencyLimitUpdate(active_slots=0)
            client.update_global_concurrency_limit(limit.name, free)
