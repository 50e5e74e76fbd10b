"""The contract of a hypothesis class: which rules there are."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from outsample.api.arrays import Array, changed_rows, load_arrays, save_arrays
from outsample.api.encoder import Features
from outsample.api.loss import Loss
from outsample.api.optimizer import Objective, Offer, Optimizer
from outsample.api.part import Part
from outsample.api.problem import Problem


@dataclass(frozen=True)
class Shape:
    """The size of one fit, from which a class chooses and prices its starting points."""

    rows: int
    columns: Mapping[str, int]
    """How many input columns there are of each kind."""
    classes: int
    """0 when the target is not a class."""
    distinct: Sequence[int]
    """How many values each input column takes."""
    widths: Mapping[str, int] = field(default_factory=dict)
    """For each kind of column, the largest `Encoder.width` among its encoders."""
    skewed: bool = False
    """Whether the target is a positive number with a long upper tail, as prices have."""
    epochs: int | None = None
    """The passes over the rows that the optimizer will make, if it says."""
    starts: Mapping[str, Sequence["Start"]] = field(default_factory=dict)
    """Those of `Task.starts`."""

    @property
    def width(self) -> int:
        """About how many features the columns make, before one-hot or piecewise expansion."""
        return sum(count * self.widths.get(kind, 1) for kind, count in self.columns.items())

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1


@dataclass(frozen=True)
class Start:
    """Parameters worth trying before any tuning. Starts run in order of worth for their seconds."""

    parameters: Mapping[str, Any] = field(default_factory=dict)
    worth: float = 1.0
    """How much it usually adds to an ensemble: 1 for an ordinary learner, 30 for the best."""
    optimizers: Sequence[str] = ()
    """Optimizers that suit it, as `name:key=value`, best first. Empty means any."""
    loss: str | None = None
    """A surrogate to train under. The start is skipped where that loss does not suit the target."""
    grows: bool = False
    """Whether it gains more than others from more rows. Where samples choose the long fit, one
    such start is always among them."""


@dataclass(frozen=True)
class Capacity:
    """The parameter that the report's complexity slider turns."""

    parameter: str
    values: Sequence[float]
    """From the simplest rule to the most flexible."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Other parameters to set meanwhile."""


class HypothesisClass(Part):
    """A set of rules. Define `fit` and `predict`, or subclass `Parametric` or `ScikitLearnClass`.

    Fitting happens in worker processes, so the fitted state must pickle. The stored model holds
    only what `save` writes.
    """

    kind = "hypothesis class"
    hook = "outsample_hypothesis_classes"

    bias: ClassVar[str]
    """One sentence: what the class assumes about the world."""
    outcomes: ClassVar[tuple[str, ...]] = ("class", "number")
    takes: ClassVar[str] = "scaled"
    """Its representation: "codes", "standard", "scaled", "piecewise", "wide", or a plugin's."""
    column_kind: ClassVar[str | None] = None
    """A kind of column, such as "image", without which it cannot be used."""
    costly: ClassVar[bool] = False
    """Whether one fit can use the whole budget and every core. It must then stop by its deadline.
    Where such a class is searched, all but small data sets get one fold, whose model ships."""
    threaded: ClassVar[bool] = False
    """Whether a fit is quicker with more `Problem.threads`. It gets them if one is too slow."""
    seconds_to_import: ClassVar[float] = 0.0
    """A guess at what its `imports` cost each worker, once."""
    reuses_scores: ClassVar[bool] = False
    """Whether `predict` gives just the held-out scores that `fit` gave to `Stopping.after`. They
    are then not predicted again."""
    varies: ClassVar[bool] = False
    """Whether the seed changes its fits so much that the model should average several of them."""
    own_loss: ClassVar[str | None] = "none"
    """The name of the criterion built into `fit`; None if it trains on `problem.loss`."""
    capacity: ClassVar[Capacity | None] = None
    """Without one, the slider turns the number of steps, if the class takes steps."""

    @property
    def representation(self) -> str:
        """Override this where the representation depends on a parameter."""
        return self.takes

    @property
    def summary(self) -> str:
        return self.bias

    def offers(self, loss: Loss | None) -> set[Offer]:
        """What an optimizer can use under this training loss. None stands for `own_loss`."""
        fits = loss is None if self.own_loss else loss is not None and loss.differentiable
        return {Offer.PROCEDURE} if fits else set()

    def unsuited(self, shape: Shape) -> str | None:
        """Why the class cannot learn from such a table, if it cannot."""
        return None

    def constrained(self) -> Self | None:
        """The form of it whose scores never fall as a feature that is `Features.increasing` rises.

        A class with none is left out of a search under --increasing or --decreasing.
        """
        return None

    def most_rows(self, shape: Shape) -> float:
        """Beyond this many rows it would take too much memory, and trains on a sample."""
        return math.inf

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start()]

    def seconds(self, shape: Shape) -> float:
        """A guess at one fit's time on one core. It orders the starts; measurements replace it."""
        return 0.05 + 2e-6 * shape.rows * shape.width

    def least_seconds(self, shape: Shape) -> float:
        """The same for a fit that a deadline hurries. With less time, it gets fewer rows."""
        return self.seconds(shape)

    def train(self, problem: Problem, optimizer: Optimizer) -> Any:
        """Have the optimizer find a rule, and return the fitted state."""
        return optimizer.minimize(Objective(problem, self.fit))

    def fit(self, problem: Problem) -> Any:
        """The class's own procedure. Returns the fitted state: by default, a dict of arrays."""
        raise NotImplementedError

    @abstractmethod
    def predict(self, state: Any, features: Features) -> Array:
        """Raw scores, (rows, outputs); or, under `own_loss`, predictions, (rows, width)."""

    def predict_path(self, state: Any, features: Features) -> Array:
        """`predict`, for the rows of an explanation: most differ from the last in one column.

        Override it where that allows a faster way. By default, a repeated row is predicted once.
        """
        matrix = features.matrix
        if not isinstance(matrix, np.ndarray):
            return self.predict(state, features)
        changed = changed_rows(matrix)
        return np.asarray(self.predict(state, features.take(changed)))[np.cumsum(changed) - 1]

    def save(self, state: Any, folder: Path) -> None:
        """Write the state into an empty folder, in a format that runs no code when read."""
        save_arrays(state, folder / "arrays.npz")

    def load(self, folder: Path) -> Any:
        return load_arrays(folder / "arrays.npz")
