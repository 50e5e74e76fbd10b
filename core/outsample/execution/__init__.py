"""Where jobs run: one small seam, with worker processes behind it by default."""

from typing import TYPE_CHECKING

from outsample.api import HypothesisClass
from outsample.execution.executor import Executor, Job, JobError
from outsample.execution.inline import InlineExecutor
from outsample.execution.local import LocalExecutor

if TYPE_CHECKING:  # the workers import this package, and need neither
    from outsample.registry import Registry
    from outsample.spec import Spec

__all__ = ["Executor", "Job", "JobError", "executor_for"]


def executor_for(spec: "Spec", registry: "Registry | None" = None) -> Executor:
    """Given the `registry`, local workers import their first job's libraries at once."""
    if spec.cluster is not None:
        from outsample.execution.cluster import ClusterExecutor

        return ClusterExecutor(spec.cluster, spec.worker_memory)
    if spec.workers == 0:
        return InlineExecutor()
    # A default search of a table begins with the first class.
    first = [] if registry is None or spec.hypothesis else registry.all(HypothesisClass)[:1]
    libraries = [name for each in first for name in (type(each).__module__, *each.imports)]
    return LocalExecutor(spec.workers, spec.worker_memory, ["outsample.training.jobs", *libraries])
