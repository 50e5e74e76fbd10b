"""A table's batches, less the rows that hold no data, and with each row's place in the file."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.data.parsing.cells import numbered
from outsample.data.totals import RunningTotal, repeated_headers, total_rows
from outsample.errors import InputError

HEADERS, TOTALS = "the header again", "totals"


class DataRows:
    """A sample cannot show that a row is the sum of others, so totals are looked for here."""

    def __init__(self, where: str, target: str | None, keep_rows: bool) -> None:
        self._where, self._target, self._keep_rows = where, target, keep_rows
        self.rows = 0
        """Of data, so far."""
        self.left_out: dict[str, list[int]] = {HEADERS: [], TOTALS: []}
        """Positions in the file, by what they hold."""

    def of(self, frames: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, Array]]:
        frames = (frame for frame in frames if len(frame))
        opening = list(islice(frames, 2))
        alone, start, running = len(opening) == 1, 0, RunningTotal()
        for frame in chain(opening, frames):
            positions, first = np.arange(start, start + len(frame)), not start
            start += len(frame)
            if not self._keep_rows:
                frame, positions = self._less(frame, positions, repeated_headers(frame), HEADERS)
                totals = total_rows(frame, self._target) if first else np.zeros(0, int)
                if len(totals) and not alone:  # later batches have more, with their blocks cut
                    raise self._refusal(positions[totals])
                if self._target in frame and not alone:
                    totals = running.rows(frame[self._target])
                frame, positions = self._less(frame, positions, totals, TOTALS)
            if len(frame):
                self.rows += len(frame)
                yield frame, positions
        if running.first_is_total:
            raise self._refusal([0])

    def _less(
        self, frame: pd.DataFrame, positions: Array, rows: Array, held: str
    ) -> tuple[pd.DataFrame, Array]:
        if not len(rows):
            return frame, positions
        self.left_out[held] += positions[rows].tolist()
        return frame.drop(index=rows).reset_index(drop=True), np.delete(positions, rows)

    def _refusal(self, positions: Array) -> InputError:
        return InputError(
            f"There are totals in {numbered(positions)} of {self._where}, and in a table that is "
            "sampled they cannot all be found. Take them out, or give --keep-rows if they are data."
        )
