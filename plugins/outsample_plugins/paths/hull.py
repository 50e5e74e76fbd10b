"""Convex hulls in the plane."""

import numpy as np

from outsample.api import Array, Chart, InputError, Loss, Truth
from outsample_plugins.paths import geometry
from outsample_plugins.paths.losses import WrongHull
from outsample_plugins.paths.task import PathTask


class Hull(PathTask):
    """Lists the vertices of a row's convex hull. Without a target, SciPy labels the rows."""

    name = "hull"
    outcome = "hull"
    default_loss = "wrong_hull"
    sample = 1000
    most_points = 10_000

    def solved(self, instances: list[Array]) -> list[Array]:
        from scipy.spatial import ConvexHull, QhullError

        hulls = []
        for row, points in enumerate(instances, 1):
            try:
                hulls.append(ConvexHull(points).vertices)
            except QhullError:
                raise InputError(
                    f"The points in row {row:,} lie on one line: they have no hull."
                ) from None
        return hulls

    def check(self, truth: Truth) -> None:
        points = truth.columns["points"]
        within = truth.values.max(axis=1) < geometry.sizes(points)
        if not (valid := within & (geometry.areas(truth.values, points) > 0)).all():
            raise InputError(
                f"The hull in row {np.argmin(valid) + 1:,} must list its vertices "
                "counter-clockwise, counted from 0."
            )

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        valid, overlaps = _overlaps(predictions, truth)
        each = {
            "exact": 1 - WrongHull().values(predictions, truth),
            "overlap": overlaps,
            "invalid": ~valid,
        }
        return {
            name: float(np.average(values, weights=truth.weights)) for name, values in each.items()
        }

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        overlaps, wrong = _overlaps(predictions, truth)[1], WrongHull().values(predictions, truth)
        titles = [
            f"overlap {o:.2%}" if w else "exact" for o, w in zip(overlaps, wrong, strict=True)
        ]
        caption = "The three worst test instances, and three others. The true hull is dashed."
        return [
            Chart(
                "Hulls", caption, panels=self.panels(predictions, truth, wrong - overlaps, titles)
            )
        ]

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        return (
            f"On the points that it was tested on, the model gave exactly the hull "
            f"{metrics['exact']:.1%} of the time, and no polygon {metrics['invalid']:.1%} of the "
            f"time. On average it covered {metrics['overlap']:.2%} of the hull's area."
        )


def _overlaps(predictions: Array, truth: Truth) -> tuple[Array, Array]:
    """Which are polygons, and the share of the hull that each covers: 0 if it is none."""
    points = truth.columns["points"]
    valid = np.array([geometry.is_simple(*pair) for pair in zip(predictions, points, strict=True)])
    # A polygon on these points lies within their hull, so its area is the overlap.
    return valid, valid * np.abs(geometry.areas(predictions, points)) / geometry.areas(
        truth.values, points
    )
