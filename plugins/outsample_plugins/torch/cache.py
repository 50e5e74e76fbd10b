"""Keeps what is dear to compute, up to a size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xxhash

from outsample.api import Array, Item

MOST_BYTES = 256 * 2**20


class BoundedCache:
    """Once full it takes no more, which suits data that is gone through again and again."""

    def __init__(self) -> None:
        self._kept: dict[int, Array] = {}
        self._bytes = 0

    def get(self, cells: Sequence[Any], compute: Callable[[list[Any]], Any]) -> Array:
        """An array for each cell, stacked. `compute` gives those of the cells that are new."""
        keys = [
            cell.digest if isinstance(cell, Item) else xxhash.xxh3_64_intdigest(str(cell).encode())
            for cell in cells
        ]
        new = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in self._kept}
        made = dict(zip(new, compute(list(new.values())), strict=True)) if new else {}
        if self._bytes < MOST_BYTES:
            self._kept |= made
            self._bytes += sum(array.nbytes for array in made.values())
        return np.stack([made[key] if key in made else self._kept[key] for key in keys])
