"""A plain scikit-learn estimator as a hypothesis class, which needs no package to be loaded."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from outsample.api import Problem, ScikitLearnClass
from outsample.errors import InputError

PACKAGE = "scikit-learn"
"""Stands for it in a manifest."""


class UntrustedTypesError(InputError):
    def __init__(self, name: str, types: Sequence[str]) -> None:
        super().__init__(name, types)
        self.name, self.types = name, list(types)

    def __str__(self) -> str:
        return (
            f'The model\'s "{self.name}" holds types from outside scikit-learn. If you trust them '
            f"and the folder, load it in Python: load_model(folder, trusted={self.types!r})"
        )


class GivenEstimator(ScikitLearnClass):
    """An estimator with the parameters that it was given."""

    bias = "That of the estimator that was given."
    takes = "standard"
    standardizes = False

    label: str
    outcome: str
    prototype: Any = Field(default=None, exclude=True)
    """None in a model that was loaded."""
    allowed: tuple[str, ...] = Field(default=(), exclude=True)
    """The types that whoever loads the model has said to trust."""

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.label

    @property
    def outcomes(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.outcome,)

    @property
    def trusted(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.allowed

    def estimator(self, problem: Problem) -> Any:
        from sklearn.base import clone

        return clone(self.prototype)

    def _untrusted(self, types: set[str]) -> Exception:
        return UntrustedTypesError(self.label, sorted({*self.allowed, *types}))

    def __str__(self) -> str:
        return self.label
