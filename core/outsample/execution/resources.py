"""The cores and memory that this process may really use, as opposed to the host's."""

from pathlib import Path

import psutil

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def usable_memory() -> int:
    """In bytes."""
    written = [path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in written if text.isdigit())])
