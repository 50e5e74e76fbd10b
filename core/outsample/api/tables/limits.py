"""How large a table may be. Past a limit it is sampled or refused, before memory runs out."""

import math
import sys
from functools import cache

from outsample.api.resources import usable_memory
from outsample.errors import InputError

MOST_COLUMNS = 100_000
LONGEST_CELL = 1_000_000  # bytes
COPIES = 4  # of a table that a run holds at once: as read, parsed, split and encoded
SMALL = 2**24  # bytes that need no look at the machine
FEWEST_ROWS = 100  # of a sample
SAMPLE_SHARE = 0.5  # of the limit, since drawing a sample holds it more than twice over
BYTES_FOR_A_ROW = 64  # besides its cells: its weight, hashes and positions


class TableTooLargeError(InputError):
    """A run cannot hold the table, though it may hold a sample of it."""


def check_columns(count: int, what: str) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"There are {count:,} columns in {what}, and the limit is {MOST_COLUMNS:,}. "
            "Select or combine columns first."
        )


def check_size(size: float, what: str, fix: str = "Use fewer rows or columns") -> None:
    """Raise InputError if a run cannot hold `what`, which takes `size` bytes or more."""
    if size > SMALL and size * COPIES > (memory := _memory()):
        raise TableTooLargeError(
            f"Too large: {what} takes at least {size / 1e6:,.0f} MB in memory, and the limit is "
            f"{memory / COPIES / 1e6:,.0f} MB, a quarter of the memory here. {fix}, or more "
            "memory."
        )


def check_sample(size: float, most: int, what: str) -> None:
    check_size(size, f"a sample of up to {most:,} rows of {what}", "Use a smaller --max-rows")


def rows_that_fit(row_bytes: float) -> int:
    """For a sample. It is rounded down to one digit, so that a little more text seldom moves it."""
    rows = max(FEWEST_ROWS, SAMPLE_SHARE * _memory() / COPIES / (row_bytes + BYTES_FOR_A_ROW))
    step = 10 ** math.floor(math.log10(rows))
    return int(rows // step * step)


@cache
def _machine() -> int:
    return usable_memory()


def _memory() -> int:
    caps = [_machine()]
    if sys.platform != "win32":
        import resource

        caps += [resource.getrlimit(cap)[0] for cap in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(cap for cap in caps if cap > 0)
