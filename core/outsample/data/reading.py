"""Gets a table from whichever source accepts it. No error that leaves here holds a secret."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from outsample.api import DataSpec, Source, Table
from outsample.api.data_spec import file_name
from outsample.api.tables.frames import as_frame
from outsample.api.tables.limits import TableTooLargeError
from outsample.data.parsing.cells import as_text
from outsample.data.parsing.inference import are_words
from outsample.data.parsing.names import find_column, renaming
from outsample.errors import InputError, SourceUnavailableError
from outsample.registry import Registry
from outsample.spec.data import SOURCE_SETTINGS, TableSpec
from outsample.spec.secrets import concealed, revealed, scrubbed

T = TypeVar("T")


def read_table(data: object, spec: TableSpec, registry: Registry) -> Table:
    """The table at a location or in an object."""
    source, data = _source(data, spec, registry)
    if source is None:
        return Table(as_frame(data))
    table = _guarded(lambda: _table(source.read(*_opened(data, spec))), data, spec)
    pa.default_memory_pool().release_unused()  # NumPy cannot use what Arrow's allocator keeps
    return table


def read_batches(
    data: object, spec: TableSpec, registry: Registry, every_row: bool = True
) -> Iterator[Table]:
    """The table, a part at a time where the source can do that. There is at least one.

    With `every_row`, as for rows to answer, the source leaves out none on a guess.
    """
    spec = spec.model_copy(update={"keep_rows": True}) if every_row else spec
    source, data = _source(data, spec, registry)
    if source is None:
        yield Table(as_frame(data))
        return
    batches = _guarded(lambda: map(_table, source.batches(*_opened(data, spec))), data, spec)
    while table := _guarded(lambda: next(batches, None), data, spec):
        yield table


def check_settings(locations: Sequence[str], spec: TableSpec, registry: Registry) -> None:
    """Raise InputError for a setting that the source of no location has a use for."""
    unused = [name for name in SOURCE_SETTINGS if getattr(spec, name) not in (None, False)]
    readers = []
    for location in locations if unused else ():
        source, data = _source(location, spec, registry)
        assert source is not None
        used = _guarded(partial(source.uses, *_opened(data, spec)), data, spec)
        unused = [name for name in unused if name not in used]
        readers.append(f"{title(data)} (read as {source.name})")
    if unused:
        raise InputError(
            f"--{unused[0].replace('_', '-')} does not apply to {' or '.join(readers)}. "
            "Leave it out, or name another source with --format."
        )


def appended(
    frame: pd.DataFrame, more: pd.DataFrame, needed: list[str], where: str
) -> pd.DataFrame:
    """The rows of both tables, in the columns that are needed."""
    names = frame.columns.tolist()
    more = more.rename(columns=renaming(names, more.columns.tolist(), names))
    for name in needed:
        if name not in more.columns:
            find_column(name, [other for other in more if other not in frame.columns], where)
    return pd.concat([frame, more[needed]], ignore_index=True)


def title(data: object) -> str:
    """What to call the data in a message."""
    return (file_name(data) or data) if isinstance(data, str) else "the table"


def _source(data: object, spec: TableSpec, registry: Registry) -> tuple[Source | None, object]:
    if isinstance(data, str | os.PathLike):
        data = concealed(os.fspath(data))
        if spec.format:
            return registry.get(Source, spec.format), data
    opened = _opened(data, spec)[0]
    # Installed plugins come last in the registry, and may take over from a built-in.
    source = next((each for each in reversed(registry.all(Source)) if each.accepts(opened)), None)
    if source is None and isinstance(data, str):
        raise InputError(
            f"No source reads {title(data)}. Give --format: `outsample plugins` lists them."
        )
    return source, data


def _opened(data: object, spec: TableSpec) -> tuple[object, DataSpec]:
    """What a source is given: the location and the settings, with their secrets filled in."""
    settings = dict(spec) | {"token": spec.token and revealed(spec.token)}
    return revealed(data) if isinstance(data, str) else data, DataSpec.model_validate(settings)


def _table(read: Table | pd.DataFrame) -> Table:
    """With text names and a plain index."""
    if not isinstance(read, Table):
        said = getattr(read, "attrs", {})  # where a source for release 0.3 says these
        read = Table(read, tuple(said.get("notes", ())), said.get("target"))
    frame = as_frame(read.frame).copy(deep=False)
    frame.attrs = {}  # or pandas would copy them at every step
    for name in read.coded_text:
        if frame[name].dtype == "category" and not are_words(frame[name].dtype.categories):
            frame[name] = as_text(frame[name]).to_pandas()
    return replace(read, frame=frame, coded_text=())


def _guarded(work: Callable[[], T], data: object, spec: TableSpec) -> T:
    kind, where = InputError, title(data)
    try:
        return work()
    except InputError as error:
        told_apart = (SourceUnavailableError, TableTooLargeError)
        kind = next((each for each in told_apart if isinstance(error, each)), kind)
        message = str(error)
    except MemoryError:
        kind = TableTooLargeError
        message = f"Too large: {where} does not fit in memory. Use fewer rows, or more memory."
    except (ConnectionError, TimeoutError) as error:
        kind, message = SourceUnavailableError, f"Cannot reach {where}: {error}"
    except Exception as error:  # a damaged file can make a library raise anything
        message = f"Cannot read {where}: {str(error) or type(error).__name__}"
    # Raised out here, so that it does not carry the first error along.
    raise kind(scrubbed(message, data if isinstance(data, str) else "", spec.token or ""))
