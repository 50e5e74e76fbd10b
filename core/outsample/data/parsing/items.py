"""Reads the columns whose cells are whole things, each by a plugin's `ColumnKind`."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Array, ColumnKind, Item
from outsample.api.resources import usable_cores
from outsample.data.parsing.cells import as_text, is_text, wrong_cell
from outsample.errors import InputError
from outsample.spec.data import TableSpec

LOOKED_AT = 20
LONGEST_PATH = 1000


def objects(cells: list[Any]) -> Array:
    return np.fromiter(cells, object, len(cells))


def kind_of_files(values: pd.Series, kinds: Iterable[ColumnKind]) -> ColumnKind | None:
    """The kind whose files the column names, whether or not they are there."""
    some = _some(values)
    if not some or not all(isinstance(cell, str) and len(cell) < LONGEST_PATH for cell in some):
        return None
    return next((k for k in kinds if all(cell.lower().endswith(k.endings) for cell in some)), None)


def kind_of(values: pd.Series, kinds: Sequence[ColumnKind]) -> ColumnKind | None:
    """Paths count only if one leads to a file: a table may list files that it came without."""
    some = _some(values)
    for kind in kinds if some else ():
        if all(map(kind.recognizes, some)):
            return kind
    named = kind_of_files(values, kinds)
    return named if named and any(Path(cell).is_file() for cell in some) else None


def anchored(
    frame: pd.DataFrame,
    names: Iterable[str],
    kinds: Sequence[ColumnKind],
    location: str | None,
    spec: TableSpec,
) -> pd.DataFrame:
    """With full paths in those of the named columns whose files are there.

    Paths start from --images, or else from the folder of the table at `location`.
    """
    local = location if location and "://" not in location else "."
    folder = Path(spec.images or local).expanduser().absolute()
    folder = folder if spec.images or folder.is_dir() else folder.parent

    def full(cell: str) -> str:
        return str(folder / PureWindowsPath(cell.strip()).as_posix()) if cell.strip() else ""

    for name in names:
        if name in frame.columns and (kind := kind_of_files(frame[name], kinds)):
            paths = frame[name].astype("str").map(full, na_action="ignore")
            frame = frame.assign(**{name: paths}) if kind_of(paths, [kind]) else frame
    return frame


def parse(name: str, values: pd.Series, kind: ColumnKind) -> Array:
    """Each cell's item, or None. Raises InputError for the first cell that is neither."""

    def attempt(cell: Any) -> Item | str | None:
        try:
            return cell if isinstance(cell, Item) else _item(_trimmed(cell), kind)
        except Exception as error:  # a damaged file can make a decoder raise anything
            return str(error) if isinstance(error, InputError) else ""

    if kind.endings:
        with ThreadPoolExecutor(usable_cores()) as threads:
            cells = list(threads.map(attempt, values.tolist()))
    else:
        cells = list(map(attempt, values.tolist()))
    if any(wrong := [isinstance(cell, str) for cell in cells]):
        others = f" So do {sum(wrong) - 1:,} more rows." * (sum(wrong) > 1)
        raise wrong_cell(name, kind.holds, values, wrong, f"{cells[wrong.index(True)]}{others}")
    return objects(cells)


def refuse_paths(name: str, values: Iterable[Any], kind: ColumnKind) -> None:
    """Raise InputError if `parse` would open a file."""
    if any(cell is not None and kind.is_path(cell) for cell in map(_trimmed, values)):
        raise InputError(f'Send each "{name}" as {kind.inline} and not as a path.')


def _item(cell: Any, kind: ColumnKind) -> Item | None:
    if cell is None:
        if not kind.optional:
            raise ValueError
        return None
    if not kind.is_path(cell):
        return kind.parse(cell)
    if not (path := Path(str(cell))).is_file():
        raise InputError(f"There is no file {cell}.")
    return kind.open(path.absolute())


def _trimmed(cell: Any) -> Any:
    """None if it is missing."""
    if isinstance(cell, str):
        return cell.strip() or None
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell


def _some(values: pd.Series) -> list[Any]:
    if values.dtype.kind != "O":
        return []
    step = 1 + len(values) // LOOKED_AT
    if is_text(values):  # taking rows would first copy every chunk into one
        text = as_text(values)
        spread = [text[row].as_py() or "" for row in range(0, len(text), step)]
    else:
        spread = values.iloc[::step].dropna().tolist()
    return [cell for cell in map(_trimmed, spread) if cell is not None]
