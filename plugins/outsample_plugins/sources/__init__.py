"""Sources of tables: files, folders of them and databases. A domain keeps its own formats."""

from outsample.api import Source, hookimpl
from outsample_plugins.sources.delimited import CSV
from outsample_plugins.sources.excel import Excel
from outsample_plugins.sources.json_lines import JSONLines
from outsample_plugins.sources.parquet import Parquet
from outsample_plugins.sources.parts import Parts
from outsample_plugins.sources.sql import SQL


@hookimpl
def outsample_sources() -> list[Source]:
    """A later one is asked first."""
    formats = [CSV(), Parquet(), Excel(), JSONLines()]
    return [*formats, Parts(), SQL()]
