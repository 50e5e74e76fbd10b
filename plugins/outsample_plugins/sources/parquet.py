"""Parquet files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from outsample.api import DataSpec, Table
from outsample_plugins.sources.files import FileSource, batch_rows

NAMELESS_INDEX = re.compile(r"__index_level_\d+__")
BYTES_FOR_A_CODE = 3


class Parquet(FileSource):
    """Parquet files. A named index counts as a column."""

    name = "parquet"
    endings = (".parquet", ".pq", ".parq")
    heeds = ()

    def parse(self, path: Path, name: str, spec: DataSpec) -> Table:
        import pyarrow.parquet as pq

        about = pq.read_metadata(path)
        self.check_size(name, 8 * about.num_columns * about.num_rows, about.num_columns)
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        self.check_size(name, sum(group.total_byte_size for group in groups))
        repeated = list(_repeated_text(about, groups))
        # With `pre_buffer`, Arrow would hold the file's bytes beside the table.
        with pq.ParquetFile(
            path, metadata=about, read_dictionary=repeated, buffer_size=2**20, pre_buffer=False
        ) as file:
            frame = self._frame(file.read(), file, 0)
        return Table(frame, coded_text=tuple(name for name in repeated if name in frame.columns))

    def stream(self, path: Path, name: str, spec: DataSpec) -> Iterator[Table]:
        import pyarrow.parquet as pq

        with pq.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            self.check_size(name, columns=file.metadata.num_columns)
            done = 0
            for batch in file.iter_batches(
                batch_rows(file.metadata.num_columns), use_threads=False
            ):
                yield Table(self._frame(batch, file, done))
                done += len(batch)
            if not done:
                yield Table(self._frame(file.schema_arrow.empty_table(), file, 0))

    def _frame(self, table: Any, file: Any, start: int) -> pd.DataFrame:
        frame = self.frame(
            table.drop_columns(list(filter(NAMELESS_INDEX.fullmatch, table.column_names)))
        )
        # pandas stores an index that counts evenly as a range, and not as a column.
        for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] and index["name"] not in frame.columns:
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == file.metadata.num_rows:
                    frame.insert(0, str(index["name"]), numbers[start : start + len(frame)])
        return frame


def _repeated_text(about: Any, groups: list[Any]) -> Iterator[str]:
    """The text columns that are stored as a few values and a code for each row."""
    fields = about.schema.to_arrow_schema()
    texts = {field.name for field in fields if str(field.type) in ("string", "large_string")}
    for at in range(about.num_columns):
        if (name := about.schema.column(at).path) in texts:
            size = sum(group.column(at).total_uncompressed_size for group in groups)
            if size < BYTES_FOR_A_CODE * about.num_rows:
                yield name
