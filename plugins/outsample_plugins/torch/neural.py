"""What the PyTorch classes share. The project's own losses and optimizers train them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from outsample.api import (
    Array,
    Arrays,
    Features,
    Loss,
    Offer,
    Optimizer,
    Problem,
    Shape,
    Start,
)
from outsample_plugins.torch import tensors
from outsample_plugins.torch.architecture import Architecture

FIRST = 1e4  # a worth that puts a start before those of the classes for tables
FEWEST_STEPS = 100


class Fitted:
    """Arrays, and the network that is built from them when it is first needed."""

    def __init__(self, arrays: Arrays, threads: int | None = None) -> None:
        self.arrays, self.threads = arrays, threads
        self.network: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, (self.arrays,)


class Neural(Architecture):
    """Gives an architecture its starting point, its training, prediction and storage."""

    requires: ClassVar[tuple[str, ...]] = ("torch",)
    costly = True
    own_loss: ClassVar[str | None] = None
    epochs: ClassVar[int] = 60
    """The most that are worth running. A deadline shortens the schedule."""
    weight_decay: ClassVar[float] = 0.02

    def offers(self, loss: Loss | None) -> set[Offer]:
        return {Offer.TENSORS} if super().offers(loss) else set()

    def starts(self, shape: Shape) -> Sequence[Start]:
        batch = min(self.batch, max(8, shape.rows // 8))
        epochs = max(self.epochs, math.ceil(FEWEST_STEPS * batch / shape.rows))
        settings = f"batch={batch},epochs={epochs}"
        adaptive = [
            f"adamw:{settings},beta_2=0.98,weight_decay={self.weight_decay}",
            f"adam:{settings},beta_2=0.98",
        ]
        return [
            Start({}, FIRST, [*adaptive, f"momentum:{settings}", f"gradient_descent:{settings}"])
        ]

    def seconds(self, shape: Shape) -> float:
        return 3.0  # it keeps to any deadline, and this is the least that teaches it anything

    def train(self, problem: Problem, optimizer: Optimizer) -> Fitted:
        from outsample_plugins.torch.training import trained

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
