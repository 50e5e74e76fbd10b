"""A pointer network: at each step it attends to its input, and picks one of the points."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from outsample.api import Array, Arrays, Sample, Truth, padded
from outsample_plugins.paths import geometry
from outsample_plugins.torch.neural import Neural

POINTS_AT_ONCE = 50_000


class PointerNetwork(Neural):
    """It learns to begin at the leftmost vertex, and to end by pointing at that one again."""

    name = "pointer_network"
    bias = "The next vertex shows in where each point lies, as seen from the last one."
    outcomes = ("hull",)
    takes = "arrays"
    column_kind = "array"
    own_loss = "log_loss"
    epochs = 40
    half_precision = False  # two candidates may differ by a thousandth of a degree

    width: PositiveInt = 32

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"width": 8})

    def build(self, design: Arrays) -> Any:
        from outsample_plugins.paths.pointer_layers import Pointer

        return Pointer(self.width)

    def lengths(self, matrix: Array) -> Array:
        return np.array([len(item.values) for item in matrix[:, 0]])

    def scores_and_truth(
        self, network: Any, design: Arrays, rows: Sample, noise: np.random.Generator | None
    ) -> tuple[Array, Truth]:
        points, paths = _in_a_square(rows.features.matrix, noise), []
        for hull, spots in zip(rows.truth.values.astype(np.int64), points, strict=True):
            hull = hull[hull >= 0]
            hull = np.roll(hull, -np.lexsort(spots[hull].T[::-1])[0])
            paths.append(np.append(hull, hull[0]))
        steps = padded(paths).astype(np.int64)
        real = steps >= 0
        weights = np.broadcast_to(rows.truth.weights[:, None], real.shape)[real]
        truth = Truth(values=steps[real][:, None] == np.arange(points.shape[1]), weights=weights)
        return network(points, steps), truth

    def answer(self, network: Any, design: Arrays, matrix: Array) -> Array:
        rows = max(1, POINTS_AT_ONCE // self.lengths(matrix).max())
        blocks = (_in_a_square(matrix[at : at + rows], None) for at in range(0, len(matrix), rows))
        paths = [path[path >= 0] for block in blocks for path in network.decode(block)]
        return padded(list(map(geometry.from_lowest, paths)), len(design["offset"]))


def _in_a_square(matrix: Array, noise: np.random.Generator | None) -> Array:
    """(rows, points, 2) from -1 to 1, padded with NaN. No stretching or turning changes a hull."""
    points = padded([item.values for item in matrix[:, 0]], fill=np.nan)
    if noise is not None:
        # Half are turned by right angles only, which keeps the shape of the data's own outline.
        turns = noise.uniform(0, 4, len(points))
        turns = np.where(noise.random(len(points)) < 0.5, np.floor(turns), turns)
        spots = points @ [1, 1j] * (1j**turns)[:, None]
        points = np.stack([spots.real, spots.imag], axis=-1)
    low, high = np.nanmin(points, axis=1, keepdims=True), np.nanmax(points, axis=1, keepdims=True)
    return 2 * (points - low) / np.where(high > low, high - low, 1) - 1
