"""A network that guesses the solution of a problem from its parameters."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from outsample.api import Arrays, Family, Problem
from outsample_plugins.torch.neural import Neural


class SolutionNetwork(Neural):
    name = "solution_network"
    bias = "Problems with like parameters have like solutions."
    outcomes = ("solution",)
    takes = "codes"
    batch = 256
    epochs = 200
    half_precision = False

    hidden: PositiveInt = 192
    layers: PositiveInt = 3

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"hidden": 8, "layers": 1})

    def design(self, problem: Problem) -> Arrays:
        matrix, loss = problem.train.features.matrix, problem.loss
        reach = (
            np.ptp(loss.box, axis=0) / 2
            if isinstance(loss, Family)
            else problem.train.truth.values.std(axis=0)
        )
        spread = matrix.std(axis=0)
        inputs = np.stack([matrix.mean(axis=0), np.where(spread > 0, spread, 1)])
        return {"offset": problem.offset, "scale": reach, "inputs": inputs}

    def build(self, design: Arrays) -> Any:
        from outsample_plugins.amortized.layers import SolutionLayers

        return SolutionLayers(design, self.hidden, self.layers)
