"""The layers of the pointer network."""

import numpy as np
import torch
from torch import Tensor, nn

from outsample.api import Array
from outsample_plugins.torch import tensors

BARRED = -1e9


class Pointer(nn.Module):
    """An encoder sums up the set, and a recurrent decoder makes a query at each step.

    Each point's key is made of its offset and its direction from the point that was picked last.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Linear(width, 2 * width))
        self.decoder = nn.GRU(5, 2 * width, batch_first=True)
        self.query = nn.Sequential(
            nn.Linear(2 * width + 5, 4 * width), nn.SiLU(), nn.Linear(4 * width, width + 5)
        )
        self.key = nn.Linear(4, width)

    def forward(self, points: Array, steps: Array) -> Tensor:
        """(real steps, points) logits, each given the right steps before it."""
        spots, absent, state = self._encode(points)
        path = torch.as_tensor(steps, device=spots.device)
        real, path = path >= 0, path.clamp(min=0)
        picked = spots.gather(1, path[..., None].expand(-1, -1, 2))
        here = nn.functional.pad(picked, (0, 0, 1, -1))
        moves = _moves(here, nn.functional.pad(picked, (0, 0, 2, -2)), torch.arange(path.shape[1]))
        queries = self._queries(moves, state)[0]
        visits = nn.functional.one_hot(path, spots.shape[1])
        used = (visits.cumsum(1) - visits - visits[:, :1]) > 0
        row, step = real.nonzero(as_tuple=True)
        barred = absent[row] | used[row, step]
        return self._point(spots[row], here[row, step], queries[row, step], barred, step > 0)

    def decode(self, points: Array) -> Array:
        """(rows, steps), padded with -1: the likeliest point each time, until the first recurs."""
        spots, barred, state = self._encode(points)
        rows = torch.arange(len(spots), device=spots.device)
        here = before = spots.new_zeros(len(spots), 2)
        going, path = torch.ones_like(rows, dtype=torch.bool), list[Tensor]()
        while going.any() and (step := len(path)) < spots.shape[1]:
            query, state = self._queries(
                _moves(here[:, None], before[:, None], torch.tensor([step])), state
            )
            picked = self._point(spots, here, query[:, 0], barred, going & (step > 0)).argmax(dim=1)
            if step:
                going &= picked != path[0]
                barred[rows, picked] = True
            path.append(torch.where(going, picked, -1))
            before, here = here, spots[rows, picked]
        return torch.stack(path, dim=1).cpu().numpy()

    def _encode(self, points: Array) -> tuple[Tensor, Tensor, Tensor]:
        spots = torch.tensor(np.nan_to_num(points), dtype=torch.float32, device=tensors.device())
        absent = torch.as_tensor(np.isnan(points[..., 0]), device=spots.device)
        summary = self.encoder(spots).masked_fill(absent[..., None], BARRED).amax(dim=1)
        return spots, absent, summary.tanh()[None]

    def _queries(self, moves: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        states, state = self.decoder(moves, state)
        raw = self.query(torch.cat([states, moves], dim=-1))
        # The last output sets how sharp the attention is, on a log scale.
        return raw[..., :-1] * (3 * raw[..., -1:]).clamp(max=9).exp(), state

    def _point(
        self, spots: Tensor, here: Tensor, query: Tensor, barred: Tensor, moved: Tensor
    ) -> Tensor:
        offsets = spots - here[:, None]
        seen = torch.cat([offsets, nn.functional.normalize(offsets, dim=-1)], dim=-1)
        logits = self.key(seen).relu() @ query[:, 4:, None] / 8 + seen @ query[:, :4, None]
        staying = (offsets == 0).all(dim=-1) & moved[:, None]
        return torch.masked_fill(logits[..., 0], barred | staying, BARRED)


def _moves(here: Tensor, before: Tensor, step: Tensor) -> Tensor:
    """What the decoder is told: where it is, which way it came, and whether it has begun."""
    step = step.to(here.device)[:, None]
    heading = nn.functional.normalize(here - before, dim=-1) * (step > 1)
    return torch.cat([here, heading, (step == 0).expand(*here.shape[:2], 1)], dim=-1)
