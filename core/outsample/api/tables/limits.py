"""How large a table may be. Past a limit it is refused, before it can exhaust the machine."""

import sys
from functools import cache

from outsample.api.resources import usable_memory
from outsample.errors import InputError

MOST_COLUMNS = 100_000
LONGEST_CELL = 1_000_000  # bytes
COPIES = 4  # of a table that a run holds at once: as read, parsed, split and encoded
SMALL = 2**24  # bytes that need no look at the machine


def check_columns(count: int, what: str) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"There are {count:,} columns in {what}, and the limit is {MOST_COLUMNS:,}. "
            "Select or combine columns first."
        )


def check_size(size: float, what: str) -> None:
    """Raise InputError if a run cannot hold `what`, which takes `size` bytes or more."""
    if size > SMALL and size * COPIES > (memory := _memory()):
        raise InputError(
            f"Too large: {what} takes at least {size / 1e6:,.0f} MB in memory, and the limit is "
            f"{memory / COPIES / 1e6:,.0f} MB, a quarter of the memory here. Use fewer rows or "
            "columns, or more memory."
        )


@cache
def _machine() -> int:
    return usable_memory()


def _memory() -> int:
    caps = [_machine()]
    if sys.platform != "win32":
        import resource

        caps += [resource.getrlimit(cap)[0] for cap in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(cap for cap in caps if cap > 0)
