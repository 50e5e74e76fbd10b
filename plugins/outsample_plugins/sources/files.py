"""Tables in local files."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

import pandas as pd

from outsample.api import DataSpec, InputError, Source


class FileSource(Source):
    suffixes: ClassVar[tuple[str, ...]]

    def accepts(self, data: object) -> bool:
        return isinstance(data, str) and data.lower().endswith(self.suffixes)

    def read(self, data: str, spec: DataSpec) -> pd.DataFrame:
        if not Path(data).is_file():
            raise InputError(f"No file {data}.")
        if not Path(data).stat().st_size:
            raise InputError(f"{data} is empty.")
        try:
            return self.parse(data, spec)
        except UnicodeError:
            raise InputError(f"{data} is not UTF-8. Name its encoding with --encoding.") from None
        except (OSError, ValueError, LookupError) as error:
            raise InputError(f"Cannot read {data}: {error}") from None

    @abstractmethod
    def parse(self, path: str, spec: DataSpec) -> pd.DataFrame: ...


class CSV(FileSource):
    """Comma-separated text."""

    name = "csv"
    suffixes = (".csv",)

    def parse(self, path: str, spec: DataSpec) -> pd.DataFrame:
        cells = pd.read_csv(path, header=None, dtype="str", na_filter=False, encoding=spec.encoding)
        return cells.iloc[1:].set_axis(list(cells.iloc[0]), axis=1)


class Parquet(FileSource):
    """Parquet files."""

    name = "parquet"
    suffixes = (".parquet", ".pq")

    def parse(self, path: str, spec: DataSpec) -> pd.DataFrame:
        return pd.read_parquet(path)
