"""What the PyTorch classes share. The project's own losses and optimizers train them."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from outsample.api import (
    Array,
    Arrays,
    Features,
    HypothesisClass,
    Loss,
    Offer,
    Optimizer,
    Problem,
    Sample,
    Shape,
    Start,
    Truth,
)
from outsample_plugins import tensors

FIRST = 1e4  # a worth that puts a start before those of the classes for tables
FEWEST_STEPS = 100


class Fitted:
    """Arrays, and the network that is built from them when it is first needed."""

    def __init__(self, arrays: Arrays, threads: int | None = None) -> None:
        self.arrays, self.threads = arrays, threads
        self.network: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, (self.arrays,)


class Neural(HypothesisClass):
    """Define `build`. Its network maps a block of the representation to unit-scale outputs.

    A class whose predictions are not such outputs also defines `lesson` and `answer`.
    """

    requires: ClassVar[tuple[str, ...]] = ("torch",)
    costly = True
    own_loss: ClassVar[str | None] = None
    batch: ClassVar[int] = 64
    epochs: ClassVar[int] = 60
    """The most that are worth running. A deadline shortens the schedule."""
    decay: ClassVar[float] = 0.02
    half_precision: ClassVar[bool] = True
    """Whether training may compute in bfloat16, where the processor has it."""
    decays_to_start: ClassVar[bool] = False
    """Whether weights decay towards their first values, and not towards zero."""

    @property
    def pace(self) -> float:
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

    def lesson(
        self, network: Any, design: Arrays, rows: Sample, noise: np.random.Generator | None
    ) -> tuple[Array, Truth]:
        """Raw scores as a tensor, and what the training loss is to compare them with."""
        return _scores(network(rows.features.matrix, noise), design), rows.truth

    def answer(self, network: Any, design: Arrays, matrix: Array) -> Array:
        order = np.argsort(self.lengths(matrix), kind="stable")
        blocks = np.array_split(order, math.ceil(len(order) / self.batch))
        scores = [_scores(network(matrix[block], None), design).numpy() for block in blocks]
        return np.concatenate(scores)[np.argsort(order)]

    def offers(self, loss: Loss | None) -> set[Offer]:
        return {Offer.TENSORS} if super().offers(loss) else set()

    def starts(self, shape: Shape) -> Sequence[Start]:
        batch = min(self.batch, max(8, shape.rows // 8))
        epochs = max(self.epochs, math.ceil(FEWEST_STEPS * batch / shape.rows))
        settings = f"batch={batch},epochs={epochs}"
        adaptive = [
            f"adamw:{settings},beta2=0.98,decay={self.decay}",
            f"adam:{settings},beta2=0.98",
        ]
        return [
            Start({}, FIRST, [*adaptive, f"momentum:{settings}", f"gradient_descent:{settings}"])
        ]

    def seconds(self, shape: Shape) -> float:
        return 3.0  # it keeps to any deadline, and this is the least that teaches it anything

    def train(self, problem: Problem, optimizer: Optimizer) -> Fitted:
        from outsample_plugins.hypotheses.neural.training import trained

        return Fitted(trained(self, problem, optimizer), problem.threads)

    def predict(self, state: Fitted, features: Features) -> Array:
        import torch

        if state.network is None:
            with torch.random.fork_rng():
                state.network = tensors.restored(self.build(state.arrays), state.arrays)
        with torch.no_grad(), tensors.threads(state.threads), tensors.full_precision():
            return self.answer(state.network, state.arrays, features.matrix)

    def save(self, state: Fitted, folder: Path) -> None:
        super().save(state.arrays, folder)

    def load(self, folder: Path) -> Fitted:
        return Fitted(super().load(folder))


def _scores(raw: Array, design: Arrays) -> Array:
    raw = raw.cpu().double()
    return raw.new_tensor(design["offset"]) + raw.new_tensor(design["scale"]) * raw
