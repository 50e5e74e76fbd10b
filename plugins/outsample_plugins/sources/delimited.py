"""Delimited text. CleverCSV sniffs the separator, and Arrow parses the rows."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from outsample.api import DataSpec, InputError, Table
from outsample_plugins.sources.files import FileSource, batch_rows
from outsample_plugins.sources.header import column_names, find_header, rows_to_see
from outsample_plugins.sources.lines import BLOCK, Layout, check_rows, is_filler, padded, rows_of
from outsample_plugins.sources.short_rows import check_short_rows

SEPARATORS = [",", ";", "\t", "|"]
SNIFFED_LINES, SNIFFED_CHARACTERS = 25, 10_000
BYTES_FOR_A_CELL = 8  # besides its text
SMALL_BLOCK, MOST_BLOCKS = 2**17, 64


class CSV(FileSource):
    """Text whose fields are separated by commas, semicolons, tabs or bars."""

    name = "csv"
    endings = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", "")
    heeds = ("encoding", "separator", "header_row", "data_row", "pad_rows")

    def parse(self, path: Path, name: str, spec: DataSpec) -> Table:
        layout = self._layout(path, name, spec)
        size = path.stat().st_size
        self.check_size(name, size + BYTES_FOR_A_CELL * layout.fields * size / layout.row_length)
        table = self._table(list(_without_blank_end(_all_blocks(layout, whole=True))), layout)
        frame = table.frame
        if blank := [at for at, cell in enumerate(layout.header) if not cell.strip()]:
            frame = frame.drop(
                columns=[frame.columns[at] for at in blank if not frame.iloc[:, at].count()]
            )
        return replace(table, frame=frame)

    def stream(self, path: Path, name: str, spec: DataSpec) -> Iterator[Table]:
        layout = self._layout(path, name, spec)
        blocks: list[Any] = []
        for block in _without_blank_end(_all_blocks(layout, whole=False)):
            if sum(map(len, blocks)) >= batch_rows(layout.fields) or len(blocks) >= MOST_BLOCKS:
                yield self._table(blocks, layout)
                blocks = []
            blocks.append(block)
        yield self._table(blocks, layout)

    def _table(self, blocks: list[Any], layout: Layout) -> Table:
        import pyarrow as pa

        names = column_names(layout.header)
        table = pa.Table.from_batches(blocks, _schema(layout)).select(range(len(names)))
        frame = self.frame(table.rename_columns(names))
        return Table(frame, notes=tuple(layout.notes), separator=layout.separator)

    def _layout(self, path: Path, name: str, spec: DataSpec) -> Layout:
        separator = _separator(path, name, spec)
        with rows_of(path, separator) as reader:
            head = []
            for row in islice(reader, rows_to_see(spec)):
                self.check_size(name, columns=len(row))
                head.append((row, reader.line_num))
        if any("\0" in cell for row, _ in head[:1] for cell in row):
            raise UnicodeError
        found = find_header([row for row, _ in head], name, spec)
        at, header, skipped = found.last, head[found.row][0], head[found.last][1]
        widths = Counter(len(row) for row, _ in head[at + 1 :] if not is_filler(row))
        fields = max(widths, key=lambda n: (widths[n], n == len(header)), default=len(header))
        if any(cell.strip() for cell in header[fields:]):
            fields = len(header)
        length = max(1, fmean(len(row) + sum(map(len, row)) for row, _ in head[at:] if row))
        block = BLOCK + 64 * fields + 2 * sum(map(len, header))
        names, notes = header[:fields], list(found.notes)
        return Layout(
            path, name, separator, names, skipped, fields, block, length, spec.pad_rows, notes
        )


def _separator(path: Path, name: str, spec: DataSpec) -> str:
    if spec.separator is not None:
        separator = "\t" if spec.separator in ("tab", r"\t") else spec.separator
        if len(separator.encode()) != 1:
            raise InputError(f'--separator is "{separator}". Give one ASCII character, or "tab".')
        return separator
    with path.open(encoding="utf-8-sig") as file:
        for _ in islice(file, (spec.header_row or 1) - 1):
            pass
        lines = file.read(SNIFFED_CHARACTERS).splitlines(keepends=True)
    sample = "".join(lines[:SNIFFED_LINES]).replace("\0", "")  # the sniffer refuses these
    if not sample.strip():
        if spec.header_row:
            return ","  # for the message about that row
        raise InputError(f"{name} is empty.")
    if not any(other in sample for other in SEPARATORS[1:]):
        return ","  # the sniffer takes 0.2 s to import
    from clevercsv import Sniffer

    dialect = Sniffer().sniff(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError(f"Cannot tell what separates the fields of {name}. Give --separator.")
    return dialect.delimiter or ","  # a single column has none


def _schema(layout: Layout) -> Any:
    import pyarrow as pa

    return pa.schema([(str(at), pa.large_string()) for at in range(layout.fields)])


def _blocks(layout: Layout, whole: bool) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow import csv as arrow

    with rows_of(layout.path, layout.separator) as reader:
        if not any(reader.line_num > layout.skipped and row for row in reader):
            return  # Arrow takes a file with no rows for a damaged one
    schema, checked, quoted = _schema(layout), False, _has_quotes(layout.path)

    def irregular(row: Any) -> str:
        return "skip" if is_filler(row.text.split(layout.separator)) else "error"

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
    with pa.OSFile(str(layout.path)) as file:
        blocks = (
            arrow.read_csv(file, *options).to_batches() if whole else arrow.open_csv(file, *options)
        )
        for block in blocks:
            # A quote that was left open swallows the rows below it, and Arrow says nothing.
            if not checked and ((quoted and _spans_lines(block)) or _overflows(block, layout)):
                check_rows(layout)
                checked = True
            yield block


def _all_blocks(layout: Layout, whole: bool) -> Iterator[Any]:
    """Where Arrow stops at a row, reading goes on from there in a slower way."""
    import pyarrow as pa

    done = 0

    def rest(layout: Layout) -> Iterator[Any]:
        nonlocal done
        end = 0
        for block in _blocks(layout, whole):
            if (end := end + len(block)) > done:
                block, done = block.slice(max(0, len(block) - (end - done))), end
                yield block

    # Arrow reads 32 blocks ahead, so they are small until a row does not fit in one.
    for attempt in [layout] if whole else [replace(layout, block=SMALL_BLOCK), layout]:
        with suppress(pa.ArrowInvalid):
            return (yield from rest(attempt))
    check_rows(layout)
    layout.notes.extend(check_short_rows(layout))
    with tempfile.TemporaryDirectory(prefix="outsample-") as folder:
        yield from rest(padded(layout, Path(folder, "padded")))


def _has_quotes(path: Path) -> bool:
    """Without any, a line is a row, and Arrow cuts the file into blocks much sooner."""
    with path.open("rb") as file:
        return any(b'"' in piece for piece in iter(lambda: file.read(2**18), b""))


def _spans_lines(block: Any) -> bool:
    texts = (column.buffers()[2] for column in block.columns)
    return any(b"\n" in text.to_pybytes() for text in texts if text)


def _overflows(block: Any, layout: Layout) -> bool:
    return any(extra.null_count < len(extra) for extra in block.columns[len(layout.header) :])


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
