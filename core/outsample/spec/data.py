"""Settings that say where the table is, how it is spelled, and what its columns are for."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from outsample.spec.secrets import REFERENCE, concealed, moved
from outsample.spec.section import Names, Section

PACKED = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.I)


def _location(value: Any) -> Any:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    return concealed(value) if isinstance(value, str) else value


def _token(value: Any) -> Any:
    return value if value is None or REFERENCE.fullmatch(str(value)) else moved(str(value), "token")


Location = Annotated[str | None, BeforeValidator(_location)]
"""A path or a URL. It never holds a secret, so it is safe to record: see `spec.secrets`."""

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]


def without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that have not been validated, made safe to record."""
    return {k: _token(v) if k == "token" else _location(v) for k, v in settings.items()}


def file_name(location: str) -> str:
    """The last part of a path or a URL, without its query.

    >>> file_name("https://example.org/files/homes.csv.gz?raw=1")
    'homes.csv.gz'
    """
    if "://" in location:
        location = re.split(r"::|\?(?=[^/?]*=)|#", location)[0].rpartition("@")[2]
    return re.split(r"[/\\]", location.rstrip("/\\"))[-1]


def anchored(location: str, folder: Path) -> str:
    """The location with a relative path in it, also that of an SQLite file, taken from `folder`."""
    scheme = "sqlite:///" if location.startswith("sqlite:///") else ""
    path = location.removeprefix(scheme)
    if "://" in path or REFERENCE.match(path):
        return location
    return scheme + str(folder.absolute() / Path(path).expanduser())


class DataSpec(Section):
    data: Location = None
    target: str | None = Field(default=None, description="The column to predict.")
    task: str | None = Field(
        default=None, description="Such as regression or clustering. Inferred from the target."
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
        default=None, description="Such as csv or parquet, where the name of DATA does not say."
    )
    token: Annotated[str | None, BeforeValidator(_token)] = Field(
        default=None, description="A bearer token for a web address, best written '${VARIABLE}'."
    )
    encoding: str | None = Field(default=None, description="The text encoding, if not UTF-8.")
    separator: str | None = Field(
        default=None, description="The character between fields, where it cannot be told."
    )
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark, '.' or ',', where it cannot be told."
    )
    date_order: DateOrder | None = Field(
        default=None, description="dmy, mdy or ymd, for dates such as 01/02/03."
    )
    missing: Names = Field(default=(), description="A text that means no value. Repeatable.")
    not_missing: Names = Field(
        default=(), description="A text, such as NA, that is a real label. Repeatable."
    )

    @property
    def stem(self) -> str:
        """What to call the data: its file's or its folder's name, with no ending."""
        location = re.sub(r"[/\\][^/\\]*\*.*", "", self.data or "")
        name = PACKED.sub("", file_name(location))
        return REFERENCE.sub(r"\1", name.rpartition(".")[0] or name).replace("*", "")
