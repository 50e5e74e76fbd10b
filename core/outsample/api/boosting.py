"""What the boosting libraries share: any differentiable loss, derived features, and storage."""

import math
import zlib
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from outsample.api.arrays import Array, Arrays, changed_rows
from outsample.api.derived import Derivation, Derived, screening
from outsample.api.encoder import Features
from outsample.api.hypothesis import HypothesisClass, Shape
from outsample.api.link import Link
from outsample.api.problem import Problem

ROUNDS_BETWEEN_CHECKS = 5
MOST_DERIVED = 12_000_000  # values in all rows; making them takes several copies


@dataclass(frozen=True)
class Boosted:
    """A booster's fitted state."""

    booster: Any
    arrays: Arrays

    @cached_property
    def derived(self) -> Derived:
        return Derived(self.arrays)

    def __getstate__(self) -> dict[str, Any]:
        return {"booster": self.booster, "arrays": self.arrays}


class LossDerivatives:
    """The training loss's gradient and hessian by unit-scale outputs, which start at zero.

    It has the training rows' `weights`, whose mean is 1, and the number of `outputs` for a row.
    """

    def __init__(self, problem: Problem) -> None:
        assert problem.loss is not None
        self._problem, self._loss, self._truth = problem, problem.loss, problem.train.truth
        self.weights = self._truth.weights / self._truth.weights.mean()
        self.outputs = len(problem.offset)
        # Scaled so that penalties and the least leaf weight mean the same under every loss.
        start = problem.scores(np.zeros((len(self._truth), self.outputs)))
        hessian = self._loss.curvature(start, self._truth)
        if problem.link is Link.LOGIT:
            self._unit = 1.0
        elif hessian is not None:
            self._unit = float(np.mean(hessian)) * problem.scale**2
        else:
            gradient = self._loss.gradient(start, self._truth)
            self._unit = float(np.sqrt(np.mean(gradient**2))) * problem.scale or 1.0

    def __call__(self, raw: Array) -> tuple[Array, Array]:
        """The gradient and the hessian's diagonal: both weighted, and (rows, outputs)."""
        problem, weights = self._problem, self.weights[:, None]
        scores = problem.scores(raw.reshape(-1, self.outputs).astype(np.float64))
        gradient = self._loss.gradient(scores, self._truth) * (problem.scale / self._unit)
        hessian = self._loss.curvature(scores, self._truth)
        hessian = (
            np.ones_like(gradient) if hessian is None else hessian * (problem.scale**2 / self._unit)
        )
        if self.outputs > 1:  # all classes step at once, and would overshoot
            hessian = hessian * self.outputs / (self.outputs - 1)
        return weights * gradient, weights * np.maximum(hessian, 1e-12)


class Booster(Derivation, HypothesisClass):
    """Give a name, a bias and a `file`, and write `boost`, `raw`, `to_bytes` and `from_bytes`.

    The target's scale and best constant, derived features, early stopping and checked storage are
    handled for you. Fit each tree to `LossDerivatives`, and any loss with a gradient trains it.
    """

    takes = "codes"
    own_loss = None
    file: ClassVar[str]
    """The booster's name in a model's folder. One that ends in .txt must hold text."""
    formerly: ClassVar = {"counts": False}
    added_in: ClassVar = {"counts": "0.6"}
    renamed: ClassVar = {
        "rate": "learning_rate",
        "rounds": "n_estimators",
        "features": "feature_fraction",
        "l2": "reg_lambda",
        "target_means": "target_encoding",
    }

    learning_rate: PositiveFloat = 0.1
    n_estimators: PositiveInt = 2000
    """The most; held-out rows usually stop it sooner."""
    feature_fraction: float = Field(default=0.7, gt=0, le=1)
    """The share of features that a tree, or a split, may choose from."""
    reg_lambda: NonNegativeFloat = 1.0

    @property
    def representation(self) -> str:
        return "all_codes" if self.counts and self.takes == "codes" else self.takes

    @property
    def imports(self) -> tuple[str, ...]:
        return self.requires + ("scipy.spatial",) * bool(self.neighbors)

    def most_rows(self, shape: Shape) -> float:
        added = self.derived_width(shape) - screening.width(shape)
        return MOST_DERIVED / added if added else math.inf

    @abstractmethod
    def boost(self, problem: Problem) -> Any:
        """Add trees until `finished`, and return the booster cut to `problem.stopping.best_step`.

        The problem's features include the derived ones. The booster must pickle.
        """

    @abstractmethod
    def raw(self, booster: Any, features: Features) -> Array:
        """The sum of the trees, for each row and output."""

    @abstractmethod
    def to_bytes(self, booster: Any) -> bytes:
        """In the library's own format. Given a path, it may fail on one that is not ASCII."""

    @abstractmethod
    def from_bytes(self, content: bytes) -> Any: ...

    def width(self, shape: Shape) -> int:
        """About how many features `boost` is given, for `seconds`."""
        return self.derived_width(shape)

    def due(self, rounds: int) -> bool:
        """Whether to ask `finished` after so many rounds. Asking after each would be slow."""
        return rounds % ROUNDS_BETWEEN_CHECKS == 0 or rounds == self.n_estimators

    def finished(self, problem: Problem, rounds: int, held_out_raw: Array | None) -> bool:
        """Record `raw` for the held-out rows, or None without any. True means stop."""
        patience = 10 + 1.5 / self.learning_rate + rounds / 10
        return problem.after(rounds, held_out_raw, patience) or rounds >= self.n_estimators

    def fit(self, problem: Problem) -> Boosted:
        learned, problem = self.derive(problem)
        booster = self.boost(problem)
        return Boosted(booster, learned.arrays | {"offset": problem.offset, "scale": problem.scale})

    def predict(self, state: Boosted, features: Features) -> Array:
        raw = self.raw(state.booster, state.derived.features(features))
        raw = raw.reshape(len(features.matrix), -1).astype(np.float64)
        return state.arrays["offset"] + state.arrays["scale"] * raw

    def predict_path(self, state: Boosted, features: Features) -> Array:
        changed = changed_rows(screening.columns(features, state.arrays["kept"]).matrix)
        return self.predict(state, features.take(changed))[np.cumsum(changed) - 1]

    def save(self, state: Boosted, folder: Path) -> None:
        (folder / self.file).write_bytes(content := self.to_bytes(state.booster))
        super().save(state.arrays | {"crc32": np.array(zlib.crc32(content))}, folder)

    def load(self, folder: Path) -> Boosted:
        arrays, content = super().load(folder), (folder / self.file).read_bytes()
        if self.file.endswith(".txt"):  # git on Windows may have changed its line ends
            content = content.replace(b"\r\n", b"\n")
        # The libraries can crash the process on a damaged file. Release 0.3.0 wrote no checksum.
        if arrays.pop("crc32", checksum := zlib.crc32(content)) != checksum:
            raise ValueError(f"{self.file} has changed since it was saved")
        return Boosted(self.from_bytes(content), arrays)
