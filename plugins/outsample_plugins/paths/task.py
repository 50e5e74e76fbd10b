"""What tours and hulls share: each row is a set of points, and its answer a closed path."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from outsample.api import Array, Cases, InputError, Loss, Marks, Panel, Task, Truth, listed, padded
from outsample_plugins.paths import geometry

PANELS = 6


class PathTask(Task):
    requires = ("torch",)
    blendable = False
    needs_target = False
    column_kinds = ("array",)
    target_kind = "array"
    trivial = "taking the points in the order given"
    most_points: ClassVar[int]

    @abstractmethod
    def solved(self, instances: list[Array]) -> list[Array]:
        """The right path through each."""

    def known(self, inputs: pd.DataFrame) -> Mapping[str, Array]:
        if inputs.shape[1] != 1:
            raise InputError(
                f"A {self.name} takes one column of points, and there are {listed(inputs)}. Name "
                "the answers with --target, and leave others out with --drop."
            )
        instances = [item.values for item in inputs.iloc[:, 0]]
        for row, points in enumerate(instances, 1):
            if points.shape[1:] != (2,) or not 3 <= len(points) <= self.most_points:
                raise InputError(
                    f'Each "{inputs.columns[0]}" must be a list of 3 to {self.most_points:,} pairs '
                    f"[x, y], but row {row:,} has the shape {points.shape}."
                )
        return {"points": padded(instances, fill=np.nan) if instances else np.zeros((0, 3, 2))}

    def unanswered(self, known: Mapping[str, Array]) -> Array:
        instances = [points[: geometry.sizes(points)] for points in known["points"]]
        return padded([geometry.from_lowest(path) for path in self.solved(instances)])

    def encode(self, target: pd.Series) -> Array:
        paths = [item.values for item in target]
        for row, path in enumerate(paths, 1):
            if path.ndim != 1 or len(path) < 2 or np.any((path % 1 != 0) | (path < 0)):
                raise InputError(f'Row {row:,} of "{target.name}" must list positions of points.')
        return padded([geometry.from_lowest(p[:-1] if p[0] == p[-1] else p) for p in paths])

    def examples(self, loss: Loss) -> Sequence[tuple[pd.DataFrame, None]]:
        random = np.random.default_rng(0)
        instances = [random.random((5 + row % 3, 2)).tolist() for row in range(150)]
        return [(pd.DataFrame({"points": instances}), None)]

    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        return np.arange(float(truth.columns["points"].shape[1]))

    def guesses(self, learned_from: Truth, rows: Truth, loss: Loss) -> Array:
        order = self.baseline(rows, loss)
        return np.where(order < geometry.sizes(rows.columns["points"])[:, None], order, -1)

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        paths = (path[path >= 0].astype(np.int64).tolist() for path in predictions)
        return {"prediction": np.fromiter(paths, object, len(predictions))}

    def panels(
        self, predictions: Array, truth: Truth, badness: Array, titles: list[str]
    ) -> list[Panel]:
        """The three worst rows, and then the first ones."""
        rows = list(dict.fromkeys([*np.argsort(-badness)[: PANELS // 2], *range(len(truth))]))
        panels = []
        for row in rows[:PANELS]:
            points = truth.columns["points"][row]
            right, ours = (
                points[np.append(path[path >= 0], path[0]).astype(np.int64)].T
                for path in (truth.values[row], predictions[row])
            )
            marks = [
                Marks("points", points[:, 0], points[:, 1]),
                Marks("guide", right[0], right[1]),
                Marks("line", ours[0], ours[1]),
            ]
            panels.append(Panel(titles[row], marks=marks))
        return panels
