"""Tours and convex hulls: the tasks, their losses, networks and solvers, and TSPLIB's files."""

from outsample.api import HypothesisClass, Loss, Source, Task, hookimpl
from outsample_plugins.paths.edge_network import EdgeNetwork
from outsample_plugins.paths.hull import Hull
from outsample_plugins.paths.losses import TourGap, WrongHull
from outsample_plugins.paths.pointer_network import PointerNetwork
from outsample_plugins.paths.tour import Tour
from outsample_plugins.paths.tsplib import TSPLIB


@hookimpl
def outsample_tasks() -> list[Task]:
    return [Tour(), Hull()]


@hookimpl
def outsample_hypothesis_classes() -> list[HypothesisClass]:
    return [EdgeNetwork(), PointerNetwork()]


@hookimpl
def outsample_losses() -> list[Loss]:
    return [TourGap(), WrongHull()]


@hookimpl
def outsample_sources() -> list[Source]:
    return [TSPLIB()]
