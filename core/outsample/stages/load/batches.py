"""Reads a table in batches: whole if it has few enough rows, and otherwise as a sample."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from outsample.api import Table, Task
from outsample.api.tables.dtypes import typed
from outsample.api.tables.limits import check_sample, rows_that_fit
from outsample.data.parsing.names import find_column
from outsample.data.reading import read_batches, title
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.load.sampling import Drawn, Sampling
from outsample.stages.load.sampling.reservoir import joined
from outsample.stages.load.sampling.units import SamplingUnit
from outsample.stages.load.tasks import has_classes, target_name


@dataclass(frozen=True)
class Limit:
    """How much of a table may be kept."""

    rows: int | None
    """None for as many as the memory here allows."""
    task: Task | None = None
    is_test: bool = False
    ceiling: float = np.inf
    """For a test file: the threshold of the series whose history was kept."""


def read_within(
    location: str, limit: Limit, spec: Spec, registry: Registry
) -> tuple[Table, Drawn | None, int]:
    """The table, how it was drawn if it is a sample, and the most rows that it could have had."""
    where, notes = title(location), dict[str, None]()

    def tables() -> Iterator[Table]:
        for table in read_batches(location, spec, registry, every_row=False):
            notes.update(dict.fromkeys(table.notes))
            yield table

    batches = tables()
    first = next(batches)
    frames = map(_typed, chain([first], batches))
    head, most, rows, size = deque[pd.DataFrame](), limit.rows, 0, 0
    for frame in frames:
        head.append(frame)
        if rows := rows + len(frame):
            size += _size(frame)
            most = most or rows_that_fit(size / rows * (2 if spec.test else 1))
            check_sample(size * min(1, most / rows), most, where)
            if rows > most or limit.ceiling < 1:
                break
    else:
        whole = Table(joined(list(head)), tuple(notes), first.target, first.separator)
        return whole, None, most or 0

    names = head[-1].columns.tolist()
    target = target_name(first, spec, limit.task)
    target = target and find_column(target, names, where)
    sampling = Sampling(
        spec,
        where,
        most,
        SamplingUnit.of(names, target, spec, where, limit.is_test),
        target,
        partial(has_classes, target, limit.task, first.separator, spec, registry),
        limit.ceiling,
    )
    # Each batch of the head is let go as it is read.
    rest = chain((head.popleft() for _ in range(len(head))), frames)
    drawn = sampling.draw(rest, None if is_pipe(location) else lambda: map(_typed, tables()))
    pa.default_memory_pool().release_unused()
    table = Table(drawn.frame, (*notes, *drawn.notes), first.target, first.separator)
    return table, drawn, most


def is_pipe(location: str) -> bool:
    """Whether it can be read only once."""
    with suppress(OSError, ValueError):
        return stat.S_ISFIFO(os.stat(location).st_mode)  # noqa: PTH116
    return False


def _typed(table: Table) -> pd.DataFrame:
    """Python's objects, as a database gives them, take several times the memory."""
    frame = table.frame.copy(deep=False)
    for name, dtype in table.frame.dtypes.items():
        if dtype.kind not in "fiubM" or isinstance(dtype, pd.ArrowDtype | pd.SparseDtype):
            frame[name] = typed(frame[name])
    return frame


def _size(frame: pd.DataFrame) -> int:
    """A parsed cell takes 8 bytes, however few it was stored in."""
    return int(np.maximum(frame.memory_usage(index=False, deep=True), 8 * len(frame)).sum())
