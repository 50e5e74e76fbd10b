"""No ensemble at all."""

from collections.abc import Sequence

import numpy as np

from outsample.api import Array, Ensembler, Scorer


class Best(Ensembler):
    """The one trial with the lowest validation loss."""

    name = "best"
    averages = False

    def weights(self, predictions: Sequence[Array], scorer: Scorer) -> Array:
        return np.eye(len(predictions))[np.argmin(list(map(scorer, predictions)))]

    def evaluations(self, trials: int) -> int:
        return trials + 2
