"""Runs jobs in the calling process, where a debugger reaches them and nothing guards them."""

import warnings
from concurrent.futures import Future

from threadpoolctl import ThreadpoolController

from outsample.execution.executor import Executor, Job, JobError, T


class InlineExecutor(Executor):
    slots = 1

    def __init__(self) -> None:
        super().__init__()
        self._threads = ThreadpoolController()

    def submit(self, job: Job[T], timeout: float) -> Future[T]:
        future: Future[T] = Future()
        try:
            with self._threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
                future.set_result(job(self.shared))
        except Exception as error:
            future.set_exception(JobError.of(error))
        return future
