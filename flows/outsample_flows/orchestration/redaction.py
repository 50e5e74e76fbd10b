"""Keeps secrets out of the parameters that Prefect records for a flow."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, ParamSpec, Self, TypeVar

from prefect import Flow

from outsample.spec.data import without_secrets

P = ParamSpec("P")
R = TypeVar("R")


class RedactingFlow(Flow[P, R]):
    """Prefect records and logs a dict as it was passed, before it has become a spec.

    So secrets leave it at the call. Overriding `serialize_parameters` would miss the log of a
    failed validation, and a parent flow's task.
    """

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(*map(_safe, args), **{k: _safe(v) for k, v in kwargs.items()})

    def with_options(self, **options: Any) -> Self:
        # Prefect's own gives a plain Flow, whatever it is called on.
        changed = copy(self)
        vars(changed).update(vars(super().with_options(**options)))
        return changed


def redacting_flow(**options: Any) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Use in place of `prefect.flow`, whose options it takes."""
    return lambda function: RedactingFlow(function, **options)


def _safe(value: Any) -> Any:
    return without_secrets(value) if isinstance(value, Mapping) else value
