"""The layers of the graph network: gated messages between each city and its nearest ones."""

import numpy as np
import torch
from torch import Tensor, nn

from outsample.api import Array
from outsample_plugins.paths import geometry
from outsample_plugins.torch import tensors

NEIGHBOURS = 12


def _graph(points: Array, noise: np.random.Generator | None) -> tuple[Array, Array, Array]:
    """Each city's neighbours, and features of the cities and the edges, free of any unit."""
    spots = (points - points.mean(axis=0)) @ [1, 1j]
    if noise is not None:
        spots = (spots.conj() if noise.random() < 0.5 else spots) * np.exp(
            2j * np.pi * noise.random()
        )
    apart = geometry.distances(points)
    order = np.argsort(apart - np.eye(len(points)), axis=1, kind="stable")
    near = order[:, 1 + np.arange(NEIGHBOURS) % (len(points) - 1)]
    cities = np.arange(len(points))[:, None]
    lengths, ranks = apart[cities, near], np.argsort(order, axis=1)
    unit = lengths[:, :4].mean() or 1.0
    local = lengths[:, :4].mean(axis=1) + 0.05 * unit
    heading = (spots[near] - spots[:, None]) / (lengths + 0.02 * unit)
    edges = [
        *(np.log(0.2 + lengths / scale) for scale in (unit, local[:, None], local[near])),
        np.minimum(lengths / unit, 5) - 1.5,
        heading.real,
        heading.imag,
        2 / ranks[cities, near],
        2 / ranks[near, cities],
    ]
    spots = spots / (np.abs(spots).mean() or 1.0)
    return near, np.stack([spots.real, spots.imag, np.log(local / unit)], -1), np.stack(edges, -1)


class Messages(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_city, self.of_edge = (
            nn.Linear(width, 4 * width),
            nn.Linear(width, width, bias=False),
        )
        self.city_norm = nn.LayerNorm(width)
        self.update = nn.Sequential(nn.ReLU(), nn.Linear(width, width))
        self.gain = nn.Parameter(torch.full([width], 0.5))

    def forward(self, cities: Tensor, edges: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
        own, outgoing, incoming, message = self.of_city(self.city_norm(cities)).chunk(4, dim=-1)
        theirs, heard = (nn.functional.embedding(near, each) for each in (incoming, message))
        mixed = self.of_edge(edges) + outgoing[:, None] + theirs
        gathered = (torch.sigmoid(mixed) * heard).sum(dim=1) / 3
        return cities + self.update(own + gathered), edges + self.gain.to(
            edges.dtype
        ) * mixed.relu()


class Edges(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.city, self.edge = nn.Linear(3, width), nn.Linear(8, width)
        self.layers = nn.ModuleList(Messages(width) for _ in range(layers))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(
        self, instances: list[Array], noise: np.random.Generator | None
    ) -> tuple[Tensor, list[Array]]:
        """(cities, neighbours) logits for all instances as one graph, and each one's neighbours."""
        near, *features = zip(*(_graph(points, noise) for points in instances), strict=True)
        firsts = np.cumsum([0, *map(len, instances)])
        joined = np.concatenate([each + first for each, first in zip(near, firsts, strict=False)])
        cities, edges = (
            torch.tensor(np.concatenate(f), dtype=torch.float32, device=tensors.device())
            for f in features
        )
        cities, edges, links = (
            self.city(cities),
            self.edge(edges),
            torch.as_tensor(joined, device=edges.device),
        )
        for layer in self.layers:
            cities, edges = layer(cities, edges, links)
        return self.head(edges)[..., 0] - 1.5, list(near)
