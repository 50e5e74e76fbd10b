"""Price bars: the inputs that they give, and the labelers that make answers of them."""

from outsample.api import BarReader, Labeler, hookimpl
from outsample_plugins.finance.barriers import TripleBarrier
from outsample_plugins.finance.horizons import Direction, Return
from outsample_plugins.finance.prices import Prices


@hookimpl
def outsample_labelers() -> list[Labeler]:
    return [Direction(), Return(), TripleBarrier()]


@hookimpl
def outsample_bar_readers() -> list[BarReader]:
    return [Prices()]
