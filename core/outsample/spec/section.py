"""What the sections of a spec share."""

from collections.abc import Iterator, Sequence, Set, ValuesView
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict


def several(value: Any) -> list[Any]:
    """One value, or any collection of them, as a list."""
    value = value.tolist() if hasattr(value, "tolist") else value
    many = isinstance(value, Sequence | Set | ValuesView | Iterator) and not isinstance(value, str)
    return list(value) if many else [] if value is None else [value]


def _named(value: Any) -> Any:
    if not isinstance(value, str | dict):
        kind = value.__name__ if isinstance(value, type) else type(value).__name__
        raise ValueError(
            f'A part is given by its name, as in "lightgbm" or "quantile:q=0.9", and not as '
            f"a {kind}. The estimators take objects, but a recorded run must be able to find its "
            "parts again: `outsample plugins new` makes a package for one of your own."
        )
    return value


PartName: TypeAlias = Annotated[str | dict[str, Any], BeforeValidator(_named)]
"""`name:key=value,key=value`, or a table with the key `name` and the parameters."""
Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(several)]
PartNames: TypeAlias = Annotated[tuple[PartName, ...], BeforeValidator(several)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Versioned(Section):
    as_of: Literal["0.3"] | None = None
    """Set on a run that this release recorded, to rebuild or resume it as it began: the rows are
    split by their inputs alone, a lagged target has no level, and --refit keeps the encoders."""
    defaults_of: Literal["0.5"] | None = None
    """Set on a run that this release or 0.4 recorded: its parts keep the defaults of that time."""
