"""JSON records."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from outsample.api import DataSpec, InputError, Table
from outsample_plugins.sources.files import FileSource

BYTES_FOR_A_CELL = 32


class JSONLines(FileSource):
    """JSON Lines, or one array of objects. A key within an object becomes `outer.inner`."""

    name = "jsonl"
    endings = (".jsonl", ".ndjson", ".json")
    heeds = ("encoding",)

    def parse(self, path: Path, name: str, spec: DataSpec) -> Table:
        with path.open(encoding="utf-8-sig") as file:
            try:
                records = list(_records(file, name))
            except json.JSONDecodeError as error:
                raise InputError(
                    f"Line {error.lineno:,} of {name} is not JSON: {error.msg}."
                ) from None
        keys = {key for record in records for key in record}
        if not keys:
            raise InputError(f"{name} is empty.")
        self.check_size(name, BYTES_FOR_A_CELL * len(keys) * len(records), len(keys))
        return Table(pd.DataFrame(records, dtype=object))


def _records(file: TextIO, name: str) -> Iterator[dict[str, Any]]:
    decode = json.JSONDecoder(object_pairs_hook=_flattened, strict=False).decode
    is_array = file.read(1000).lstrip().startswith("[")
    file.seek(0)
    for number, line in enumerate([file.read()] if is_array else file, 1):
        try:
            value = decode(line.rstrip()) if line.strip() else []
        except json.JSONDecodeError as error:
            error.lineno += number - 1
            raise
        for record in value if is_array or not line.strip() else [value]:
            if not isinstance(record, dict):
                raise InputError(
                    f"Line {number:,} of {name} must hold objects, with a key for each column."
                )
            yield record


def _flattened(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        inner = isinstance(value, dict)
        for name, cell in (
            [(f"{key}.{k}", v) for k, v in value.items()] if inner else [(key, value)]
        ):
            if name in record:
                raise InputError(
                    f'2 keys of one object are named "{name}". Give each its own name.'
                )
            record[name] = cell
    return record
