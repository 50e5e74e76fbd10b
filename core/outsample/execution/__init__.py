"""Where jobs run: one small seam, with worker processes behind it by default."""

from outsample.execution.inline import InlineExecutor
from outsample.execution.local import LocalExecutor
from outsample.execution.seam import Executor, Job, JobError
from outsample.spec import Spec

__all__ = ["Executor", "Job", "JobError", "executor_for"]


def executor_for(spec: Spec) -> Executor:
    if spec.cluster is not None:
        from outsample.execution.cluster import ClusterExecutor

        return ClusterExecutor(spec.cluster, spec.worker_memory)
    if spec.workers == 0:
        return InlineExecutor()
    return LocalExecutor(spec.workers, spec.worker_memory)
