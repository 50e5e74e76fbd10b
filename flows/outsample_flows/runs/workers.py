"""Starts a run's workers early, so that they import while the services are reached."""

from contextlib import AbstractContextManager, nullcontext

from outsample.execution import Executor, executor_for
from outsample.registry import Registry
from outsample.spec import Spec
from outsample_flows.journal import Journal


def early_executor(
    journal: Journal, spec: Spec, registry: Registry
) -> AbstractContextManager[Executor | None]:
    """None where nothing is left to train; and for a cluster, whose faults the run must record."""
    return nullcontext() if spec.cluster or journal.has_outcome else executor_for(spec, registry)
