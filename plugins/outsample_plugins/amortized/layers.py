"""The layers of the network that guesses solutions."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from outsample.api import Array, Arrays
from outsample_plugins.torch import tensors


class SolutionLayers(nn.Module):
    """A linear rule, which is exact for a quadratic with no bound in play, and a correction."""

    def __init__(self, design: Arrays, hidden: int, layers: int) -> None:
        super().__init__()
        self._centre, self._spread = design["inputs"]
        inputs, outputs = len(self._centre), len(design["offset"])
        sizes = pairwise([inputs, *[hidden] * layers])
        stack = [layer for size in sizes for layer in (nn.Linear(*size), nn.SiLU())]
        self.direct = nn.Linear(inputs, outputs)
        self.correction = nn.Sequential(*stack, nn.Linear(hidden, outputs))
        nn.init.zeros_(self.direct.weight)

    def forward(self, matrix: Array, noise: np.random.Generator | None) -> Any:
        inputs = np.nan_to_num((matrix - self._centre) / self._spread)
        inputs = torch.as_tensor(inputs, device=tensors.device())
        return self.direct(inputs) + self.correction(inputs)
