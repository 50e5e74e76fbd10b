"""k-means and Gaussian mixtures, from scikit-learn."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from outsample.api import (
    Array,
    Arrays,
    Capacity,
    Features,
    HypothesisClass,
    Problem,
    Shape,
    Start,
    Trial,
)
from outsample_plugins.clustering import densities

STARTING_COUNTS = (3, 2, 4, 1, 5, 6, 7, 8, 9, 10)


class Partition(HypothesisClass):
    outcomes = ("cluster",)
    takes = "codes"
    capacity = Capacity("clusters", (1, 2, 3, 4, 5, 6, 8, 12))
    by_distance: ClassVar[bool]

    clusters: PositiveInt = 3

    @abstractmethod
    def memberships(self, space: Arrays, points: Array, weights: Array, seed: int) -> Array:
        """(rows, clusters): how much each standardised row belongs to each."""

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("clusters", 1, 30, log=True)

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start({"clusters": k}, 1 / rank) for rank, k in enumerate(STARTING_COUNTS, 1)]

    def seconds(self, shape: Shape) -> float:
        cells = min(shape.rows, densities.MOST_ROWS) * min(shape.width, densities.MOST_DIMENSIONS)
        return 0.02 + cells * (3e-6 if self.by_distance else 1e-5)

    def fit(self, problem: Problem) -> Arrays:
        matrix = problem.train.features.matrix
        space, random = densities.space_of(matrix), np.random.default_rng(problem.seed)
        rows, points = densities.whole(densities.placed(space, matrix), random)
        weights = problem.train.truth.weights[rows] / problem.train.truth.weights[rows].mean()
        able = self.model_copy(update={"clusters": min(self.clusters, len(points) // 2)})
        memberships = np.ones((len(points), 1))
        if able.clusters > 1:
            memberships = able.memberships(space, points, weights, problem.seed)
        return densities.described(space, points, memberships * weights[:, None])

    def predict(self, state: Arrays, features: Features) -> Array:
        return densities.assigned(state, features.matrix, self.by_distance)


class KMeans(Partition):
    name = "k_means"
    bias = "Clusters are round and alike in size, once each column is standardised."
    requires = ("sklearn.cluster",)
    own_loss = "within_cluster_sum_of_squares"
    by_distance = True

    def memberships(self, space: Arrays, points: Array, weights: Array, seed: int) -> Array:
        from sklearn import cluster

        found = cluster.KMeans(self.clusters, n_init=8, random_state=seed)
        return np.eye(self.clusters)[found.fit_predict(points, sample_weight=weights)]


class GaussianMixture(Partition):
    name = "gaussian_mixture"
    bias = "Each cluster is a bell-shaped cloud, with a size and a slant of its own."
    requires = ("sklearn.mixture",)
    own_loss = "negative_log_likelihood"
    by_distance = False

    def memberships(self, space: Arrays, points: Array, weights: Array, seed: int) -> Array:
        from sklearn import mixture

        random = np.random.default_rng(seed)
        # The library takes no weights, so rows are drawn by them.
        drawn = random.choice(len(points), 2 * len(points), p=weights / weights.sum())
        sample = densities.unrounded(space, points[drawn] if np.ptp(weights) else points, random)
        found = mixture.GaussianMixture(self.clusters, reg_covar=1e-4, n_init=4, random_state=seed)
        return found.fit(sample).predict_proba(points)
