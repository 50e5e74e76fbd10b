"""Whether the clusters that were found are real."""

from itertools import combinations

import numpy as np
import pandas as pd

from outsample.api import Array, Check, Evidence, Finding, draw
from outsample_plugins.checks import quick
from outsample_plugins.clustering import densities
from outsample_plugins.clustering.densities import Output
from outsample_plugins.clustering.hypotheses import GaussianMixture, KMeans

ROWS = 3000
FALSE_CLUSTERS = 0.04  # the most often that one cloud may pass for several
STABLE = 0.5  # adjusted Rand index
FEWEST_MEMBERS = 3


class NoClusters(Check):
    """The rows may be one cloud of any shape, or other rows would give other clusters.

    Clusters are found again in each half of the rows, and judged on the other half.
    """

    name = "no_clusters"
    outcomes = ("cluster",)

    def examine(self, evidence: Evidence) -> list[Finding]:
        from sklearn.metrics import adjusted_rand_score

        advice = "Treat the rows as one group, or bring columns that tell groups apart."
        if (count := int(evidence.test.predictions[0, Output.CLUSTERS])) == 1:
            return [self.found(f"No division of the rows beats leaving them whole. {advice}")]
        sides = evidence.development.inputs, evidence.test.inputs
        # Copies of a row would be in both halves, and a clump of them would pass for a cluster.
        units = np.concatenate([evidence.development.units, -1 - evidence.test.units])
        inputs, random = pd.concat(sides, ignore_index=True), np.random.default_rng(0)
        some = draw(np.arange(len(inputs)), ROWS)
        inputs, matrix = inputs.iloc[some], inputs.iloc[some].to_numpy(np.float64)
        space = densities.space_of(matrix)
        rows, points = densities.whole(densities.placed(space, matrix), random)
        shipped, spread = (
            evidence.predict(inputs)[rows, Output.CLUSTER],
            densities.unrounded(space, points, random),
        )
        first = quick.random_half(units[some][rows], 0)
        chances, agreements = [], []
        for half in (first, ~first) if min(first.sum(), np.sum(~first)) >= 2 * count else ():
            again = [
                _found(kind(clusters=count), space, points[half])
                for kind in (KMeans, GaussianMixture)
            ]
            scores = [adjusted_rand_score(shipped[half], labels) for labels in again]
            agreements.append(max(scores))
            chances += _valleys(spread[half], again[int(np.argmax(scores))], spread[~half])
        chance = min(1.0, len(chances) * min(chances)) if chances else 1.0
        stability = float(np.mean(agreements or [0.0]))
        if chance > FALSE_CLUSTERS:
            why = "are not shown to be apart: one cloud, cut into pieces, would look like this"
        elif stability < STABLE:
            why = f"are not stable: half of the rows gives others (agreement {stability:.2f} of 1)"
        else:
            return []
        return [
            self.found(f"The {count} clusters {why}. {advice}", chance=chance, stability=stability)
        ]


def _found(kind: KMeans | GaussianMixture, space: Array, points: Array) -> Array:
    return kind.memberships(space, points, np.ones(len(points)), 0).argmax(axis=1)


def _valleys(points: Array, labels: Array, others: Array) -> list[float]:
    """For each pair of clusters, the chance of so few `others` between them under one peak.

    Along the line that parts the pair lie three equal bins: one at each cluster, and one between.
    Under a density with one peak, the middle bin is as likely as the lesser of the outer two.
    The bins are sections of one tube, which keeps other clusters out of the valley.
    """
    from scipy.special import bdtr, chdtri

    members = [
        points[labels == k] for k in np.unique(labels) if np.sum(labels == k) >= FEWEST_MEMBERS
    ]
    chances = []
    for one, other in combinations(members, 2):
        offsets = np.concatenate([one - one.mean(axis=0), other - other.mean(axis=0)])
        scatter = offsets.T @ offsets
        scatter += np.diag(np.diag(scatter) * len(scatter) / len(offsets) + 1e-9)
        line = np.linalg.solve(scatter, other.mean(axis=0) - one.mean(axis=0))
        (low, below), (high, above) = ((np.mean(m @ line), np.std(m @ line)) for m in (one, other))
        valley = low + (high - low) * np.clip(below / (below + above), 0.25, 0.75)
        edges = valley + min(valley - low, high - valley) * np.array([-1.5, -0.5, 0.5, 1.5])
        away = others - one.mean(axis=0)
        squared = np.sum(away * np.linalg.solve(scatter, away.T).T, axis=1)
        aside = len(offsets) * (squared - (away @ line) ** 2 / (high - low))
        inside = aside < 1.5 * chdtri(len(line), 0.05)
        left, middle, right = np.histogram(others[inside] @ line, edges)[0]
        chances.append(float(bdtr(middle, middle + min(left, right), 0.5)))
    return chances
