"""A graph network that learns which edges belong to a shortest tour."""

from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt

import outsample
from outsample.api import Array, Arrays, InputError, Sample, Truth, padded
from outsample_plugins.paths import decoding, geometry
from outsample_plugins.torch import tensors
from outsample_plugins.torch.neural import Neural

UNSEEN = 12.0  # the cost of an edge between cities that are not neighbours, besides its length


class EdgeNetwork(Neural):
    name = "edge_network"
    bias = "Whether an edge is in the best tour shows in the cities around it."
    outcomes = ("tour",)
    takes = "arrays"
    column_kind = "array"
    own_loss = "log_loss"
    batch = 16
    epochs = 100

    width: PositiveInt = 32
    layers: PositiveInt = 10
    start: str = ""
    """The folder of a stored model whose weights training starts from."""
    decoder: Literal["greedy", "beam", "local_search"] = "local_search"
    guide: Literal["learned", "distance"] = "learned"
    """What the decoder goes by. Distance alone shows what learning adds."""
    beams: PositiveInt = 1000
    kicks: PositiveInt = 40

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"width": 8, "layers": 1, "kicks": 1})

    def prepare(self) -> None:
        self.begin(self.build({}))

    def build(self, design: Arrays) -> Any:
        from outsample_plugins.paths.edge_layers import Edges

        return Edges(self.width, self.layers)

    def begin(self, network: Any) -> None:
        try:
            if self.start:
                tensors.restored(network, self._stored_weights())
        except RuntimeError:
            raise InputError(
                f"Give {self.name} the width and layers of the model in {self.start}."
            ) from None

    def _stored_weights(self) -> Arrays:
        for member in outsample.load_model(Path(self.start).expanduser()).members:
            if member.hypothesis.name == self.name:
                return dict(member.state.arrays)
        raise InputError(f'The model in {self.start} has no "{self.name}" to start from.')

    def scores_and_truth(
        self, network: Any, design: Arrays, rows: Sample, noise: np.random.Generator | None
    ) -> tuple[Array, Truth]:
        instances = [item.values for item in rows.features.matrix[:, 0]]
        scores, neighbours = network(instances, noise)
        belongs = []
        for tour, near in zip(rows.truth.values.astype(np.int64), neighbours, strict=True):
            place = np.argsort(tour[: len(near)])
            belongs.append(
                np.isin(np.abs(place[near] - place[:, None]), (1, len(near) - 1)).ravel()
            )
        inside, weights = (
            np.concatenate(belongs),
            np.repeat(rows.truth.weights, list(map(len, belongs))),
        )
        return scores.reshape(-1, 1), Truth(values=np.stack([~inside, inside], 1), weights=weights)

    def costs(self, network: Any, points: Array, distances: Array) -> Array:
        """For each edge, the negative log of the chance that it belongs."""
        if self.guide == "distance":
            return distances / (np.sort(distances, axis=1)[:, 1:3].mean() or 1)
        scores, (near,) = network([points], None)
        said = np.full(distances.shape, np.nan)
        said[np.arange(len(points))[:, None], near] = np.logaddexp(0, -scores.cpu().numpy())
        both = np.where(np.isnan(said + said.T), np.fmin(said, said.T), (said + said.T) / 2)
        return np.where(np.isnan(both), UNSEEN + 10 * distances / (distances.max() or 1), both)

    def answer(self, network: Any, design: Arrays, matrix: Array) -> Array:
        tours = []
        for item in matrix[:, 0]:
            distances = geometry.distances(item.values)
            costs = self.costs(network, item.values, distances)
            if self.decoder == "greedy":
                tours.append(decoding.greedy(costs))
            elif self.decoder == "beam":
                tours.append(decoding.beam(costs, distances, self.beams))
            else:
                tours.append(decoding.local_search(costs, distances, self.kicks))
        return padded([geometry.from_lowest(tour) for tour in tours], len(design["offset"]))
