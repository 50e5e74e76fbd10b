"""The loss of a clustering."""

import numpy as np
from pydantic import NonNegativeFloat

from outsample.api import Array, Loss, Truth
from outsample_plugins.clustering.densities import Output


class DescriptionLength(Loss):
    """The nats that it takes to name a row's cluster, and then to place the row within it.

    Cutting one cloud in two saves no more in placing than it costs in naming, so that more
    clusters are rewarded only where they are apart. The two parameters break that tie.
    """

    name = "description_length"
    outcome = "cluster"

    naming: NonNegativeFloat = 1.1
    """What a nat of naming counts for."""
    price: NonNegativeFloat = 0.02
    """Nats for each cluster that there is."""

    def values(self, predictions: Array, truth: Truth) -> Array:
        naming = -self.naming * np.log(predictions[..., Output.SHARE])
        return (
            predictions[..., Output.NEGATIVE_LOG_DENSITY]
            + naming
            + self.price * predictions[..., Output.CLUSTERS]
        )
