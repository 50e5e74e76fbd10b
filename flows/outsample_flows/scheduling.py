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
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.states import Completed
from prefect.types.entrypoint import EntrypointType

from outsample.dataset import Dataset
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load import load
from outsample_flows.foreground import FOREGROUND, Foreground
from outsample_flows.journal import Journal
from outsample_flows.notices import announcing_failure, close_flow_run, link_runs
from outsample_flows.outages import without_credentials
from outsample_flows.pruning import delete, prunable
from outsample_flows.setting import changed_versions, setting_digest
from outsample_flows.tracking.recorder import Recorder
from outsample_flows.tracking.store import open_store
from outsample_flows.tracking.versions import SETTING, latest_version
from outsample_flows.training import stage, train

SERVED_BY = "OUTSAMPLE_SCHEDULE_PID"
SECONDS_BETWEEN_POLLS = 3


@flow(name="scheduled-train", persist_result=False)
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
    spec, dataset = _read(spec_file, name)
    if Journal.alive(name):
        return Completed(name="Skipped", message="Another run of this name is still going on.")
    digest = setting_digest(spec, dataset)
    with ExitStack() as stack:
        journal = _resumable(name, digest)
        if journal is None:
            with announcing_failure(name):
                latest = latest_version(open_store(), name)
            if latest and latest.tags.get(SETTING) == digest:
                why = f"The data and the spec are unchanged since version {latest.version}."
                return Completed(name="Skipped", message=why)
            journal = Journal.begin(name, spec)
        stack.enter_context(journal)
        stack.callback(FOREGROUND.reset, FOREGROUND.set(Foreground(dataset, None, journal)))
        result = train(spec)
    fate = "promoted" if result.promoted else "not promoted"
    return Completed(message=f"{result.model_uri} was {fate}. {result.promotion.reason}")


def _read(spec_file: str, name: str) -> tuple[Spec, Dataset]:
    with announcing_failure(name):
        try:
            spec = Spec.from_toml(spec_file, {"name": name})
            return spec, stage(load)(spec, Registry())
        except Exception:
            # `train` is never reached, so the failure gets an MLflow run of its own.
            with Journal.begin(name, Spec()) as journal, Recorder(journal) as recorder:
                link_runs(recorder)
                raise


def _resumable(name: str, digest: str) -> Journal | None:
    for journal in Journal.interrupted(name):
        header = journal.header
        if header.setting == digest and not changed_versions(header.versions, Registry()):
            return journal
        with journal:
            pass  # leaves it for `train` to settle
    return None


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
    # Ticks that come, or were missed, while a run holds the one slot are cancelled at once.
    one_at_a_time = ConcurrencyLimitConfig(
        limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW, grace_period_seconds=60
    )
    runner = Runner(limit=None, query_seconds=SECONDS_BETWEEN_POLLS, prefetch_seconds=0)
    identifier = runner.add_flow(
        scheduled,
        name=re.sub(r"[&<>]", "_", name),
        schedule=Cron(cron, timezone=timezone),
        parameters={"spec_file": str(spec_file), "name": name, "keep": keep},
        concurrency_limit=one_at_a_time,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    if not Journal.alive(name):
        _free_the_slot(UUID(str(identifier)))
    return runner, str(identifier)


def _free_the_slot(deployment: UUID) -> None:
    """Prefect keeps leases in memory, so a run that died with its server keeps the slot."""
    ours = DeploymentFilter.model_validate({"id": {"any_": [deployment]}})
    begun = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING"]}}})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(deployment_filter=ours, flow_run_filter=begun):
            close_flow_run(str(run.id))
        if limit := client.read_deployment(deployment).global_concurrency_limit:
            free = GlobalConcurrencyLimitUpdate(active_slots=0)
            client.update_global_concurrency_limit(limit.name, free)
