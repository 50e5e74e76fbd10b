"""The contract of an optimizer, and the objective that is all it sees."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import Any, ClassVar

import numpy as np

from outsample.api.arrays import Array
from outsample.api.part import Part
from outsample.api.problem import Problem


class Offer(StrEnum):
    """What a class and a loss together offer an optimizer, most informative first."""

    PROCEDURE = "its own procedure"
    NORMAL_EQUATIONS = "normal equations"
    GRADIENTS = "gradients"
    TENSORS = "gradients of minibatches, as tensors"
    CANDIDATES = "a finite list of rules"
    VALUES = "values of a parameter vector"


class Objective:
    """A function to minimise. Only the methods of the offer that the optimizer needs will work.

    Parameters and values are both of order one. Draw random numbers from `random` alone, and
    return what you have once `expired()`.
    """

    start: Array
    """A sensible first parameter vector."""
    best: Array
    """The vector given to `checkpoint` that did best on held-out rows."""
    matrices: Sequence[tuple[int, int, int]] = ()
    """Where the vector holds a weight matrix, row by row: its start, rows and columns. In order."""

    def __init__(self, problem: Problem, procedure: Callable[[Problem], Any] | None = None) -> None:
        self.problem = problem
        self.rows = len(problem.train.truth)
        self.random = np.random.default_rng(problem.seed)
        self.expired = problem.stopping.expired
        self.time_used = problem.stopping.time_used
        self._procedure = procedure

    def values(self, population: Array) -> Array:
        """VALUES, CANDIDATES: the objective for each of (members, parameters), in one pass."""
        raise NotImplementedError

    def value_and_gradient(self, parameters: Array) -> tuple[float, Array]:
        """GRADIENTS: both, exactly, on all training rows."""
        raise NotImplementedError

    def batches(self, size: int) -> Iterator[Array]:
        """GRADIENTS, TENSORS: one shuffled pass over the rows, in batches of at most `size`."""
        yield from np.array_split(self.random.permutation(self.rows), -(-self.rows // size))

    def gradient(self, parameters: Array, batch: Array) -> Array:
        """GRADIENTS, TENSORS: an estimate from one batch, with any noise such as dropout."""
        raise NotImplementedError

    def checkpoint(self, parameters: Array) -> bool:
        """VALUES, GRADIENTS, TENSORS: offer one as `best`, once an epoch. True means stop."""
        raise NotImplementedError

    def normal_equations(self) -> tuple[Array, Array]:
        """NORMAL_EQUATIONS: A and b, such that the minimum solves A x = b."""
        raise NotImplementedError

    def candidates(self) -> Iterator[Array]:
        """CANDIDATES: every rule once, as populations for `values`."""
        raise NotImplementedError

    def procedure(self) -> Any:
        """PROCEDURE: run the class's own way of fitting, and return its fitted state."""
        assert self._procedure is not None
        return self._procedure(self.problem)


class Optimizer(Part):
    """Finds a rule. It knows no hypothesis class and no loss, only an objective."""

    kind = "optimizer"
    hook = "outsample_optimizers"

    needs: ClassVar[Offer] = Offer.VALUES
    on_tensors: ClassVar[bool] = False
    """Whether it takes gradients by minibatch alone, through the Array API: so TENSORS do too."""

    @property
    def passes(self) -> int | None:
        """Over the training rows, where that is set. Classes guess their cost from it."""
        return None

    def accepts(self, offers: set[Offer]) -> bool:
        return self.needs in offers or (self.on_tensors and Offer.TENSORS in offers)

    @abstractmethod
    def minimize(self, objective: Objective) -> Array:
        """Return the best parameter vector found."""
