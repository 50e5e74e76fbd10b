"""Classes whose rules are a parameter vector, and the objective that they give any optimizer."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from pydantic import NonNegativeFloat

from outsample.api.arrays import Array, Arrays
from outsample.api.encoder import Features
from outsample.api.hypothesis import HypothesisClass
from outsample.api.loss import Loss
from outsample.api.optimizer import Objective, Offer, Optimizer
from outsample.api.problem import Problem
from outsample.api.truth import Truth

Pullback: TypeAlias = Callable[[Array], Array]
"""Turns a gradient by the outputs, (rows, outputs), into one by the parameters."""

ROUNDING = 0.01  # of the corner of the absolute value, by which a parameter is kept from below 0
ROWS_IN_ONE_PASS = 30_000  # members times rows; bounds the memory that scoring a swarm takes


class Parametric(HypothesisClass):
    """Define `initial` and `forward` to train under any loss; add `backward` to offer gradients.

    Outputs are of unit scale and centred: the target's scale and best constant are added for you.
    """

    own_loss = None

    penalty: NonNegativeFloat = 1.0
    """The weight of the parameters' squared length, against the loss summed over rows."""

    @abstractmethod
    def initial(self, inputs: int, outputs: int, random: np.random.Generator) -> Array:
        """The first parameter vector."""

    @abstractmethod
    def forward(self, parameters: Array, inputs: Array, outputs: int) -> Array:
        """(..., parameters) and (rows, inputs) to (..., rows, outputs)."""

    def backward(
        self, parameters: Array, inputs: Array, outputs: int, noise: np.random.Generator | None
    ) -> tuple[Array, Pullback]:
        """The outputs for one vector, and their pullback. `noise` is given where dropout may be."""
        raise NotImplementedError

    def matrices(self, inputs: int, outputs: int) -> Sequence[tuple[int, int, int]]:
        """The vector's weight matrices, for `Objective.matrices`."""
        return ()

    def bounds(self, increasing: Array, outputs: int) -> tuple[Array, Array]:
        """Masks of the parameters that must be at least 0, and of those that must be 0, for the
        outputs never to fall as a feature that is `increasing` rises. `constrained` needs this."""
        raise NotImplementedError

    def expand(self, matrix: Array) -> Array:
        """The inputs to `forward`, made once from the encoded rows."""
        return matrix

    def objective(self, problem: Problem) -> "RiskObjective":
        return RiskObjective(self, problem)

    def offers(self, loss: Loss | None) -> set[Offer]:
        if loss is None:
            return set()
        if loss.differentiable and self.overrides(Parametric, "backward"):
            return {Offer.VALUES, Offer.GRADIENTS}
        return {Offer.VALUES}

    def train(self, problem: Problem, optimizer: Optimizer) -> Arrays:
        objective = self.objective(problem)
        parameters = objective.bounded(np.asarray(optimizer.minimize(objective), np.float32))
        return {"parameters": parameters, "offset": problem.offset, "scale": problem.scale}

    def predict(self, state: Arrays, features: Features) -> Array:
        # In float32, a row's answer would depend on how many rows are predicted with it.
        inputs = self.expand(features.matrix).astype(np.float64)
        raw = self.forward(state["parameters"].astype(np.float64), inputs, len(state["offset"]))
        return state["offset"] + state["scale"] * raw


class RiskObjective(Objective):
    """The penalised training loss of a parametric class, as a share of the best constant's."""

    def __init__(self, hypothesis: Parametric, problem: Problem) -> None:
        super().__init__(problem)
        assert problem.loss is not None
        self.hypothesis, self.loss, self.truth = hypothesis, problem.loss, problem.train.truth
        self.inputs = hypothesis.expand(problem.train.features.matrix)
        self.outputs = len(problem.offset)
        self.shrinkage = hypothesis.penalty / self.rows
        self.unit = abs(float(problem.risk(np.zeros((self.rows, self.outputs)), self.truth))) or 1.0
        first = hypothesis.initial(self.inputs.shape[1], self.outputs, self.random)
        self.start = self.best = np.asarray(first, np.float32)
        self.matrices = hypothesis.matrices(self.inputs.shape[1], self.outputs)
        self._gradient_scale = problem.scale / self.unit / float(np.mean(self.truth.weights))
        self._epochs = 0
        self._held_out: Array = None
        self._bounds: tuple[Array, Array] | None = None
        if (increasing := problem.train.features.increasing).any():
            self._bounds = positive, zero = hypothesis.bounds(increasing, self.outputs)
            # At 0, such a parameter would have no gradient.
            self.start[positive] = np.maximum(np.abs(self.start[positive]), 2 * ROUNDING)
            self.start[zero] = 0

    def bounded(self, parameters: Array) -> Array:
        """The rule that a vector stands for. So any optimizer keeps the class's `bounds`."""
        if self._bounds is None:
            return parameters
        positive, zero = self._bounds
        size = np.sqrt(parameters**2 + ROUNDING**2) - ROUNDING
        return np.where(positive, np.maximum(size, 0), parameters) * ~zero

    def values(self, population: Array) -> Array:
        population = np.asarray(population, np.float32)
        members = max(1, ROWS_IN_ONE_PASS // self.rows)
        risks = [
            self._risk(population[first : first + members])
            for first in range(0, len(population), members)
        ]
        return self._penalised(np.concatenate(risks), population)

    def value_and_gradient(self, parameters: Array) -> tuple[float, Array]:
        parameters = np.asarray(parameters, np.float32)
        raw, gradient = self._differentiate(parameters, self.inputs, self.truth, None)
        return float(self._penalised(self.problem.risk(raw, self.truth), parameters)), gradient

    def gradient(self, parameters: Array, batch: Array) -> Array:
        inputs, truth = self.inputs[batch], self.truth.take(batch)
        return self._differentiate(parameters, inputs, truth, self.random)[1]

    def checkpoint(self, parameters: Array) -> bool:
        self._epochs += 1
        held_out, raw = self.problem.held_out, None
        if held_out is not None:
            if self._held_out is None:
                self._held_out = self.hypothesis.expand(held_out.features.matrix)
            raw = self.hypothesis.forward(self.bounded(parameters), self._held_out, self.outputs)
        stop = self.problem.after(self._epochs, raw, patience=20 + self._epochs // 3)
        if self.problem.stopping.best_step == self._epochs:
            self.best = np.array(parameters)
        return stop

    def _risk(self, parameters: Array) -> Array:
        raw = self.hypothesis.forward(self.bounded(parameters), self.inputs, self.outputs)
        return self.problem.risk(raw, self.truth)

    def _penalised(self, risk: Array, parameters: Array) -> Array:
        return risk / self.unit + self.shrinkage / 2 * np.sum(parameters**2, axis=-1)

    def _differentiate(
        self, parameters: Array, inputs: Array, truth: Truth, noise: np.random.Generator | None
    ) -> tuple[Array, Array]:
        raw, pullback = self.hypothesis.backward(
            self.bounded(parameters), inputs, self.outputs, noise
        )
        upstream = self.loss.gradient(self.problem.scores(raw), truth)
        shares = truth.weights[:, None] * (self._gradient_scale / len(truth))
        gradient = pullback((upstream * shares).astype(np.float32))
        if self._bounds is not None:
            positive, zero = self._bounds
            gradient *= np.where(positive, parameters / np.sqrt(parameters**2 + ROUNDING**2), ~zero)
        return raw, gradient + self.shrinkage * parameters if self.shrinkage else gradient
