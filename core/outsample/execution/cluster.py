"""Runs jobs on a Dask cluster.

Each job is pinned to a worker that has a free thread. Dask would otherwise move data between
workers and drop copies of it, and might pick a worker whose plugins were never checked.
"""

import logging
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from outsample.errors import InputError
from outsample.execution import host
from outsample.execution.executor import Executor, Job, JobError, T

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 60
WATCH_INTERVAL = 0.5
ATTEMPTS = 3
MOST_JOBS = 4096


@dataclass(eq=False)
class Node:
    address: str
    threads: int
    host: Any
    data: dict[str, Any] = field(default_factory=dict)
    sending: threading.Lock = field(default_factory=threading.Lock)
    lost: bool = False


class ClusterExecutor(Executor):
    """Raises InputError if the cluster is not there, or a worker's plugins differ from ours."""

    def __init__(self, address: str, megabytes: float | None) -> None:
        super().__init__()
        self._client, self._megabytes = _connect(address), megabytes
        self._parts = host.installed()
        self._nodes: dict[str, Node] = {}
        self._refused: set[str] = set()
        self._free: deque[Node] = deque()  # once for each idle thread
        self._freed = threading.Condition()
        self._abandoned, self._closed = threading.Event(), threading.Event()
        self._threads = ThreadPoolExecutor(MOST_JOBS, thread_name_prefix="outsample")
        self._pending: set[Future[Any]] = set()
        self._last_seen = time.monotonic()
        try:
            with suppress(TimeoutError):
                self._client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
            if faults := self._survey():
                raise InputError("\n".join([*faults[:8], "Install the same packages everywhere."]))
            if not self._nodes:
                raise InputError(f"The Dask cluster at {address} has no workers.")
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    def _survey(self) -> list[str]:
        """Drop the workers that left, and take on those that came. Returns why any was refused."""
        present = self._client.nthreads()
        for node in list(self._nodes.values()):
            if node.address not in present:
                self._drop(node)
        new = [a for a in present if a not in self._nodes and a not in self._refused]
        faults = dict(zip(new, self._threads.map(self._fault, new), strict=True))
        for address, fault in faults.items():
            if fault:
                self._refused.add(address)
                continue
            made = self._pinned(address, host.Host, present[address], self._megabytes)
            self._nodes[address] = node = Node(address, present[address], made)
            self._release(node, node.threads)
        self.slots = max(1, sum(node.threads for node in list(self._nodes.values())))
        if self._nodes:
            self._last_seen = time.monotonic()
        return [f"The Dask worker {address} {why}." for address, why in faults.items() if why]

    def _fault(self, address: str) -> str | None:
        try:
            theirs = self._client.run(host.installed, workers=[address])[address]
        except Exception as error:
            return f"cannot run Outsample: {JobError.of(error)}"
        faults: dict[str, str] = {}
        for part, package in self._parts.items():
            if part not in theirs:
                faults.setdefault(package, f"lacks the {part} of {package}")
            elif theirs[part] != package:
                faults.setdefault(package, f"has {theirs[part]} in place of {package}")
        return ", and ".join(faults.values()) or None

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_INTERVAL):
            try:
                for fault in self._survey():
                    logging.getLogger("outsample").warning("%s It is not used.", fault)
            except Exception:  # the scheduler is away, and its workers with it
                for node in list(self._nodes.values()):
                    self._drop(node)

    def _drop(self, node: Node) -> None:
        with self._freed:
            if not node.lost:
                node.lost = True
                del self._nodes[node.address]
                self._free = deque(each for each in self._free if each is not node)

    def _release(self, node: Node, threads: int = 1) -> None:
        with self._freed:
            if not node.lost:
                self._free.extend([node] * threads)
                self._freed.notify(threads)

    def _take(self, abandoned: threading.Event) -> Node:
        with self._freed:
            while not abandoned.is_set():
                if self._free:
                    return self._free.popleft()
                if not self._nodes and time.monotonic() - self._last_seen > SECONDS_WITHOUT_WORKERS:
                    raise JobError("the cluster has no worker left")
                self._freed.wait(WATCH_INTERVAL)
        raise JobError("stopped")

    def _pinned(self, address: str, function: Any, *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def submit(self, job: Job[T], timeout: float) -> Future[T]:
        future = self._threads.submit(self._run, job, timeout, self._abandoned)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def _run(self, job: Job[T], timeout: float, abandoned: threading.Event) -> T:
        for _ in range(ATTEMPTS):
            node = self._take(abandoned)
            try:
                reply = self._run_on(node, job, timeout, abandoned)
            except Exception as error:
                self._drop(node)  # if it is alive after all, the next survey takes it on again
                last = JobError.of(error)
                continue
            self._release(node)
            if isinstance(reply, JobError):
                raise reply
            return reply  # type: ignore[no-any-return]
        raise JobError(f"lost its worker {ATTEMPTS} times: {last}")

    def _run_on(self, node: Node, job: Job[T], timeout: float, abandoned: threading.Event) -> Any:
        with node.sending:
            for key in set(job.needs) - node.data.keys():
                (node.data[key],) = self._client.scatter(
                    [self.shared[key]], [node.address], hash=False, timeout=WATCH_INTERVAL
                )
        shared = {key: node.data[key] for key in job.needs}
        packed = cloudpickle.dumps(job)
        remote = self._pinned(node.address, host.run_job, node.host, packed, shared, timeout)
        while not abandoned.is_set():
            if node.lost:
                raise ConnectionError(f"{node.address} left the cluster")
            with suppress(TimeoutError):
                return remote.result(WATCH_INTERVAL)
        return JobError("stopped")

    def abandon(self) -> None:
        abandoned, self._abandoned = self._abandoned, threading.Event()
        abandoned.set()

        def end_jobs(node: Node) -> None:
            with suppress(Exception):
                self._client.run(host.abandon, node.host.key, workers=[node.address])

        # Repeated, because a job may be on its way to a worker that is not yet busy.
        while pending := [future for future in self._pending.copy() if not future.done()]:
            list(self._threads.map(end_jobs, list(self._nodes.values())))
            wait(pending, 0.1)

    def close(self) -> None:
        self._closed.set()
        self.abandon()
        self._threads.shutdown()
        self._client.close()
        super().close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--cluster needs Dask. Install it: pip install "dask[distributed]"'
        ) from None
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
