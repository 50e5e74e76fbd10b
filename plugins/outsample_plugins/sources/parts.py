"""One table that is kept in many files."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pandas as pd

from outsample.api import DataSpec, InputError, Source, Table, listed
from outsample_plugins.sources.delimited import CSV
from outsample_plugins.sources.excel import Excel
from outsample_plugins.sources.fetching import WILDCARD, ending, file_system, is_web
from outsample_plugins.sources.files import FileSource
from outsample_plugins.sources.json_lines import JSONLines
from outsample_plugins.sources.parquet import Parquet
from outsample_plugins.sources.versioned import refuse_versioned

FORMATS = (CSV, Parquet, Excel, JSONLines)
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
SIDE_FILES = {"", ".txt", ".json"}  # notes and metadata, in a folder that has other tables


class Parts(Source):
    """The files in a folder, or that match a pattern such as `sales/*.csv`, in order of name."""

    name = "parts"

    def accepts(self, data: object) -> bool:
        if not isinstance(data, str) or is_web(data):
            return False
        if "://" in data:
            return bool(WILDCARD.search(data)) or not ending(data)
        path = Path(data).expanduser()
        return path.is_dir() or (bool(WILDCARD.search(data)) and not path.exists())

    def uses(self, data: str, spec: DataSpec) -> Collection[str]:
        return {name for part, _, source in _files(data, spec) for name in source.uses(part, spec)}

    def read(self, data: str, spec: DataSpec) -> Table:
        parts, size = [], 0
        for part in self._tables(data, spec, whole=True):
            parts.append(part)
            self.check_size(data, size := size + part.frame.memory_usage().sum())
        frames = [part.frame for part in parts]
        whole = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
        said = dict.fromkeys(note for part in parts for note in part.notes)
        notes = (f"Read {len(parts)} file{'s' * (len(parts) > 1)}.", *said)
        return replace(parts[0], frame=whole, notes=notes)

    def batches(self, data: str, spec: DataSpec) -> Iterator[Table]:
        return self._tables(data, spec, whole=False)

    def _tables(self, data: str, spec: DataSpec, whole: bool) -> Iterator[Table]:
        first: tuple[str, set[str]] | None = None
        for location, below, source in _files(data, spec):
            pairs = (folder.partition("=") for folder in below.parts[:-1] if "=" in folder)
            partition = {k: None if v == NO_PARTITION else unquote(v) for k, _, v in pairs}
            for table in [source.read(location, spec)] if whole else source.batches(location, spec):
                frame = table.frame
                for key in sorted(partition.keys() - set(frame.columns)):
                    frame[key] = pd.Series(partition[key], frame.index, dtype="str")
                first = first or (str(below), set(frame.columns))
                # A JSON record may leave out a key that has no value.
                if (odd := first[1] ^ set(frame.columns)) and not isinstance(source, JSONLines):
                    raise InputError(
                        f"{first[0]} and {below} are not parts of one table: only one has "
                        f"{listed(sorted(odd))}. Name the parts by a pattern, as in 'part*.csv'."
                    )
                yield table


def _files(data: str, spec: DataSpec) -> list[tuple[str, PurePosixPath, FileSource]]:
    """Each part's location, its path below the folder, and its format."""
    system, root = file_system(data, spec)
    if system.isfile(root):
        return [(data, PurePosixPath(root), CSV())]
    if is_folder := system.isdir(root):
        paths = system.find(root)
    else:
        paths = [
            p for p, about in system.glob(root, detail=True).items() if about["type"] != "directory"
        ]
        root = WILDCARD.split(root)[0].rpartition("/")[0]
    if not spec.as_of:
        refuse_versioned(system, root, paths, data)
    found: list[tuple[str, PurePosixPath, FileSource]] = []
    for path in sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path)):
        below = PurePosixPath(path.removeprefix(root).lstrip("/"))
        source = next((kind() for kind in FORMATS if ending(path) in kind.endings), None)
        if source and not any(
            part.startswith((".", "_", "~$")) and "=" not in part for part in below.parts
        ):
            found.append((_located(path, root, data), below, source))
    if is_folder:
        found = [file for file in found if ending(file[0]) not in SIDE_FILES] or found
    if not found:
        raise InputError(f"No table {'in' if is_folder else 'matches'} {data}.")
    return found


def _located(path: str, root: str, data: str) -> str:
    """A part's path as a location like `data`, with the same host, login and archive."""
    if "://" not in data:
        return path
    inner, chained, outer = data.partition("::")
    start = WILDCARD.split(inner)[0]
    folder = inner if start == inner else start[: start.rindex("/") + 1]
    folder += "/" * (not folder.endswith("/"))
    return folder + path.removeprefix(root).lstrip("/") + chained + outer
