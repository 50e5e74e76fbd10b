"""Turns the objects among an estimator's parameters into names, with the parts that they name."""

import re
from typing import Any, get_origin

from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from outsample.api import (
    HypothesisClass,
    Part,
)
from outsample.errors import InputError
from outsample.model.estimator import GivenEstimator
from outsample.registry import KIND_OF_SETTING, Registry
from outsample.spec import Spec
from outsample.spec.section import PartName, several

BY_COLUMN = re.compile("transformers|monoton.*|interaction_c.*|cat(egorical)?_features?")
"""Parameters that pick columns, in scikit-learn and in the boosters' own estimators."""


def named(settings: dict[str, Any], registry: Registry) -> tuple[dict[str, Any], Registry]:
    """The settings as a spec takes them, and a registry that knows each name in them."""
    parts: list[Part] = []

    def name(key: str, value: Any) -> PartName:
        if isinstance(value, str | dict):
            return value
        if key == "hypothesis" and hasattr(value, "fit") and not isinstance(value, Part | type):
            value = _adapted(value, registry.including(parts))
        if not isinstance(value, kind := KIND_OF_SETTING[key]):
            raise InputError(
                f"`{key}` takes a name or an object ({kind.__name__}), but is {value!r}."
                + f" Pass {getattr(value, '__name__', '')}()." * isinstance(value, type)
            )
        if isinstance(value, GivenEstimator):
            parts.append(value)
            return value.name
        if repr(value.__pydantic_private__) != repr(value.configured({}).__pydantic_private__):
            raise InputError(
                f"Each trial makes a {type(value).__name__} anew from its fields, so its private "
                "attributes would be lost. Make them fields."
            )
        parts.append(type(value).model_construct())
        return {"name": getattr(value, "name", ""), **value.settings}

    written = {
        key: [name(key, each) for each in several(value)] if _repeatable(key) else name(key, value)
        for key, value in settings.items()
        if key in KIND_OF_SETTING
    }
    return settings | written, registry.including(parts)


def _repeatable(key: str) -> bool:
    return get_origin(Spec.model_fields[key].annotation) is tuple


def _adapted(estimator: Any, registry: Registry) -> GivenEstimator:
    if not hasattr(estimator, "get_params") or not (
        is_classifier(estimator) or is_regressor(estimator)
    ):
        raise InputError(f"`hypothesis` has {estimator!r}, which is no classifier or regressor.")
    for key, value in estimator.get_params().items():
        unset = value is None or (isinstance(value, str) and value in ("from_dtype", "auto"))
        if not unset and BY_COLUMN.fullmatch(key.rpartition("__")[2]):
            raise InputError(
                f"`{key}` of {type(estimator).__name__} picks columns, but an estimator in "
                "`hypothesis` gets encoded features, in another order. Leave it out, or transform "
                "the columns in a Pipeline that ends in Outsample's estimator."
            )
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", type(last).__name__)
    label, count = "_".join(words).lower(), 1
    while registry.find(HypothesisClass, label):
        label = "_".join([*words, str(count := count + 1)]).lower()
    outcome = "class" if is_classifier(estimator) else "number"
    return GivenEstimator(label=label, outcome=outcome, prototype=estimator)
