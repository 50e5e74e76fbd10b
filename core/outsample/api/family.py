"""The contract of a family of optimization problems, whose solutions a model learns to guess."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from outsample.api.arrays import Array
from outsample.api.loss import Loss
from outsample.api.truth import Truth
from outsample.errors import InputError, listed


class Family(Loss):
    """Define `objective` on PyTorch tensors, and the four constants. The objective is the loss.

    A guess is moved within the bounds, and refined by `steps` accelerated gradient steps. The
    loss judges the refined answer, and training differentiates through the steps. The solver is
    the task's, which adds it with `Task.complete`.
    """

    outcome = "solution"
    requires = ("torch",)
    surrogate = False

    parameters: ClassVar[int]
    """How many number columns state one problem. They come in the training table's order."""
    variables: ClassVar[int]
    bounds: ClassVar[tuple[Array, Array]]
    """The least and the most: each one finite number, or one for each variable."""
    rate: ClassVar[float]
    """A safe gradient step: one over the objective's largest curvature."""

    steps: NonNegativeInt = 10

    @abstractmethod
    def objective(self, solutions: Array, parameters: Array) -> Array:
        """(..., rows, variables) and (rows, parameters) to (..., rows)."""

    def slopes(self, solutions: Array, parameters: Array) -> Array:
        """The objective's gradient. Writing it out is quicker than the solver's automatic one."""
        raise NotImplementedError

    def sample(self, rows: int, random: np.random.Generator) -> Array:
        """The parameters of typical problems, for examples and checks."""
        return random.normal(size=(rows, self.parameters))

    @property
    def box(self) -> Array:
        """(2, variables): the least and the most."""
        return np.stack([np.broadcast_to(np.float64(end), self.variables) for end in self.bounds])

    def check(self, truth: Truth) -> None:
        if len(truth.columns) != self.parameters:
            raise InputError(
                f'A problem of the family "{self.name}" has {self.parameters} parameters, but '
                f"there are {len(truth.columns)} number columns: {listed(truth.columns, 5)}."
            )
        if truth.values.shape[1] not in (0, self.variables):
            raise InputError(
                f'A solution of the family "{self.name}" has {self.variables} variables, but the '
                f"target's have {truth.values.shape[1]}."
            )
