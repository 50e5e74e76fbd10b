"""What the sections of a spec share."""

from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict

PartName: TypeAlias = str | dict[str, Any]
"""`name:key=value,key=value`, or a table with the key `name` and the parameters."""


def _several(value: Any) -> Any:
    if value is None:
        return ()
    return [value] if isinstance(value, str | dict) else value


Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_several)]
PartNames: TypeAlias = Annotated[tuple[PartName, ...], BeforeValidator(_several)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)
