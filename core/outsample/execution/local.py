"""Runs jobs in worker processes on this machine.

The workers are plain subprocesses, because a pool cannot end one hung job, and `multiprocessing`
would import the user's script again.
"""

import contextlib
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import LifoQueue
from typing import Any

import cloudpickle
import psutil

from outsample.api.resources import usable_cores, usable_memory
from outsample.execution.executor import Executor, Job, JobError, T

SECONDS_TO_START = 120.0
ROOMY = 400 * 2**20  # bytes; a worker that holds more drops its other data before it takes new
WATCH_INTERVAL = 0.05
MEMORY_SHARE = 0.8  # of the machine's, for all workers together
THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL")


class Worker:
    """One process, started again when a job has ended it."""

    def __init__(self, libraries: Sequence[str]) -> None:
        self._start(libraries)

    def _start(self, libraries: Sequence[str] = ()) -> None:
        environment = {
            **os.environ,
            **{f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS},
            "VECLIB_MAXIMUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        }
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", "outsample.execution.worker", *libraries],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            # Ctrl-C is for the driver alone.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._has: set[str] = set()
        self._ended_because: str | None = None
        self._limit: tuple[float, float] | None = None
        self.threads = 1

    def run(self, job: Job[T], shared: Mapping[str, Any], timeout: float) -> T:
        if self._ended_because or self._process.poll() is not None:
            self.close()
            self._start()
        process = self._process
        new = {key: shared[key] for key in job.needs if key not in self._has}
        try:
            self._limit = time.monotonic(), SECONDS_TO_START
            self.threads = getattr(job, "threads", 1)
            if new and process.memory_info().rss > ROOMY:
                self._has.intersection_update(job.needs)
            pickle.dump((self._has, new, cloudpickle.dumps(job)), process.stdin, protocol=5)
            process.stdin.flush()
            self._has.update(new)
            reply = pickle.load(process.stdout)
            if not isinstance(reply, JobError):
                self._limit = time.monotonic(), timeout
                reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            crash = f"crashed its process (exit code {process.wait()})"
            raise JobError(self._ended_because or crash) from None
        except Exception as error:
            raise JobError.of(error) from None
        finally:
            self._limit, self.threads = None, 1
        if isinstance(reply, JobError):
            raise reply
        return reply  # type: ignore[no-any-return]

    def end_if_late(self) -> None:
        if (limit := self._limit) is not None:
            began, seconds = limit
            if time.monotonic() - began > seconds:
                self.end(f"timed out after {seconds:.1f} s")

    def memory(self) -> int:
        """In bytes."""
        with contextlib.suppress(psutil.Error):
            return 0 if self._ended_because else self._process.memory_info().rss
        return 0

    @property
    def busy(self) -> bool:
        return self._limit is not None

    def end(self, reason: str) -> None:
        self._ended_because = reason
        with contextlib.suppress(psutil.Error):
            self._process.kill()

    def close(self) -> None:
        self.end("stopped")
        with contextlib.suppress(OSError), self._process:
            pass  # leaving the block closes the pipes and reaps the process


class LocalExecutor(Executor):
    def __init__(
        self,
        workers: int | None,
        megabytes: float | None,
        libraries: Sequence[str] = (),
        memory: float = math.inf,
    ) -> None:
        """The workers import `libraries` at once.

        Each may hold `megabytes`. Without that, they share most of `memory`, or of the machine's.
        """
        super().__init__()
        self.slots = self.cores = workers or usable_cores()
        self._megabytes, self._memory = megabytes, MEMORY_SHARE * min(memory, usable_memory())
        self._workers = [Worker(libraries) for _ in range(self.slots)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(self.slots, thread_name_prefix="outsample")
        self._pending: set[Future[Any]] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, job: Job[T], timeout: float) -> Future[T]:
        future = self._threads.submit(self._run, job, timeout)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def _run(self, job: Job[T], timeout: float) -> T:
        worker = self._idle.get()
        try:
            return worker.run(job, self.shared, timeout)
        finally:
            self._idle.put(worker)

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_INTERVAL):
            for worker in self._workers:
                worker.end_if_late()
            self._limit_memory()

    def _limit_memory(self) -> None:
        """A job may use what the others leave. Once it is gone, the most over its share ends."""
        held = {worker: worker.memory() for worker in self._workers}
        if self._megabytes:
            limits = {worker: self._megabytes * 2**20 for worker in held if worker.busy}
        elif sum(held.values()) > self._memory:
            limits = {worker: self._memory * min(1, worker.threads / self.slots) for worker in held}
        else:
            return
        worst = max(limits, key=lambda worker: held[worker] - limits[worker], default=None)
        if worst and held[worst] > limits[worst]:
            worst.end(f"ran out of memory: it passed {limits[worst] / 2**20:.0f} MB")

    def abandon(self) -> None:
        # Repeated, because a job may be on its way to a worker that is not yet busy.
        while any([not (future.cancel() or future.done()) for future in self._pending.copy()]):  # noqa: C419
            for worker in self._workers:
                if worker.busy:
                    worker.end("stopped")
            time.sleep(0.005)

    def close(self) -> None:
        self.abandon()
        self._closed.set()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()
        super().close()
