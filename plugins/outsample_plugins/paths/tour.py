"""The travelling salesman's problem in the plane."""

import numpy as np

from outsample.api import Array, Cases, Chart, InputError, Loss, Truth
from outsample_plugins.paths import geometry
from outsample_plugins.paths.exact_tours import shortest_tours
from outsample_plugins.paths.losses import TourGap
from outsample_plugins.paths.task import PathTask

MOST_TO_SOLVE = 100


class Tour(PathTask):
    """Orders a row's points into a short round trip. Without a target, a solver labels them."""

    name = "tour"
    outcome = "tour"
    default_loss = "tour_gap"
    sample = 100
    most_points = 1000

    def solved(self, instances: list[Array]) -> list[Array]:
        if (largest := max(map(len, instances))) > MOST_TO_SOLVE:
            raise InputError(
                f"An instance has {largest} cities, and the exact solver takes {MOST_TO_SOLVE} at "
                "most. Train on smaller ones, or give their tours with --target."
            )
        return shortest_tours(instances)

    def check(self, truth: Truth) -> None:
        if not (valid := geometry.are_tours(truth.values, truth.columns["points"])).all():
            raise InputError(
                f"The tour in row {np.argmin(valid) + 1:,} must list each of its cities once, "
                "counted from 0."
            )

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        length = geometry.lengths(predictions, cases.columns["points"])
        return super().answers(predictions, loss, cases) | {"length": length}

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        gaps = TourGap().values(predictions, truth)
        return {
            "mean_gap": float(np.average(gaps, weights=truth.weights)),
            "worst_gap": float(gaps.max()),
            "optimal": float(np.average(gaps < 1e-9, weights=truth.weights)),
        }

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        gaps = TourGap().values(predictions, truth)
        panels = self.panels(predictions, truth, gaps, [f"gap {gap:.2%}" for gap in gaps])
        caption = "The three worst test instances, and three others. The known tour is dashed."
        return [Chart("Tours", caption, panels=panels)]

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        return (
            f"On the instances that it was tested on, the model's tours were "
            f"{metrics['mean_gap']:.3%} longer than the known ones on average, and no longer in "
            f"{metrics['optimal']:.0%}."
        )
