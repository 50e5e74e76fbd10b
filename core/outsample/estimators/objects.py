"""Turns the objects among an estimator's parameters into names, with the parts that they name."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline

from outsample.api import (
    Array,
    Encoder,
    Ensembler,
    HypothesisClass,
    Labeler,
    Loss,
    Optimizer,
    Part,
    SplitRows,
    Splitter,
)
from outsample.errors import InputError
from outsample.model.estimator import GivenEstimator
from outsample.registry import Registry
from outsample.spec.section import PartName

KINDS: dict[str, type[Part]] = {
    "hypothesis": HypothesisClass,
    "loss": Loss,
    "training_loss": Loss,
    "optimizer": Optimizer,
    "encoder": Encoder,
    "labeler": Labeler,
    "cv": Splitter,
    "ensembler": Ensembler,
}


def named(settings: dict[str, Any], registry: Registry) -> tuple[dict[str, Any], Registry]:
    """The settings as a spec takes them, and a registry that knows each name in them."""
    parts: list[Part] = []

    def name(key: str, value: Any) -> PartName:
        if isinstance(value, str | dict):
            return value
        if key == "hypothesis" and hasattr(value, "fit") and not isinstance(value, Part | type):
            value = _adapted(value, registry.including(parts))
        if not isinstance(value, kind := KINDS[key]):
            raise InputError(
                f"`{key}` takes a name or an object ({kind.__name__}), but is {value!r}."
                + f" Pass {getattr(value, '__name__', '')}()." * isinstance(value, type)
            )
        if isinstance(value, GivenEstimator):
            parts.append(value)
            return value.name
        parts.append(type(value).model_construct())
        return {"name": getattr(value, "name", ""), **value.settings}

    written = {
        key: [name(key, each) for each in value] if _is_list(value) else name(key, value)
        for key, value in settings.items()
        if key in KINDS
    }
    return settings | written, registry.including(parts)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | np.ndarray | type({}.keys()) | type({}.values()))


def _adapted(estimator: Any, registry: Registry) -> GivenEstimator:
    if not hasattr(estimator, "get_params") or not (
        is_classifier(estimator) or is_regressor(estimator)
    ):
        raise InputError(f"`hypothesis` has {estimator!r}, which is no classifier or regressor.")
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", type(last).__name__)
    label, count = "_".join(words).lower(), 1
    while registry.find(HypothesisClass, label):
        label = "_".join([*words, str(count := count + 1)]).lower()
    outcome = "class" if is_classifier(estimator) else "number"
    return GivenEstimator(label=label, outcome=outcome, prototype=estimator)


class GivenFolds(Splitter):
    """Folds as positions among the rows that `fit` was given."""

    name = "cv"

    pairs: Any = Field(exclude=True)

    @staticmethod
    def of(cv: Any, X: Any, y: Any, groups: Any) -> "GivenFolds":
        """From a scikit-learn splitter, or pairs of positions or of masks."""
        try:
            every = np.arange(len(y))
            pairs = check_cv(cv).split(X, y, **({} if groups is None else {"groups": groups}))
            return GivenFolds(pairs=[(every[train], every[held_out]) for train, held_out in pairs])
        except (ValueError, IndexError, TypeError) as error:
            hint = " Name their column with `group`." * ("groups" in str(error))
            raise InputError(f"Cannot make folds of `cv`: {error}{hint}") from error

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        """Less the rows that were left out, for having no target or no weight."""
        for pair in self.pairs:
            train, held_out = (np.flatnonzero(np.isin(rows.positions, side)) for side in pair)
            yield train, held_out
