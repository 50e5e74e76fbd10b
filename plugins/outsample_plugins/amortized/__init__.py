"""Amortized optimization: the task, the solver, two families of problems and the network."""

from outsample.api import HypothesisClass, Loss, Task, hookimpl
from outsample_plugins.amortized.losses import DoubleWell, QuadraticProgram, SolutionError
from outsample_plugins.amortized.network import SolutionNetwork
from outsample_plugins.amortized.task import Optimization


@hookimpl
def outsample_tasks() -> list[Task]:
    return [Optimization()]


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [SolutionNetwork()]


@hookimpl
def outsample_losses() -> list[Loss]:
    return [SolutionError(), QuadraticProgram(), DoubleWell()]
