"""Delimited text. CleverCSV sniffs the separator, and Arrow parses the rows."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from outsample.api import DataSpec, InputError
from outsample_plugins.sources.files import FileSource, batch_rows
from outsample_plugins.sources.header import HEAD_ROWS, column_names, find_header

SEPARATORS = [",", ";", "\t", "|"]
SNIFFED_LINES, SNIFFED_CHARACTERS = 25, 10_000
BYTES_FOR_A_CELL = 8  # besides its text
BLOCK = 2**20  # bytes parsed at a time. A row must fit in one, so wide tables get more.
SMALL_BLOCK, MOST_BLOCKS = 2**17, 64


@dataclass(frozen=True)
class Layout:
    path: Path
    name: str
    separator: str
    header: list[str]
    skipped: int
    """The lines up to the end of the header."""
    fields: int
    """In each row. Any beyond the header's must be empty."""
    block: int
    row_length: float
    """The mean over the first rows."""


class CSV(FileSource):
    """Text whose fields are separated by commas, semicolons, tabs or bars."""

    name = "csv"
    endings = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", "")

    def parse(self, path: Path, name: str, spec: DataSpec) -> pd.DataFrame:
        layout = self._layout(path, name, spec)
        size = path.stat().st_size
        self.check_size(name, size + BYTES_FOR_A_CELL * layout.fields * size / layout.row_length)
        frame = self._frame(list(_without_blank_end(_blocks(layout, whole=True))), layout)
        if blank := [at for at, cell in enumerate(layout.header) if not cell.strip()]:
            frame = frame.drop(
                columns=[frame.columns[at] for at in blank if not frame.iloc[:, at].count()]
            )
        frame.attrs["separator"] = layout.separator
        return frame

    def stream(self, path: Path, name: str, spec: DataSpec) -> Iterator[pd.DataFrame]:
        layout = self._layout(path, name, spec)
        blocks: list[Any] = []
        for block in _without_blank_end(_streamed(layout)):
            if sum(map(len, blocks)) >= batch_rows(layout.fields) or len(blocks) >= MOST_BLOCKS:
                yield self._frame(blocks, layout)
                blocks = []
            blocks.append(block)
        yield self._frame(blocks, layout)

    def _frame(self, blocks: list[Any], layout: Layout) -> pd.DataFrame:
        import pyarrow as pa

        names = column_names(layout.header)
        table = pa.Table.from_batches(blocks, _schema(layout)).select(range(len(names)))
        return self.frame(table.rename_columns(names))

    def _layout(self, path: Path, name: str, spec: DataSpec) -> Layout:
        separator = _separator(path, name, spec)
        with _rows(path, separator) as reader:
            head = []
            for row in islice(reader, HEAD_ROWS):
                self.check_size(name, columns=len(row))
                head.append((row, reader.line_num))
        at = find_header([row for row, _ in head], name)
        header, skipped = head[at]
        if "\0" in "".join(header):
            raise UnicodeError
        widths = Counter(len(row) for row, _ in head[at + 1 :] if not _is_filler(row))
        fields = max(widths, key=lambda n: (widths[n], n == len(header)), default=len(header))
        if any(cell.strip() for cell in header[fields:]):
            fields = len(header)
        length = max(1, fmean(len(row) + sum(map(len, row)) for row, _ in head[at:] if row))
        block = BLOCK + 64 * fields + 2 * sum(map(len, header))
        return Layout(path, name, separator, header[:fields], skipped, fields, block, length)


def _separator(path: Path, name: str, spec: DataSpec) -> str:
    if spec.separator:
        separator = "\t" if spec.separator in ("tab", r"\t") else spec.separator
        if len(separator.encode()) != 1:
            raise InputError(f'--separator is "{separator}". Give one ASCII character, or "tab".')
        return separator
    from clevercsv import Sniffer

    with path.open(encoding="utf-8-sig") as file:
        lines = file.read(SNIFFED_CHARACTERS).splitlines(keepends=True)
    sample = "".join(lines[:SNIFFED_LINES]).replace("\0", "")  # the sniffer refuses these
    if not sample.strip():
        raise InputError(f"{name} is empty.")
    dialect = Sniffer().sniff(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError(f"Cannot tell what separates the fields of {name}. Give --separator.")
    return dialect.delimiter or ","  # a single column has none


@contextmanager
def _rows(path: Path, separator: str, strict: bool = False) -> Iterator[Any]:
    before = csv.field_size_limit(2**24)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield csv.reader(file, delimiter=separator, strict=strict)
    finally:
        csv.field_size_limit(before)


def _is_filler(row: list[str]) -> bool:
    """Whether a line that lacks the usual fields is blank or a comment."""
    return not "".join(row).strip() or (len(row) == 1 and row[0].startswith("# "))


def _schema(layout: Layout) -> Any:
    import pyarrow as pa

    return pa.schema([(str(at), pa.large_string()) for at in range(layout.fields)])


def _blocks(layout: Layout, whole: bool) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow import csv as arrow

    with _rows(layout.path, layout.separator) as reader:
        if not any(reader.line_num > layout.skipped and row for row in reader):
            return  # Arrow takes a file with no rows for a damaged one
    schema, checked, quoted = _schema(layout), False, _has_quotes(layout.path)

    def irregular(row: Any) -> str:
        return "skip" if _is_filler(row.text.split(layout.separator)) else "error"

    options = (
        arrow.ReadOptions(
            use_threads=whole,
            block_size=layout.block,
            skip_rows=layout.skipped,
            column_names=schema.names,
        ),
        arrow.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=quoted,
            invalid_row_handler=irregular,
            ignore_empty_lines=layout.fields > 1,  # in a lone column, one is a missing value
        ),
        arrow.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )
    try:
        with pa.OSFile(str(layout.path)) as file:
            blocks = (
                arrow.read_csv(file, *options).to_batches()
                if whole
                else arrow.open_csv(file, *options)
            )
            for block in blocks:
                # A quote that was left open swallows the rows below it, and Arrow says nothing.
                if not checked and ((quoted and _spans_lines(block)) or _overflows(block, layout)):
                    _check_rows(layout)
                    checked = True
                yield block
    except pa.ArrowInvalid:
        if layout.block > SMALL_BLOCK:
            _check_rows(layout)
        raise


def _streamed(layout: Layout) -> Iterator[Any]:
    """Arrow reads 32 blocks ahead, so they are small until a row does not fit in one."""
    import pyarrow as pa

    done = 0
    with suppress(pa.ArrowInvalid):
        for block in _blocks(replace(layout, block=SMALL_BLOCK), whole=False):
            done += len(block)
            yield block
        return
    for block in _blocks(layout, whole=False):
        yield block.slice(min(done, len(block)))
        done = max(0, done - len(block))


def _has_quotes(path: Path) -> bool:
    """Without any, a line is a row, and Arrow cuts the file into blocks much sooner."""
    with path.open("rb") as file:
        return any(b'"' in piece for piece in iter(lambda: file.read(2**18), b""))


def _spans_lines(block: Any) -> bool:
    texts = (column.buffers()[2] for column in block.columns)
    return any(b"\n" in text.to_pybytes() for text in texts if text)


def _overflows(block: Any, layout: Layout) -> bool:
    return any(extra.null_count < len(extra) for extra in block.columns[len(layout.header) :])


def _check_rows(layout: Layout) -> None:
    """Raise InputError for the first line that is not a row of the table."""
    named, line = len(layout.header), 0
    with _rows(layout.path, layout.separator, strict=True) as reader:
        try:
            for row in reader:
                start, line = line + 1, reader.line_num
                if start <= layout.skipped or _is_filler(row):
                    continue
                where = f"Line {start:,} of {layout.name}"
                if len(row) != layout.fields or "".join(row[named:]).strip():
                    fix = f' Put quotes around a value that holds "{layout.separator}".'
                    other = "the header has" if len(row) != named else "other rows have"
                    count = named if len(row) != named else layout.fields
                    raise InputError(
                        f"{where} has {len(row)} field{'s' * (len(row) > 1)}, but {other} {count}."
                        + fix * (len(row) > named)
                    )
                if len("".join(row).encode()) + len(row) > (limit := max(BLOCK, layout.block)):
                    raise InputError(f"{where} is longer than the limit of {limit:,} bytes.")
        except csv.Error as error:
            raise InputError(
                f"Line {line + 1:,} of {layout.name} has a quote that is not closed where its "
                f"field ends, or a field past the limit ({error})."
            ) from None


def _without_blank_end(blocks: Iterator[Any]) -> Iterator[Any]:
    """Without the rows of bare separators that a spreadsheet leaves below its data."""
    import pyarrow.compute as pc

    held, any_data = list[Any](), False
    for block in blocks:
        end = len(block)
        if end and block.num_columns > 1 and not any(c[-1].is_valid for c in block.columns):
            filled = (pc.indices_nonzero(column.is_valid()) for column in block.columns)
            end = max((rows[-1].as_py() + 1 for rows in filled if len(rows)), default=0)
        if end:
            yield from held
            yield block.slice(0, end)
            held, any_data = [], True
        if end < len(block):
            held.append(block.slice(end))
    if not any_data:
        yield from held
