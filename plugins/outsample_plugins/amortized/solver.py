"""The solver that refines a guess, and so makes a loss of any family of problems."""

from functools import cache
from typing import Any

import numpy as np

from outsample.api import Array, Cases, Family, Truth


class Solver(Family):
    """It comes after a family's own class in the order of bases, so that any override holds."""

    def slopes(self, solutions: Array, parameters: Array) -> Array:
        import torch

        return torch.func.grad(lambda at: self.objective(at, parameters).sum())(solutions)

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

    def values(self, predictions: Array, truth: Truth) -> Array:
        guesses, parameters = _tensors(predictions, truth)
        values = self.objective(self.refined(guesses, parameters), parameters)
        return values.numpy() if isinstance(predictions, np.ndarray) else values

    def gradient(self, scores: Array, truth: Truth) -> Array:
        import torch

        guesses, parameters = _tensors(scores, truth)
        with torch.enable_grad():
            solutions = self.refined(guesses := guesses.detach().requires_grad_(), parameters)
            (gradient,) = torch.autograd.grad(self.objective(solutions, parameters).sum(), guesses)
        return gradient.numpy() if isinstance(scores, np.ndarray) else gradient

    def __reduce__(self) -> tuple[Any, ...]:
        # Its class is made at run time, so a worker cannot import it.
        return _rebuilt, (type(self).__bases__[0], self.settings)


def with_solver(family: Family) -> Family:
    """The family, able to judge guesses and to train on them."""
    return family if isinstance(family, Solver) else _rebuilt(type(family), family.settings)


def _rebuilt(kind: type[Family], settings: dict[str, Any]) -> Family:
    return _class_with_solver(kind)(**settings)


@cache
def _class_with_solver(kind: type[Family]) -> type[Family]:
    described = {"__module__": kind.__module__, "__doc__": kind.__doc__}
    return type(kind.__name__, (kind, Solver), described)


def _tensors(guesses: Array, cases: Cases) -> tuple[Array, Array]:
    import torch

    if isinstance(guesses, np.ndarray):
        parameters = np.stack(list(cases.columns.values()), axis=1)
        return torch.tensor(guesses, dtype=torch.float64), torch.from_numpy(parameters)
    return guesses, torch.stack(list(cases.columns.values()), dim=1)
