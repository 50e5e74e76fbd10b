"""Columns of lists."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from outsample.api import ArrayItem, ColumnKind


class ArrayKind(ColumnKind):
    """Lists of numbers or of points, as such or as JSON."""

    name = "array"
    holds = "lists of numbers, or of points"
    optional = False
    on_request = True
    source_name = "points"

    def recognizes(self, cell: Any) -> bool:
        return cell.startswith("[") if isinstance(cell, str) else bool(is_list_like(cell))

    def parse(self, cell: Any) -> ArrayItem:
        cell = json.loads(cell) if isinstance(cell, str) else cell
        # Parquet gives a list of lists as an array of arrays.
        item = ArrayItem.of(cell.tolist() if getattr(cell, "dtype", None) == np.object_ else cell)
        if item.values.ndim not in (1, 2) or not np.isfinite(item.values).all():
            raise ValueError
        return item

    def invent(self, known: Sequence[ArrayItem], random: np.random.Generator) -> ArrayItem:
        shapes = sorted(item.values.shape for item in known) or [(5, 2)]
        return ArrayItem.of(random.random(shapes[len(shapes) // 2]))
