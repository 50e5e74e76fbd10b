"""A run's part of one Dask worker. Jobs run in processes of their own there, as they do locally."""

import math
import pickle
import weakref
from collections.abc import Mapping
from typing import Any

from outsample.api import Encoder, Family, HypothesisClass, Part
from outsample.execution.executor import JobError
from outsample.execution.local import LocalExecutor
from outsample.registry import Registry


def installed() -> dict[str, str]:
    """For each part that can run here, its package and version.

    A part that few runs use is listed even without its library, so that a driver which happens to
    have PyTorch can train on tables with workers that do not.
    """
    return {
        f'{entry.part.kind} "{entry.part.name}"': f"{entry.package} {entry.version}"
        for entry in Registry()
        if entry.part.kind != "source" and (_rare(entry.part) or not entry.part.install_command)
    }


def _rare(part: Part) -> bool:
    costly = isinstance(part, HypothesisClass) and part.costly
    return costly or isinstance(part, Encoder | Family)


class Host:
    """Dask holds it as a task's result, so its processes end once the driver has gone."""

    def __init__(self, threads: int, megabytes: float | None) -> None:
        from distributed import get_worker

        memory = get_worker().memory_manager.memory_limit or math.inf
        self.executor = LocalExecutor(threads, megabytes, memory=memory)
        weakref.finalize(self, self.executor.close)


def run_job(host: Host, packed: bytes, shared: Mapping[str, Any], timeout: float) -> Any:
    """A job's error is returned, so that any error raised is the cluster's."""
    host.executor.shared.update(shared)
    try:
        return host.executor.submit(pickle.loads(packed), timeout).result()
    except Exception as error:
        return JobError.of(error)


def abandon(key: str, dask_worker: Any) -> None:
    if key in dask_worker.data:
        dask_worker.data[key].executor.abandon()
