"""Workbooks."""

import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from outsample.api import DataSpec, InputError, Table, nearest
from outsample_plugins.sources.files import FileSource
from outsample_plugins.sources.header import column_names, find_header, rows_to_see

BYTES_FOR_A_CELL = 32


class Excel(FileSource):
    """Excel and OpenDocument workbooks: the sheet that --sheet names, or the first with a table."""

    name = "excel"
    endings = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    heeds = ("sheet", "header_row", "data_row")

    def parse(self, path: Path, name: str, spec: DataSpec) -> Table:
        from python_calamine import CalamineWorkbook

        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                self.check_size(name, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _sheet(book, name, spec.sheet)
            self.check_size(name, BYTES_FOR_A_CELL * sheet.height * sheet.width)
            rows = [list(map(_value, row)) for row in sheet.to_python()]
            above = sheet.start[0] if sheet.start else 0  # empty rows, which it leaves out
            several = len(book.sheet_names) > 1 and spec.sheet is None
        rows = [[None] * sheet.width] * above + rows
        seen = rows[: above + rows_to_see(spec)]
        head = [["" if cell is None else str(cell) for cell in row] for row in seen]
        header = find_header(head, name, spec)
        names = head[header.row]
        body = [row for row in rows[header.last + 1 :] if any(cell is not None for cell in row)]
        frame = pd.DataFrame(body, columns=column_names(names), dtype=object)
        frame = frame.loc[:, frame.notna().any().to_numpy() | [bool(c) for c in names]]
        chosen = [f'Read the sheet "{sheet.name}". --sheet chooses another.'] * several
        return Table(frame, notes=(*chosen, *header.notes))


def _sheet(book: Any, name: str, wanted: str | None) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if wanted is not None:
        found = [each for each in book.sheet_names if each.casefold() == wanted.casefold()]
        if not found:
            raise InputError(f'No sheet "{wanted}" in {name}. {nearest(wanted, book.sheet_names)}')
        return book.get_sheet_by_name(found[0], load_merged_cells=False)
    sheets = []
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheets.append(sheet := book.get_sheet_by_name(about.name, load_merged_cells=False))
            if sheet.width > 1:
                return sheet
    if not sheets:
        raise InputError(f"{name} has no visible sheet. Name one with --sheet.")
    return max(sheets, key=lambda sheet: sheet.height)


def _value(cell: Any) -> Any:
    """A workbook stores every number as a float, and an empty cell as empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if isinstance(cell, str) and not cell.strip() else cell
