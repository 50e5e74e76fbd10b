"""Reads the columns whose cells are whole things: pictures, and arrays of numbers."""

import base64
import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import Array, ArrayItem, Item, Picture
from outsample.api.items import IMAGE_ENDINGS, INLINE
from outsample.api.resources import usable_cores
from outsample.data.parsing.cells import as_text, is_text, wrong_cell
from outsample.spec.data import TableSpec

KINDS = ("image", "array")
SOURCE_NAMES = {"image": "image", "array": "points"}
"""What a source calls such a column where its files give it no name."""
LOOKED_AT = 20


def objects(cells: list[Any]) -> Array:
    return np.fromiter(cells, object, len(cells))


def names_images(values: pd.Series) -> bool:
    """Whether the column reads as the paths of image files."""
    some = _some(values)
    return bool(some) and all(_is_path(cell) for cell in some)


def hold_images(values: pd.Series) -> bool:
    """Paths count only if one leads to a file: a table may list images that it came without."""
    return bool(some := _some(values)) and (
        all(isinstance(cell, str) and cell.startswith(INLINE) for cell in some)
        or (all(map(_is_path, some)) and any(Path(cell.strip()).is_file() for cell in some))
    )


def hold_arrays(values: pd.Series) -> bool:
    return bool(some := _some(values)) and all(
        cell.lstrip().startswith("[") if isinstance(cell, str) else pd.api.types.is_list_like(cell)
        for cell in some
    )


def anchored(
    frame: pd.DataFrame, names: Iterable[str], location: str | None, spec: TableSpec
) -> pd.DataFrame:
    """With full paths in those of the named columns whose images are there.

    Paths start from --images, or else from the folder of the table at `location`.
    """
    local = location if location and "://" not in location else "."
    folder = Path(spec.images or local).expanduser().absolute()
    folder = folder if spec.images or folder.is_dir() else folder.parent

    def full(cell: str) -> str:
        return str(folder / PureWindowsPath(cell.strip()).as_posix()) if cell.strip() else ""

    for name in names:
        if name in frame.columns and names_images(frame[name]):
            paths = frame[name].astype("str").map(full, na_action="ignore")
            frame = frame.assign(**{name: paths}) if hold_images(paths) else frame
    return frame


def pictures(name: str, values: pd.Series) -> Array:
    """Each is decoded once here, so that a broken one is named before any training."""
    with ThreadPoolExecutor(usable_cores()) as threads:
        return _parsed(name, "images", values, _picture, threads.map)


def arrays(name: str, values: pd.Series) -> Array:
    return _parsed(name, "lists of numbers, or of points", values, _array, map)


def _parsed(
    name: str, wanted: str, values: pd.Series, read: Callable[[Any], Item | None], apply: Any
) -> Array:
    def attempt(cell: Any) -> Item | str | None:
        try:
            return cell if isinstance(cell, Item) else read(cell)
        except Exception as error:  # a damaged file can make a decoder raise anything
            return str(error) if isinstance(error, _Unreadable) else ""

    cells = list(apply(attempt, values.tolist()))
    if any(wrong := [isinstance(cell, str) for cell in cells]):
        others = f" So do {sum(wrong) - 1:,} more rows." * (sum(wrong) > 1)
        raise wrong_cell(name, wanted, values, wrong, cells[wrong.index(True)] + others)
    return objects(cells)


class _Unreadable(Exception):
    pass


def _picture(cell: Any) -> Picture | None:
    if pd.isna(cell) or not (cell := str(cell).strip()):
        return None
    if cell.startswith(INLINE):
        picture, title = Picture.of(base64.b64decode(cell.partition(",")[2])), "It"
    elif Path(cell).is_file():
        picture, title = Picture.of(Path(cell).absolute()), cell
    else:
        raise _Unreadable(f"There is no file {cell}.")
    try:
        picture.pixels(8)
    except Exception:
        raise _Unreadable(f"{title} is broken, too large, or not an image.") from None
    return picture


def _array(cell: Any) -> ArrayItem:
    cell = json.loads(cell) if isinstance(cell, str) else cell
    # Parquet gives a list of lists as an array of arrays.
    item = ArrayItem.of(cell.tolist() if getattr(cell, "dtype", None) == np.object_ else cell)
    if item.values.ndim not in (1, 2) or not np.isfinite(item.values).all():
        raise ValueError
    return item


def _is_path(cell: Any) -> bool:
    return (
        isinstance(cell, str) and len(cell) < 1000 and cell.strip().lower().endswith(IMAGE_ENDINGS)
    )


def _some(values: pd.Series) -> list[Any]:
    if values.dtype.kind != "O":
        return []
    step = 1 + len(values) // LOOKED_AT
    if is_text(values):  # taking rows would first copy every chunk into one
        text = as_text(values)
        spread = [text[row].as_py() or "" for row in range(0, len(text), step)]
    else:
        spread = values.iloc[::step].dropna().tolist()
    return [cell for cell in spread if not isinstance(cell, str) or cell.strip()]
