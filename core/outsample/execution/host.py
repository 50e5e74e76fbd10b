"""A run's part of one Dask worker. Jobs run in processes of their own there, as they do locally."""

import math
import pickle
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from outsample.execution.executor import Job, JobError
from outsample.execution.local import LocalExecutor
from outsample.registry import Registry


@dataclass(frozen=True)
class Installation:
    parts: dict[str, str]
    """For each part, its package and version."""
    absent: frozenset[str]
    """The packages that some part requires and that cannot be imported."""

    @staticmethod
    def here() -> "Installation":
        entries = [entry for entry in Registry() if entry.part.kind != "source"]
        required = packages_of([name for entry in entries for name in entry.part.requires])
        return Installation(
            {f'{e.part.kind} "{e.part.name}"': f"{e.package} {e.version}" for e in entries},
            frozenset(name for name in required if find_spec(name) is None),
        )

    def difference_from(self, wanted: "Installation") -> str | None:
        """The first of `wanted`'s parts that differs in each package, in words."""
        faults: dict[str, str] = {}
        for part, package in wanted.parts.items():
            if part not in self.parts:
                faults.setdefault(package, f"lacks the {part} of {package}")
            elif self.parts[part] != package:
                faults.setdefault(package, f"has {self.parts[part]} in place of {package}")
        return ", and ".join(faults.values()) or None


def packages_of(modules: Sequence[str]) -> set[str]:
    return {name.partition(".")[0] for name in modules}


@dataclass(frozen=True)
class Missing:
    """A job's reply where its worker has yet to be sent what it needs."""

    address: str
    keys: tuple[str, ...]


class Host:
    """The processes that run the jobs, started by the first.

    Dask holds it as scattered data, which it drops once the driver has gone, even by a kill. A
    worker plugin would stay registered then, and keep its processes on every worker.
    """

    def __init__(self, megabytes: float | None) -> None:
        self._megabytes, self._generation = megabytes, 0
        self._lock = threading.Lock()
        self._executor: LocalExecutor | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        if self._executor is not None:  # so Dask leaves it in memory when it spills to disk
            raise pickle.PicklingError("a Host's processes cannot be moved")
        return Host, (self._megabytes,)

    def submit(
        self, worker: Any, job: Job[Any], shared: dict[str, Any], timeout: float, generation: int
    ) -> Future[Any]:
        with self._lock:
            if generation < self._generation:
                raise JobError("stopped")
            if self._executor is None:
                memory = worker.memory_manager.memory_limit or math.inf
                threads = worker.state.nthreads
                self._executor = LocalExecutor(threads, self._megabytes, memory=memory)
                weakref.finalize(self, self._executor.close)
            self._executor.shared.update(shared)
            return self._executor.submit(job, timeout)

    def abandon(self, generation: int) -> None:
        """End the jobs of earlier generations, and refuse those that are still on their way."""
        with self._lock:
            self._generation = generation
            if self._executor is not None:
                self._executor.abandon()


def dask_key(run: str, address: str, key: str | None = None) -> str:
    """Where one worker holds a shared value, or else its Host."""
    return f"{run}-{address}-host" if key is None else f"{run}-{address}-shared-{key}"


def run_job(run: str, packed: bytes, needs: Sequence[str], timeout: float, generation: int) -> Any:
    """A job's error is returned, so that any error raised is the cluster's."""
    from distributed import get_worker

    worker = get_worker()
    host: Host = worker.data[dask_key(run, worker.address)]
    held = {key: dask_key(run, worker.address, key) for key in needs}
    if missing := tuple(key for key in needs if held[key] not in worker.data):
        return Missing(worker.address, missing)
    shared = {key: worker.data[held[key]] for key in needs}
    try:
        return host.submit(worker, pickle.loads(packed), shared, timeout, generation).result()
    except Exception as error:
        return JobError.of(error)


def abandon(run: str, generation: int, dask_worker: Any) -> None:
    if (host := dask_worker.data.get(dask_key(run, dask_worker.address))) is not None:
        host.abandon(generation)
