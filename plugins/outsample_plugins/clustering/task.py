"""Clustering: groups of like rows, with no target."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outsample.api import Array, Cases, Chart, Loss, Truth
from outsample_plugins.clustering import charts, densities
from outsample_plugins.clustering.densities import Output
from outsample_plugins.tasks.numeric import Numeric

SILHOUETTE_ROWS = 1000


class Clustering(Numeric):
    """Finds groups of like rows. A target, if one is named, is only compared with them."""

    name = "clustering"
    outcome = "cluster"
    default_loss = "description_length"
    trivial = "putting every row in one cluster"

    def encode(self, target: pd.Series) -> Array:
        return pd.factorize(target)[0][:, None].astype(np.float64)

    def examples(self, loss: Loss) -> Sequence[tuple[pd.DataFrame, None]]:
        centres = np.resize([[0, 0], [10, 0], [0, 10]], (150, 2))
        return [(pd.DataFrame(np.random.default_rng(0).normal(centres), columns=["x", "y"]), None)]

    def guesses(self, learned_from: Truth, rows: Truth, loss: Loss | None) -> Array:
        space = densities.space_of(matrix := _matrix(learned_from))
        kept, points = densities.whole(densities.placed(space, matrix), np.random.default_rng(0))
        weights = learned_from.weights[kept, None] / learned_from.weights[kept].mean()
        return densities.assigned(densities.described(space, points, weights), _matrix(rows), True)

    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        some = truth.take(slice(None, None, 1 + len(truth) // SILHOUETTE_ROWS))
        return self.guesses(some, some, loss).mean(axis=0)

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        cluster = predictions[:, Output.CLUSTER].astype(np.int64)
        return {"prediction": cluster, "probability": predictions[:, Output.PROBABILITY]}

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        from sklearn.metrics import adjusted_rand_score, silhouette_score

        cluster, some = (
            predictions[:, Output.CLUSTER],
            slice(None, None, 1 + len(truth) // SILHOUETTE_ROWS),
        )
        metrics = {
            "clusters": predictions[0, Output.CLUSTERS],
            "squared_distance": np.average(
                predictions[:, Output.SQUARED_DISTANCE], 0, truth.weights
            ),
        }
        if 1 < len(np.unique(cluster[some])) < len(cluster[some]):
            matrix = _matrix(truth)[some]
            points = np.nan_to_num(densities.placed(densities.space_of(matrix), matrix))
            metrics["silhouette"] = silhouette_score(points, cluster[some])
        if truth.values.shape[1]:
            metrics["adjusted_rand"] = adjusted_rand_score(truth.values[:, 0], cluster)
        return {name: float(value) for name, value in metrics.items()}

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        table, cluster = (
            pd.DataFrame(truth.columns),
            predictions[:, Output.CLUSTER].astype(np.int64),
        )
        return [charts.scatter(table, cluster), charts.portraits(table, cluster)]

    def in_words(self, metrics: dict[str, float], baseline: dict[str, float]) -> str:
        if metrics["clusters"] == 1:
            return "One cluster describes new rows better than any number more."
        left = metrics["squared_distance"] / (baseline["squared_distance"] or 1)
        words = (
            f"The rows fall into {metrics['clusters']:.0f} clusters, which account for "
            f"{1 - left:.0%} of the variation in the rows that the model was tested on."
        )
        if "adjusted_rand" in metrics:
            words += (
                f" Their agreement with the target is {metrics['adjusted_rand']:.2f}, of at most 1."
            )
        return words


def _matrix(truth: Truth) -> Array:
    return np.stack(list(truth.columns.values()), axis=1)
