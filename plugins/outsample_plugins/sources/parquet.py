"""Parquet files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from outsample.api import DataSpec
from outsample_plugins.sources.files import FileSource, batch_rows

NAMELESS_INDEX = re.compile(r"__index_level_\d+__")


class Parquet(FileSource):
    """Parquet files. A named index counts as a column."""

    name = "parquet"
    endings = (".parquet", ".pq", ".parq")
    is_text = False

    def parse(self, path: Path, name: str, spec: DataSpec) -> pd.DataFrame:
        import pyarrow.parquet as pq

        with pq.ParquetFile(path) as file:
            about = file.metadata
            stored = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
            # Text that repeats is stored once, so only some rows can tell how large it will be.
            head = (
                next(file.iter_batches(64, use_threads=False), None)
                if about.num_rows > 1000
                else None
            )
            row = max(8 * about.num_columns, head.nbytes / len(head) / 2 if head else 0)
            self.check_size(name, max(stored, row * about.num_rows), about.num_columns)
            return self._frame(file.read(), file, 0)

    def stream(self, path: Path, name: str, spec: DataSpec) -> Iterator[pd.DataFrame]:
        import pyarrow.parquet as pq

        with pq.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            self.check_size(name, columns=file.metadata.num_columns)
            done = 0
            for batch in file.iter_batches(
                batch_rows(file.metadata.num_columns), use_threads=False
            ):
                yield self._frame(batch, file, done)
                done += len(batch)
            if not done:
                yield self._frame(file.schema_arrow.empty_table(), file, 0)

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
