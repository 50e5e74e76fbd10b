"""Writes predictions, whole or not at all."""

import datetime
import fnmatch
import gzip
import math
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from outsample.errors import InputError, listed
from outsample.spec.secrets import revealed
from outsample.table.cells import as_text, typed

Tables = Iterator[pd.DataFrame]
SHEET_ROWS = 2**20 - 1


def check_output(output: Path, data: str) -> None:
    """Raise InputError if the predictions cannot go there, or would become part of the input."""
    _writer(output)
    if (output.exists() and not output.is_file()) or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: it must be a file in a folder that exists.")
    location = revealed(data).rpartition("::")[2].removeprefix("sqlite:///")
    source = Path(location.removeprefix("file://").removeprefix("local://")).expanduser().resolve()
    written = output.resolve()
    if written.exists() and source.exists() and written.samefile(source):
        raise InputError(f"{output} is the input. Write the predictions to another file.")
    depth = "**" in location or len(written.parts) == len(source.parts)
    matched = depth and fnmatch.fnmatch(str(written), str(source).replace("**/", "*"))
    if source in written.parents or (matched and not source.exists()):
        raise InputError(f"{output} is among the input's parts. Write the predictions elsewhere.")


def write(tables: Iterable[pd.DataFrame], output: Path | TextIO) -> int:
    """Write the tables as one, and give its number of rows."""
    rows = 0

    def counted() -> Tables:
        nonlocal rows
        for table in tables:
            rows += len(table)
            yield table

    if not isinstance(output, Path):
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
            _delimited(counted(), spool)
            spool.seek(0)
            shutil.copyfileobj(spool, output)
        return rows
    final = output.resolve()
    draft = final.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        _writer(output)(counted(), draft)
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)
    return rows


def _delimited(tables: Tables, file: Any, separator: str = ",") -> None:
    for number, table in enumerate(tables):
        table.to_csv(file, sep=separator, index=False, header=number == 0, lineterminator="\n")


def _text(tables: Tables, path: Path, separator: str = ",", opener: Any = open) -> None:
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        _delimited(tables, file, separator)


def _distinct_names(table: pd.DataFrame) -> pd.DataFrame:
    if table.columns.has_duplicates:
        raise InputError(
            f'The id column is named "{table.columns[0]}", as an answer is. Write CSV.'
        )
    return table


def _json_lines(tables: Tables, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for table in filter(len, map(_distinct_names, tables)):
            table.to_json(
                file,
                orient="records",
                lines=True,
                force_ascii=False,
                date_format="iso",
                double_precision=15,
            )


def _parquet(tables: Tables, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def converted(table: pd.DataFrame) -> Any:
        columns = {name: typed(values) for name, values in _distinct_names(table).items()}
        # Each batch would number its categories in its own way.
        return pa.table({n: as_text(v) if v.dtype == "category" else v for n, v in columns.items()})

    first = converted(next(tables))
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], map(converted, tables)):
            writer.write_table(table.cast(first.schema))


def _workbook(tables: Tables, path: Path) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "remove_timezone": True}
    with path.open("wb") as file, Workbook(file, options) as book:
        sheet, row = book.add_worksheet("predictions"), 0
        dates = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for table in tables:
            if row + len(table) > SHEET_ROWS + 1:
                raise InputError(f"A sheet holds {SHEET_ROWS:,} rows. Write CSV or Parquet.")
            for cells in chain([table.columns] * (row == 0), table.astype(object).to_numpy()):
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, dates)
                row += 1


def _write_cell(sheet: Any, row: int, column: int, cell: Any, dates: Any) -> None:
    if pd.isna(cell) is True:  # a list gives an array
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, datetime.date):
        sheet.write_datetime(row, column, cell, dates)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**15  # a sheet keeps 15 digits
    ):
        sheet.write_number(row, column, cell)
    else:
        sheet.write_string(row, column, str(cell))  # never a formula or a link


WRITERS: dict[str, Callable[[Tables, Path], None]] = {
    ".csv": _text,
    ".txt": _text,
    ".tsv": partial(_text, separator="\t"),
    ".csv.gz": partial(_text, opener=gzip.open),
    ".parquet": _parquet,
    ".pq": _parquet,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
}


def _writer(output: Path) -> Callable[[Tables, Path], None]:
    name = output.name.lower() if output.suffix else ".csv"
    for ending, writer in WRITERS.items():
        if name.endswith(ending):
            return writer
    raise InputError(f"Cannot write {output}: its name must end in one of {listed(WRITERS)}.")
