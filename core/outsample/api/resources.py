"""The cores and memory that this process may really use, as opposed to the host's."""

import math
import os
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
MEMORY_LIMITS = ("memory.max", "memory.high", "memory.limit_in_bytes")


class _OneThread:
    """Holds the BLAS libraries to one thread each. The limit is the process's, so of blocks that
    overlap, only the last to end restores it."""

    def __init__(self) -> None:
        self._lock, self._blocks = threading.Lock(), 0

    @cached_property
    def _pools(self) -> Any:  # finding them takes milliseconds
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._limit = self._pools.limit(limits=1)
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._limit.restore_original_limits()


one_blas_thread = _OneThread()


def usable_cores() -> int:
    from joblib import cpu_count  # it heeds the affinity, but only the outermost cgroup

    quotas = [
        _numbers(group / "cpu.max")
        or _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        for group in _cgroups("cpu")
    ]
    return min([int(cpu_count()), *(math.ceil(q[0] / q[1]) for q in quotas if len(q) == 2)])


def usable_memory() -> int:
    """In bytes."""
    import psutil

    files = [group / name for group in _cgroups("memory") for name in MEMORY_LIMITS]
    return min([psutil.virtual_memory().total, *(n for file in files for n in _numbers(file))])


def _cgroups(controller: str) -> list[Path]:
    """The folders of this process's cgroup and those above it. Each one's limit holds."""
    folders = []
    for line in _text(MEMBERSHIP).splitlines() or ["0::/", f"1:{controller}:/"]:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = CGROUPS / controller if controllers else CGROUPS  # version 1, or else 2
            group = PurePosixPath(name.lstrip("/"))
            folders += [root / each for each in (group, *group.parents)]
    return folders


def _numbers(file: Path) -> list[int]:
    """Where there is no limit, the file has "max" or -1."""
    return [int(word) for word in _text(file).split() if word.isdigit()]


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
