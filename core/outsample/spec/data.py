"""Settings that say where the table is, and what its columns are for."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from outsample.spec.section import Names, Section


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Location = Annotated[str | None, BeforeValidator(_as_text)]


class DataSpec(Section):
    data: Location = None
    target: str | None = Field(default=None, description="The column to predict.")
    task: str | None = Field(
        default=None, description="Such as classification or regression. Inferred from the target."
    )
    positive: str | bool | int | float | None = Field(
        default=None, description="The label that counts as positive, for losses that take sides."
    )
    id: str | None = Field(
        default=None, description="A column that names each row. Never an input."
    )
    weight: str | None = Field(
        default=None, description="A column that says how much each row counts."
    )
    drop: Names = Field(default=(), description="A column to leave out. Repeatable.")
    encoding: str | None = Field(default=None, description="The text encoding, if not UTF-8.")
