"""Settings that say where the table is, how it is spelled, and what its columns are for."""

import os
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from outsample.spec.secrets import REFERENCE, URL, concealed, moved
from outsample.spec.section import Names, Versioned, several


def _location(value: Any) -> Any:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    return concealed(value) if isinstance(value, str) else value


def _token(value: Any) -> Any:
    return value if value is None or REFERENCE.fullmatch(str(value)) else moved(str(value), "token")


def _as_written(value: Any) -> Any:
    """TOML and Python give -999 as a number."""
    return [str(each) if isinstance(each, Real) else each for each in several(value)]


Cells = Annotated[tuple[str, ...], BeforeValidator(_as_written)]
Location = Annotated[str | None, BeforeValidator(_location)]
"""A path or a URL. It never holds a secret, so it is safe to record: see `spec.secrets`."""

SOURCE_SETTINGS = (
    "query",
    "sheet",
    "token",
    "encoding",
    "separator",
    "header_row",
    "data_row",
    "pad_rows",
)
"""Those that only some sources have a use for."""

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


def without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that have not been validated, made safe to record."""

    def safe(key: str, value: Any) -> Any:
        if key == "token":
            return _token(value)
        # A location may stand under a misspelt key, while a query that holds a URL is no location.
        located = key in ("data", "test") or not isinstance(value, str) or URL.match(value)
        return _location(value) if located else value

    return {key: safe(key, value) for key, value in settings.items()}


def anchored(location: str, folder: Path) -> str:
    """The location with a relative path in it, also that of an SQLite file, taken from `folder`."""
    scheme = "sqlite:///" if location.startswith("sqlite:///") else ""
    path = location.removeprefix(scheme)
    if "://" in path or REFERENCE.match(path):
        return location
    return scheme + str(folder.absolute() / Path(path).expanduser())


class TableSpec(Versioned):
    data: Location = None
    target: str | None = Field(default=None, description="The column to predict.")
    task: str | None = Field(
        default=None, description="Such as regression or clustering. Inferred from the target."
    )
    positive: str | bool | int | float | None = Field(
        default=None,
        description="The label that counts as positive, for a loss such as cost or f1.",
    )
    id: str | None = Field(
        default=None, description="A column that names each row. Never an input."
    )
    weight: str | None = Field(
        default=None, description="A column that says how much each row counts."
    )
    drop: Names = Field(default=(), description="A column to leave out. Repeatable.")
    category: Names = Field(
        default=(), description="A column to read as categories, whatever it holds. Repeatable."
    )
    images: str | None = Field(
        default=None, description="The folder that images' paths start from, if not the table's."
    )
    query: str | None = Field(
        default=None, description="The SQL query, or a table's name, where DATA is a database."
    )
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")
    format: str | None = Field(
        default=None,
        min_length=1,
        description="Such as csv or parquet, where the name of DATA does not say.",
    )
    token: Annotated[str | None, BeforeValidator(_token)] = Field(
        default=None, description="A bearer token for a web address, best written '${VARIABLE}'."
    )
    encoding: str | None = Field(
        default=None, min_length=1, description="The text encoding, if not UTF-8."
    )
    separator: str | None = Field(
        default=None, description="The character between fields, where it cannot be told."
    )
    header_row: int | None = Field(
        default=None, ge=1, description="The row that names the columns, counted from 1."
    )
    data_row: int | None = Field(
        default=None, ge=2, description="The first row of data, below a header of several rows."
    )
    pad_rows: bool = Field(
        default=False, description="Read every row that has too few fields as ending in empty ones."
    )
    keep_rows: bool = Field(
        default=False, description="Keep rows that look like totals, or like more of the header."
    )
    max_rows: int | None = Field(
        default=None,
        ge=100,
        description="Use a sample of at most so many rows. Default: all, if they fit in memory.",
    )
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark, '.' or ',', where it cannot be told."
    )
    date_order: DateOrder | None = Field(
        default=None, description="dmy, mdy or ymd, for dates such as 01/02/03."
    )
    missing: Cells = Field(default=(), description="A text that means no value. Repeatable.")
    not_missing: Cells = Field(
        default=(), description="A value, such as NA or -999, that is real. Repeatable."
    )
    numeric_target: bool = Field(
        default=False, description="Leave out the rows whose target is a word among numbers."
    )

    @model_validator(mode="after")
    def _missing_or_not(self) -> Self:
        if both := sorted(set(self.missing) & set(self.not_missing)):
            raise ValueError(f'"{both[0]}" is both --missing and --not-missing. Keep one.')
        return self
