"""Keeps secrets out of the parameters that Prefect records for a flow."""

from collections.abc import Mapping
from typing import Any, TypeVar

from prefect import Flow

from outsample.spec.data import without_secrets

F = TypeVar("F", bound=Flow[Any, Any])


class RedactingFlow(Flow[Any, Any]):
    """Prefect records and logs a dict as it was passed, before it has become a spec."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(*map(_safe, args), **{k: _safe(v) for k, v in kwargs.items()})

    def with_options(self, **options: Any) -> Any:
        return discreet(super().with_options(**options))


def _safe(value: Any) -> Any:
    return without_secrets(value) if isinstance(value, Mapping) else value


def discreet(flow: F) -> F:
    flow.__class__ = RedactingFlow  # type: ignore[assignment]
    return flow
