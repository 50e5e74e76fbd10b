"""First-order optimizers on minibatches, written to the Array API."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from outsample.api import Array, Objective, Offer, Optimizer, Trial, namespace

Step = Callable[[Array, Array, float], Array]
"""Takes the parameters, a gradient and the present rate, and gives the change to subtract."""

WARM_UP = 0.05
PIECE = 2**17  # parameters
AVERAGE_EVERY = 4  # steps


class Descent(Optimizer):
    """The rate warms up, then falls to zero by the last epoch or by the deadline.

    A running average of the parameters is offered after each epoch, and the best one is kept.
    """

    needs = Offer.GRADIENTS
    on_tensors = True
    elementwise: ClassVar[bool] = False
    """Whether a parameter's step depends on no other's gradient."""

    rate: PositiveFloat
    batch: PositiveInt = 128
    epochs: PositiveInt | None = None
    """By default, about 1,000 steps, within 12 to 300 epochs."""

    @property
    def passes(self) -> int | None:
        return self.epochs

    @abstractmethod
    def stepper(self, start: Array) -> Step:
        """A new step function, which holds the optimizer's memory."""

    def pieces(self, objective: Objective) -> list[tuple[slice, Step]]:
        """Stretches that cover the vector, each with its own step function."""
        start, size = objective.start, objective.start.shape[0]
        # A piece at a time stays in the processor's cache, which a large network would not.
        length = PIECE if self.elementwise and str(start.device) == "cpu" else size
        pieces = [slice(at, min(at + length, size)) for at in range(0, size, length)]
        return [(piece, self.stepper(start[piece])) for piece in pieces]

    def minimize(self, objective: Objective) -> Array:
        parameters, average = objective.start * 1, objective.start * 1
        pieces = self.pieces(objective)
        per_epoch = math.ceil(objective.rows / self.batch)
        epochs = self.epochs or min(300, max(12, 1000 // per_epoch))
        total, step = epochs * per_epoch, 0
        every = min(AVERAGE_EVERY, per_epoch)
        for _ in range(epochs):
            for batch in objective.batches(self.batch):
                step += 1
                done = max((step - 0.5) / total, objective.time_used())
                rate = self.rate * max(0.0, min(done / WARM_UP, (1 - done) / (1 - WARM_UP)))
                gradient = objective.gradient(parameters, batch)
                for piece, step_for in pieces:
                    part, mean = parameters[piece], average[piece]
                    part -= step_for(part, gradient[piece], rate)
                    if step % every == 0:
                        mean += (part - mean) * min(1.0, 8 * every / step)
                if done >= 1:
                    break
            if objective.checkpoint(average):
                break
        return objective.best


class GradientDescent(Descent):
    """Plain steps down the gradient, clipped to unit length."""

    name = "gradient_descent"

    rate: PositiveFloat = 0.3

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("rate", 0.03, 1.0, log=True)

    def stepper(self, start: Array) -> Step:
        return lambda _, gradient, rate: rate * _clipped(gradient)


class Momentum(Descent):
    """Gradient descent that keeps a share of its last step."""

    name = "momentum"

    rate: PositiveFloat = 0.05
    momentum: float = Field(default=0.9, ge=0, lt=1)

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("rate", 0.01, 0.3, log=True)

    def stepper(self, start: Array) -> Step:
        velocity = namespace(start).zeros_like(start)

        def step(_: Array, gradient: Array, rate: float) -> Array:
            nonlocal velocity
            velocity = self.momentum * velocity + _clipped(gradient)
            return rate * velocity

        return step


def _clipped(gradient: Array) -> Array:
    return gradient / max(1.0, float(gradient @ gradient) ** 0.5)


class Adam(Descent):
    """Steps scaled for each parameter by its recent gradients."""

    name = "adam"
    elementwise = True
    renamed: ClassVar = {"beta1": "beta_1", "beta2": "beta_2"}

    rate: PositiveFloat = 0.01
    beta_1: float = Field(default=0.9, ge=0, lt=1)
    beta_2: float = Field(default=0.95, ge=0, lt=1)

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("rate", 0.002, 0.02, log=True)

    def stepper(self, start: Array) -> Step:
        xp = namespace(start)
        mean, square, steps = xp.zeros_like(start), xp.zeros_like(start), 0

        def step(_: Array, gradient: Array, rate: float) -> Array:
            nonlocal mean, square, steps
            steps += 1
            # Both are kept as decayed sums. The constant stops either from becoming subnormal,
            # which is many times slower to compute with.
            gradient = gradient + 1e-12
            mean *= self.beta_1
            mean += gradient
            square *= self.beta_2
            gradient *= gradient
            square += gradient
            root = math.sqrt((1 - self.beta_2) / (1 - self.beta_2**steps))
            spread = xp.sqrt(square)
            spread += 1e-8 / root
            change = mean / spread
            change *= rate * (1 - self.beta_1) / (1 - self.beta_1**steps) / root
            return change

        return step


class AdamW(Adam):
    """Adam, with the parameters also decayed towards zero at each step."""

    name = "adamw"
    renamed: ClassVar = {"decay": "weight_decay"}

    weight_decay: NonNegativeFloat = 0.02

    def suggest(self, trial: Trial) -> None:
        super().suggest(trial)
        trial.suggest_float("weight_decay", 0.003, 0.5, log=True)

    def stepper(self, start: Array) -> Step:
        adam = super().stepper(start)
        return lambda at, gradient, rate: adam(at, gradient, rate) + (rate * self.weight_decay) * at
