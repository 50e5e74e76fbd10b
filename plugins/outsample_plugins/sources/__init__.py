"""Sources: where tables come from."""

from outsample.api import Source, hookimpl
from outsample_plugins.sources.files import CSV, Parquet
from outsample_plugins.sources.frames import Frame


@hookimpl
def outsample_sources() -> list[Source]:
    return [CSV(), Parquet(), Frame()]
