"""Price bars: the labelers that turn them into the answers that a model is to learn."""

from outsample.api import Labeler, hookimpl
from outsample_plugins.finance.barriers import TripleBarrier
from outsample_plugins.finance.horizons import Direction, Return


@hookimpl
def outsample_labelers() -> list[Labeler]:
    return [Direction(), Return(), TripleBarrier()]
