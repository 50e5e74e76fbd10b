"""Writes predictions, whole or not at all."""

import csv
import datetime
import fnmatch
import gzip
import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from outsample.api.tables.dtypes import typed
from outsample.atomic import atomic_path
from outsample.data.parsing.cells import as_text, holds
from outsample.errors import InputError, listed
from outsample.spec.secrets import revealed
from outsample_flows.prediction.formulas import without_formulas

Tables = Iterator[pd.DataFrame]
Writer = Callable[[Tables, Path], int | None]
"""One of delimited text gives the number of formulas that it made text of."""
SHEET_ROWS = 2**20 - 1


@dataclass(frozen=True)
class Written:
    rows: int
    formulas: int
    """The cells of delimited text that were marked as text, or a spreadsheet would run them."""


def check_output(output: Path, *sources: str) -> None:
    """Raise InputError if the predictions cannot go there, or would become part of the input."""
    _writer(output)
    if (output.exists() and not output.is_file()) or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: it must be a file in a folder that exists.")
    for data in sources:
        _require_apart(output, data)


def _require_apart(output: Path, data: str) -> None:
    location = revealed(data).rpartition("::")[2].removeprefix("sqlite:///")
    source = Path(location.removeprefix("file://").removeprefix("local://")).expanduser().resolve()
    written = output.resolve()
    if written.exists() and source.exists() and written.samefile(source):
        raise InputError(f"{output} is the input. Write the predictions to another file.")
    depth = "**" in location or len(written.parts) == len(source.parts)
    matched = depth and fnmatch.fnmatch(str(written), str(source).replace("**/", "*"))
    if source in written.parents or (matched and not source.exists()):
        raise InputError(f"{output} is among the input's parts. Write the predictions elsewhere.")


def write(tables: Iterable[pd.DataFrame], output: Path | TextIO) -> Written:
    """Write the tables as one."""
    rows = 0

    def counted() -> Tables:
        nonlocal rows
        for table in tables:
            rows += len(table)
            yield table

    if not isinstance(output, Path):
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
            formulas = _delimited(counted(), spool)
            spool.seek(0)
            shutil.copyfileobj(spool, output)
        return Written(rows, formulas)
    try:
        with atomic_path(output.resolve()) as draft:
            formulas = _writer(output)(counted(), draft) or 0
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror or error}.") from None
    return Written(rows, formulas)


def _delimited(tables: Tables, file: Any, separator: str = ",") -> int:
    formulas = 0
    for number, table in enumerate(tables):
        names, count = without_formulas(pd.Series(table.columns, dtype="str"))
        columns, counts = zip(*(without_formulas(cells) for _, cells in table.items()), strict=True)
        formulas += sum(counts) + count * (number == 0)
        # Python before 3.13 leaves a carriage return unquoted, and it would start a row.
        texts = (as_text(cells) for cells in (names, *columns) if cells.dtype.kind == "O")
        quoted = any(holds(text, b"\r") for text in texts)
        pd.concat(columns, axis=1).to_csv(
            file,
            sep=separator,
            index=False,
            header=number == 0 and names.tolist(),
            lineterminator="\n",
            quoting=csv.QUOTE_NONNUMERIC if quoted else csv.QUOTE_MINIMAL,
        )
    return formulas


def _text(tables: Tables, path: Path, separator: str = ",", opener: Any = open) -> int:
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        return _delimited(tables, file, separator)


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


WRITERS: dict[str, Writer] = {
    ".csv": _text,
    ".txt": _text,
    ".tsv": partial(_text, separator="\t"),
    ".csv.gz": partial(_text, opener=gzip.open),
    ".parquet": _parquet,
    ".pq": _parquet,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
}


def _writer(output: Path) -> Writer:
    name = output.name.lower() if output.suffix else ".csv"
    for ending, writer in WRITERS.items():
        if name.endswith(ending):
            return writer
    raise InputError(f"Cannot write {output}: its name must end in one of {listed(WRITERS)}.")
