"""The cores and memory that this process may really use, as opposed to the host's."""

from functools import cache
from pathlib import Path
from typing import Any

import psutil

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def thread_pools() -> Any:
    """The BLAS libraries' own threads. Finding them takes milliseconds, so it is done once."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def usable_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def usable_memory() -> int:
    """In bytes."""
    written = [path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in written if text.isdigit())])
