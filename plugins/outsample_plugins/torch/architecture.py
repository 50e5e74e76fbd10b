"""What a PyTorch class defines, and all that its training needs to know of it."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from outsample.api import Array, Arrays, HypothesisClass, Problem, Sample, Truth


class Architecture(HypothesisClass):
    """Define `build`. Its network maps a block of the representation to unit-scale outputs.

    A class whose predictions are not such outputs also defines `scores_and_truth` and `answer`.
    """

    batch: ClassVar[int] = 64
    half_precision: ClassVar[bool] = True
    """Whether training may compute in bfloat16, where the processor has it."""
    decays_to_start: ClassVar[bool] = False
    """Whether weights decay towards their first values, and not towards zero."""

    @property
    def step_scale(self) -> float:
        """How far a weight moves for a unit step, so that one range of rates suits every class."""
        return 0.3

    @abstractmethod
    def build(self, design: Arrays) -> Any:
        """A network with new weights. Its `forward` takes rows and a generator of noise or None."""

    def design(self, problem: Problem) -> Arrays:
        """What `build` and `answer` need. It is stored beside the weights."""
        columns = np.array(problem.train.features.matrix.shape[1])
        return {"offset": problem.offset, "scale": np.array(problem.scale), "columns": columns}

    def begin(self, network: Any) -> None:
        """Set the weights that training starts from."""

    def lengths(self, matrix: Array) -> Array:
        """Each row's size, where rows of like size make a quicker batch."""
        return np.zeros(len(matrix))

    def scores_and_truth(
        self, network: Any, design: Arrays, rows: Sample, noise: np.random.Generator | None
    ) -> tuple[Array, Truth]:
        """Raw scores as a tensor, and what the training loss is to compare them with."""
        return _scores(network(rows.features.matrix, noise), design), rows.truth

    def answer(self, network: Any, design: Arrays, matrix: Array) -> Array:
        order = np.argsort(self.lengths(matrix), kind="stable")
        blocks = np.array_split(order, math.ceil(len(order) / self.batch))
        scores = [_scores(network(matrix[block], None), design).numpy() for block in blocks]
        return np.concatenate(scores)[np.argsort(order)]


def _scores(raw: Array, design: Arrays) -> Array:
    raw = raw.cpu().double()
    return raw.new_tensor(design["offset"]) + raw.new_tensor(design["scale"]) * raw
