"""Images in folders."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from outsample.api import IMAGE_ENDINGS, DataSpec, InputError, Source, Table, listed

TABLES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl")
SIDES = {"train", "training", "test", "testing", "val", "valid", "validation"}
BATCH_ROWS = 4096


class Images(Source):
    """An image, or a folder of them with a folder for each class: the columns image and label."""

    name = "images"

    def accepts(self, data: object) -> bool:
        if not isinstance(data, str) or "://" in data:
            return False
        if not (root := Path(data).expanduser()).is_dir():
            return _is_image(root)
        if any(path.suffix.lower() in TABLES for path in root.iterdir()):
            return False  # a table beside images lists them
        images = [_is_image(path) for path in _files(root)]
        return 2 * sum(images) > len(images)

    def uses(self, data: str, spec: DataSpec) -> Collection[str]:
        return ()

    def read(self, data: str, spec: DataSpec) -> Table:
        root = Path(data).expanduser().absolute()
        files = sorted(_files(root)) if root.is_dir() else [root][: root.exists()]
        if not (images := [path for path in files if _is_image(path)]):
            raise InputError(f"No image {'in' if root.is_dir() else 'at'} {data}.")
        frame = pd.DataFrame({"image": pd.array(list(map(str, images)), "str")})
        top = Path(os.path.commonpath([path.parent for path in images]))
        folders = [path.relative_to(top).parts[:-1] for path in images]
        notes = []
        if (sides := {each[0].lower() for each in folders if each}) and sides <= SIDES:
            folders = [each[1:] for each in folders]
            notes.append(
                f"Read {listed(sorted(sides))} as one set. To keep a side apart, use --test."
            )
        if any(folders):
            frame["label"] = pd.Categorical([each[0] if each else None for each in folders])
        if others := [path.name for path in files if not _is_image(path)]:
            notes.append(f"Left out {listed(others, 3)}: not a kind of image that is read.")
        return Table(frame, tuple(notes), target="label" if any(folders) else None)

    def batches(self, data: str, spec: DataSpec) -> Iterator[Table]:
        table = self.read(data, spec)
        starts = range(0, len(table.frame), BATCH_ROWS)
        return (replace(table, frame=table.frame[at : at + BATCH_ROWS]) for at in starts)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_ENDINGS


def _files(root: Path) -> Iterator[Path]:
    """Without what operating systems and archivers leave behind."""

    def visible(names: list[str]) -> list[str]:
        return [
            n for n in names if n[0] != "." and n not in ("__MACOSX", "Thumbs.db", "desktop.ini")
        ]

    for folder, below, names in os.walk(root, followlinks=True):
        below[:] = visible(below)
        yield from (Path(folder, name) for name in visible(names))
