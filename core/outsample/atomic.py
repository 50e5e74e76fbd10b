"""Writes a file or a folder whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a hidden path to make a file or a folder at. It replaces `path` when the block ends.

    An error, a kill or a full disk never leaves part of it at `path`. A file keeps the permissions
    of the one that it replaces. A folder takes two renames, between which `path` is absent.
    """
    draft = _hidden_beside(path)
    try:
        yield draft
        flush_to_disk(draft)
        if draft.is_dir() and path.is_dir():
            _swap_folder(draft, path)
        else:
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """As `atomic_path`, but give an open file."""
    with atomic_path(path) as draft, draft.open("wb") as file:
        yield file


def flush_to_disk(path: Path) -> None:
    """Make a file, or each file in a folder, outlast a power cut."""
    for each in filter(Path.is_file, path.rglob("*") if path.is_dir() else [path]):
        # Only Windows needs leave to write, which a file that was copied in may lack.
        with each.open("rb+" if os.name == "nt" else "rb") as file:
            os.fsync(file.fileno())


def _hidden_beside(path: Path) -> Path:
    # The name is cut, since it may already be as long as the file system allows.
    return path.with_name(f".{path.stem[:20]}-{uuid.uuid4().hex}.draft")


def _swap_folder(draft: Path, path: Path) -> None:
    former = path.rename(_hidden_beside(path))
    try:
        draft.rename(path)
    except BaseException:
        former.rename(path)
        raise
    shutil.rmtree(former, ignore_errors=True)
