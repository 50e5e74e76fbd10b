"""Runs jobs on a Dask cluster.

Dask places each job among the workers that can run it, and runs it again if its worker is lost.

Shared values are not the jobs' dependencies, because Dask's memory manager drops all but one copy
of an idle value every two seconds, and would send it again for the next job. Each worker gets a
copy under a key of its own, when a job there first misses it.
"""

import logging
import threading
import time
import uuid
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


@dataclass
class Node:
    """A worker whose plugins are ours."""

    absent: frozenset[str]
    host: Any
    data: dict[str, Any] = field(default_factory=dict)
    sending: threading.Lock = field(default_factory=threading.Lock)


class ClusterExecutor(Executor):
    """Raises InputError if the cluster is not there, or a worker's plugins differ from ours."""

    def __init__(self, address: str, megabytes: float | None) -> None:
        super().__init__()
        self._client, self._megabytes = _connect(address), megabytes
        self._run_id, self._installation = f"outsample-{uuid.uuid4().hex}", host.Installation.here()
        self._nodes: dict[str, Node] = {}  # replaced and never changed, since threads read it
        self._refused: set[str] = set()
        self._generation = 0  # rises with each `abandon`
        self._closed = threading.Event()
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
        threads = self._client.nthreads()
        # One that was started again at its old address has lost its Host.
        self._nodes = nodes = {
            address: node
            for address, node in self._nodes.items()
            if address in threads and node.host.status == "finished"
        }
        new = list(threads.keys() - nodes.keys() - self._refused)
        replies = dict(zip(new, self._threads.map(self._admit, new), strict=True))
        faults = {address: why for address, why in replies.items() if isinstance(why, str)}
        self._refused.update(faults)
        self._nodes = nodes | {a: node for a, node in replies.items() if isinstance(node, Node)}
        self.slots = max(1, sum(threads[address] for address in self._nodes))
        if self._nodes:
            self._last_seen = time.monotonic()
        return [f"The Dask worker {address} {why}." for address, why in faults.items()]

    def _admit(self, address: str) -> Node | str | None:
        """The worker, or why it is refused; or None, to leave it for the next survey."""
        try:
            theirs: host.Installation = self._client.run(host.Installation.here, workers=[address])[
                address
            ]
        except Exception as error:
            return f"cannot run Outsample: {JobError.of(error)}"
        if fault := theirs.difference_from(self._installation):
            return fault
        with suppress(Exception):  # it has left, or has paused for want of memory
            return Node(theirs.absent, self._scatter(host.Host(self._megabytes), address))
        return None

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_INTERVAL):
            try:
                for fault in self._survey():
                    logging.getLogger("outsample").warning("%s It is not used.", fault)
            except Exception:  # the scheduler is away, and its workers with it
                self._nodes = {}

    def _scatter(self, value: Any, address: str, key: str | None = None) -> Any:
        name = host.dask_key(self._run_id, address, key)
        return self._client.scatter({name: value}, [address], timeout=SECONDS_TO_CONNECT)[name]

    def _send(self, missing: host.Missing) -> None:
        node = self._nodes[missing.address]
        with node.sending:
            for key in set(missing.keys) - node.data.keys():
                node.data[key] = self._scatter(self.shared[key], missing.address, key)

    def submit(self, job: Job[T], timeout: float) -> Future[T]:
        future = self._threads.submit(self._run, job, timeout, self._generation)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def _run(self, job: Job[T], timeout: float, generation: int) -> T:
        failures, sent = 0, set()
        while True:
            try:
                reply = self._attempt(job, timeout, generation)
                if not isinstance(reply, host.Missing):
                    break
                if reply in sent:
                    raise ConnectionError(f"{reply.address} lost the data that it was sent")
                self._send(reply)
                sent.add(reply)
            except Exception as error:
                if (failures := failures + 1) == ATTEMPTS:
                    why = JobError.of(error)
                    raise JobError(f"lost its worker {ATTEMPTS} times: {why}") from None
                time.sleep(2 * WATCH_INTERVAL)  # for a survey to see who is left
        if isinstance(reply, JobError):
            raise reply
        return reply  # type: ignore[no-any-return]

    def _attempt(self, job: Job[T], timeout: float, generation: int) -> Any:
        """The job's result, its JobError, or the data that it missed."""
        while not (nodes := self._nodes) and generation == self._generation:
            if time.monotonic() - self._last_seen > SECONDS_WITHOUT_WORKERS:
                return JobError("the cluster has no worker left")
            time.sleep(WATCH_INTERVAL)
        if generation != self._generation:
            return JobError("stopped")
        packages = host.packages_of(job.libraries)
        if not (able := [address for address, node in nodes.items() if not packages & node.absent]):
            absent = " ".join(
                sorted(p for p in packages if any(p in n.absent for n in nodes.values()))
            )
            return JobError(f"every Dask worker lacks a library. On them: pip install {absent}")
        arguments = self._run_id, cloudpickle.dumps(job), tuple(job.needs), timeout, generation
        remote = self._client.submit(host.run_job, *arguments, workers=able, pure=False)
        while generation == self._generation:
            with suppress(TimeoutError):
                return remote.result(WATCH_INTERVAL)
            if self._nodes.keys().isdisjoint(able):  # Dask would wait for them for ever
                raise ConnectionError(f"{able[0]} left the cluster")
        return JobError("stopped")

    def abandon(self) -> None:
        self._generation += 1
        if pending := self._pending.copy():
            with suppress(Exception):
                workers = list(self._nodes.keys() & self._client.nthreads().keys())
                self._client.run(
                    host.abandon, self._run_id, self._generation, workers=workers, on_error="ignore"
                )
            wait(pending)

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
