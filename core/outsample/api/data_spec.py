"""What a source is told about the table that it reads."""

import re

from pydantic import BaseModel, ConfigDict, Field


class DataSpec(BaseModel):
    """The reading flags, by their names. The run's other settings are attributes too.

    Unlike a run's spec it holds the `token` itself, so it must never be recorded.
    """

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    query: str | None = None
    sheet: str | None = None
    token: str | None = Field(default=None, repr=False)
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    data_row: int | None = None
    pad_rows: bool = False
    keep_rows: bool = False
    as_of: str | None = None
    """The earlier release whose run is being resumed or rebuilt."""


def file_name(location: str) -> str:
    """The last part of a path or a URL, without its query.

    >>> file_name("https://example.org/files/homes.csv.gz?raw=1")
    'homes.csv.gz'
    """
    if "://" in location:
        location = re.split(r"::|\?(?=[^/?]*=)|#", location)[0].rpartition("@")[2]
    return re.split(r"[/\\]", location.rstrip("/\\"))[-1]
