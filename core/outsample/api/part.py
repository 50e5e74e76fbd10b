"""What every kind of plugin part has: a name, typed parameters and a search space."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from outsample.errors import InputError, refusal


class Trial(Protocol):
    """The suggest methods of an Optuna trial. Names need only be unique within one part."""

    def suggest_float(self, name: str, low: float, high: float, *, log: bool = False) -> float: ...

    def suggest_int(self, name: str, low: int, high: int, *, log: bool = False) -> int: ...

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any: ...


class Part(BaseModel):
    """An immutable, named part. Its annotated fields are its parameters, each with a default.

    Users set parameters as `name:key=value`. The docstring's first line is shown to them.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    kind: ClassVar[str]
    hook: ClassVar[str]
    name: ClassVar[str]
    requires: ClassVar[tuple[str, ...]] = ()
    """Libraries that the part imports only when it works. It is skipped where one is absent."""
    formerly: ClassVar[Mapping[str, Any]] = {}
    """For a parameter that was added later, the value that acts as the part did before. A model
    that was stored without the parameter is loaded with this value."""
    added_in: ClassVar[Mapping[str, str]] = {}
    """For a parameter in `formerly`, the release of Outsample that it came with, if after 0.4.
    Runs that were recorded before that release are resumed and rebuilt with its former value."""
    renamed: ClassVar[Mapping[str, str]] = {}
    """For a parameter's former name, its name now. It adds to those of the base classes. Stored
    models and runs are read through it, and a user who gives the former name is told the new."""

    def suggest(self, trial: Trial) -> None:
        """Declare the search space: suggest a value under each searched parameter's name."""

    def prepare(self) -> None:
        """Called before the search if it was named: fetch what it needs, or raise InputError."""

    def miniature(self, scratch: Path) -> Self:
        """A copy for `outsample plugins check`: quick, and in need of no download."""
        return self

    def configured(self, values: Mapping[str, Any]) -> Self:
        """A copy with these parameters set. Raises InputError for a wrong name or value."""
        subject = f'the {self.kind} "{self.name}"'
        if stale := [f'"{k}" is now "{new}"' for k in values if (new := self.name_now(k)) != k]:
            raise InputError(f"In {subject}, {', '.join(stale)}.")
        try:
            return type(self)(**{**self.settings, **values})
        except ValidationError as error:
            raise refusal(error, type(self), subject) from None

    @classmethod
    def former_values(cls, release: str | None = None) -> dict[str, Any]:
        """`formerly`, with those of the base classes: of the parameters added after `release`."""

        def number(written: str) -> list[int]:
            return [int(each) for each in written.split(".")]

        return {
            key: value
            for base in reversed(cls.__mro__)
            for key, value in vars(base).get("formerly", {}).items()
            if release is None
            or number(vars(base).get("added_in", {}).get(key, "0.4")) > number(release)
        }

    @classmethod
    def name_now(cls, parameter: str) -> str:
        """The present name of a parameter that may have been `renamed`."""
        if parameter not in cls.model_fields:
            for base in cls.__mro__:
                if parameter in vars(base).get("renamed", ()):
                    return str(vars(base)["renamed"][parameter])
        return parameter

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters that were set, as opposed to left at their defaults."""
        return {key: value for key, value in self if key in self.model_fields_set}

    @property
    def summary(self) -> str:
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    @property
    def imports(self) -> tuple[str, ...]:
        """The modules that a worker imports before it starts the clock of a fit."""
        return self.requires

    @property
    def install_command(self) -> str | None:
        """The command that installs what the part lacks, or None if it can run."""
        absent = [
            library for library in self.requires if find_spec(library.partition(".")[0]) is None
        ]
        return f"pip install {' '.join(absent)}" if absent else None

    def overrides(self, base: type["Part"], method: str) -> bool:
        return getattr(type(self), method) is not getattr(base, method)

    def __str__(self) -> str:
        pairs = ",".join(
            f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in self.settings.items()
            if value is not None or type(self).model_fields[key].default is not None
        )
        return f"{self.name}:{pairs}" if pairs else self.name
