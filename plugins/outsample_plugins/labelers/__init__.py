"""Labelers: from price bars to the answers that a model is to learn."""

from outsample.api import Labeler, hookimpl
from outsample_plugins.labelers.barriers import TripleBarrier
from outsample_plugins.labelers.horizons import Direction, Return


@hookimpl
def outsample_labelers() -> list[Labeler]:
    return [Direction(), Return(), TripleBarrier()]
