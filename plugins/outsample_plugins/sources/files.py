"""What the sources of single files share."""

import tempfile
from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from outsample.api import DataSpec, InputError, Source, Table
from outsample_plugins.sources.fetching import ending, fetched, unpacked, web_protocol

BATCH_ROWS, BATCH_CELLS = 32_768, 2_000_000


class FileSource(Source):
    """A format. The file may be compressed, and at any URL that fsspec opens."""

    endings: ClassVar[tuple[str, ...]]
    heeds: ClassVar[tuple[str, ...]]
    """The format's own settings."""

    def accepts(self, data: object) -> bool:
        return isinstance(data, str) and ending(data) in self.endings

    def uses(self, data: str, spec: DataSpec) -> Collection[str]:
        return (*self.heeds, "token") if web_protocol(data) else self.heeds

    def read(self, data: str, spec: DataSpec) -> Table:
        with self._plain(data, spec, whole=True) as path:
            return self.parse(path, self.file_name(data), spec)

    def batches(self, data: str, spec: DataSpec) -> Iterator[Table]:
        streams = self.overrides(FileSource, "stream")
        with self._plain(data, spec, whole=not streams) as path:
            yield from self.stream(path, self.file_name(data), spec)

    @abstractmethod
    def parse(self, path: Path, name: str, spec: DataSpec) -> Table:
        """Read a plain local file, which the user knows by `name`."""

    def stream(self, path: Path, name: str, spec: DataSpec) -> Iterator[Table]:
        yield self.parse(path, name, spec)

    @contextmanager
    def _plain(self, data: str, spec: DataSpec, whole: bool) -> Iterator[Path]:
        name, encoding = self.file_name(data), spec.encoding if "encoding" in self.heeds else None

        def check(size: int) -> None:
            self.check_size(name, size if whole else 0)

        with tempfile.TemporaryDirectory(prefix="outsample-") as folder:
            try:
                scratch = Path(folder)
                path = unpacked(fetched(data, spec, scratch), name, encoding, scratch, check)
                if not path.stat().st_size:
                    raise InputError(f"{name} is empty.")
                yield path
            except UnicodeError:
                raise InputError(
                    f"{name} is not {spec.encoding or 'UTF-8'} text. Name its encoding with "
                    "--encoding, such as cp1252 or utf-16."
                ) from None


def batch_rows(columns: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, columns)))
