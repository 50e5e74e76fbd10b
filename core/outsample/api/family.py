"""The contract of a family of optimization problems, whose solutions a model learns to guess."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from outsample.api.arrays import Array
from outsample.api.loss import Loss
from outsample.api.truth import Cases, Truth
from outsample.errors import InputError, listed


class Family(Loss):
    """Define `objective` on PyTorch tensors, and the four constants. The objective is the loss.

    A guess is moved within the bounds, and refined by `steps` accelerated gradient steps. The
    loss judges the refined answer, and training differentiates through the steps.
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
        """The objective's gradient. Writing it out is quicker than this automatic one."""
        import torch

        return torch.func.grad(lambda at: self.objective(at, parameters).sum())(solutions)

    def sample(self, rows: int, random: np.random.Generator) -> Array:
        """The parameters of typical problems, for examples and checks."""
        return random.normal(size=(rows, self.parameters))

    @property
    def box(self) -> Array:
        """(2, variables): the least and the most."""
        return np.stack([np.broadcast_to(np.float64(end), self.variables) for end in self.bounds])

    def refined(self, guesses: Array, parameters: Array) -> Array:
        """Projected gradient steps with Nesterov's momentum, on tensors."""
        low, high = guesses.new_tensor(self.box)
        at = ahead = guesses.clamp(low, high)
        for step in range(self.steps):
            moved = ahead.add(self.slopes(ahead, parameters), alpha=-self.rate).clamp(low, high)
            at, ahead = moved, at.lerp(moved, 1 + step / (step + 3)).clamp(low, high)
        return at

    def decide(self, predictions: Array, cases: Cases) -> Array:
        return self.refined(*_tensors(predictions, cases)).numpy()

    def values(self, predictions: Array, truth: Cases) -> Array:
        guesses, parameters = _tensors(predictions, truth)
        values = self.objective(self.refined(guesses, parameters), parameters)
        return values.numpy() if isinstance(predictions, np.ndarray) else values

    def gradient(self, scores: Array, truth: Truth) -> Array:
        import torch

        guesses, parameters = _tensors(scores, truth)
        with torch.enable_grad():
            solutions = self.refined(guesses := guesses.detach().requires_grad_(), parameters)
            (slopes,) = torch.autograd.grad(self.objective(solutions, parameters).sum(), guesses)
        return slopes.numpy() if isinstance(scores, np.ndarray) else slopes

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


def _tensors(guesses: Array, cases: Cases) -> tuple[Array, Array]:
    import torch

    if isinstance(guesses, np.ndarray):
        parameters = np.stack(list(cases.columns.values()), axis=1)
        return torch.tensor(guesses, dtype=torch.float64), torch.from_numpy(parameters)
    return guesses, torch.stack(list(cases.columns.values()), dim=1)
