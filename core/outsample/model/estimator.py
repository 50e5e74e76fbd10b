"""A plain scikit-learn estimator as a hypothesis class, which needs no package to be loaded."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from outsample.api import Problem, ScikitLearnClass
from outsample.errors import InputError, listed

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
    as_given = True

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

        estimator, labels = clone(self.prototype), list(problem.train.truth.labels)
        for key, weights in estimator.get_params().items():
            if key.endswith("class_weight") and isinstance(weights, dict):
                if unknown := [label for label in weights if label not in labels]:
                    raise ValueError(f"`{key}` names {listed(unknown)}, which is no class")
                # It is trained on each class's position.
                estimator.set_params(**{key: {labels.index(k): w for k, w in weights.items()}})
        return estimator

    def _untrusted(self, types: set[str]) -> Exception:
        return UntrustedTypesError(self.label, sorted({*self.allowed, *types}))

    def __str__(self) -> str:
        return self.label
