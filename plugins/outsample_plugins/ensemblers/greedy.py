"""Greedy ensemble selection with replacement (Caruana and others, 2004)."""

from collections.abc import Sequence

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from outsample.api import Array, Ensembler, Scorer, weighted_mean

SHARES = (0.05, 0.15, 0.3, 0.5, 0.75, 1.0)
CELLS_AT_ONCE = 100_000  # about what stays in the processor's cache


class Greedy(Ensembler):
    """Adds, again and again, whichever trial helps most, and then drops those that hardly do."""

    name = "greedy"

    steps: PositiveInt = 25
    shortlist: PositiveInt = 16
    """After two steps, only this many of the trials that helped most go on."""
    tolerance: NonNegativeFloat = 3e-4
    """The share of the loss that may be given up for a model with fewer members."""

    def weights(self, predictions: Sequence[Array], scorer: Scorer) -> Array:
        counts, total = np.zeros(len(predictions)), np.zeros_like(predictions[0])
        candidates, best, best_loss = np.arange(len(predictions)), counts, np.inf
        at_once = max(1, CELLS_AT_ONCE // total.size)
        for step in range(1, 1 + (self.steps if len(predictions) > 1 else 1)):
            losses = np.concatenate(
                [
                    scorer.each((total + np.array([predictions[each] for each in some])) / step)
                    for some in np.split(candidates, range(at_once, len(candidates), at_once))
                ]
            )
            chosen = candidates[np.argmin(losses)]
            counts[chosen] += 1
            total += predictions[chosen]
            if step == 1 or losses.min() < best_loss:
                best, best_loss = counts / step, losses.min()
            if step == 2:
                helpful = np.argsort(losses)[: self.shortlist]
                candidates = np.union1d(helpful, np.flatnonzero(counts))
        return self.thinned(predictions, best, scorer)

    def share(self, ensemble: Array, new: Array, scorer: Scorer) -> float:
        """A search along the one line between them, which takes an eighth of the scoring."""
        return min(SHARES, key=lambda share: scorer(ensemble + share * (new - ensemble)))

    def thinned(self, predictions: Sequence[Array], weights: Array, scorer: Scorer) -> Array:
        """Drops members, lightest first, while the loss stays within the tolerance."""
        full = scorer(weighted_mean(predictions, weights))
        limit = full + self.tolerance * abs(full)
        for member in np.argsort(weights, kind="stable")[:-1]:
            fewer = np.where(np.arange(len(weights)) == member, 0.0, weights)
            if weights[member] and scorer(weighted_mean(predictions, fewer)) <= limit:
                weights = fewer
        return weights / weights.sum()

    def evaluations(self, trials: int) -> int:
        return 2 * trials + self.steps * (1 + min(trials, self.shortlist))
