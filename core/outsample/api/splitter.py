"""The contract of a splitter: which rows each fold trains on, and which it holds out."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.part import Part
from outsample.api.truth import Truth

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class SplitRows:
    """The rows to make folds of, in the order of the file. No test row is among them."""

    inputs: "pd.DataFrame"
    """Parsed, as an encoder takes them."""
    truth: Truth
    roles: Mapping[str, "pd.Series"]
    """Those given of "id", "group", "series", "time", "label_end" and "folds"."""
    units: Array
    """A whole number for each row. The rows of a group share one, as do copies of a row."""
    strata: Array
    """A sort key for each row, such as its class. Rows that sort together should be spread."""
    positions: Array
    """Each row's position in the table as it was given."""
    seed: int
    costly_rows: int | None = None
    """Where a `costly` class is searched: the most rows that are worth holding out."""
    seconds: float | None = None
    """The run's budget, if it has one."""
    width: int = 0
    """About how many features the inputs make, as `Shape.width`."""

    def __len__(self) -> int:
        return len(self.truth)

    def latest(self, share: float) -> Array:
        """With a time: which rows make up about the latest `share`, in whole timestamps."""
        times = self.roles["time"].to_numpy()
        return times >= start_of_last(times, share)


class Splitter(Part):
    """Define `split`. Trials are pruned on the first fold, and ranked on all of them together.

    A fold is refused if a row or a group is on both of its sides, and copies of its held-out rows
    are taken out of its training rows. With a time, it is refused if it trains on later rows than
    it holds out; its training rows are purged, and the newest fold runs first.
    """

    kind = "splitter"
    hook = "outsample_splitters"

    refit: ClassVar[bool] = True
    """Whether the model is trained again on all the rows. If not, the last fold's model ships."""
    looks_ahead: ClassVar[bool] = False
    """Whether, with a time, it may train on later rows. It must then do its own purging."""

    @abstractmethod
    def split(self, rows: SplitRows) -> Iterable[tuple[Array, Array]]:
        """For each fold, the positions among `rows` to train on and those to hold out.

        Draw random numbers from `rows.seed` alone. Raises InputError for rows that it cannot split.
        """

    def suits(self, rows: SplitRows) -> bool:
        """Whether to use it for these rows when the user names none. The first that suits wins."""
        return False


def start_of_last(times: Array, share: float) -> Array:
    """The timestamp, not the first, from which the rows come nearest to making up `share`."""
    distinct, counts = np.unique(times[times == times], return_counts=True)
    from_here = counts[::-1].cumsum()[::-1] / len(times)
    from_here[0] = np.inf
    return distinct[np.argmin(np.abs(from_here - share))]
