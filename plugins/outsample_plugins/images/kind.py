"""Columns of images."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from outsample.api import IMAGE_ENDINGS, Array, ColumnKind, InputError, Picture

INLINE = "data:image/"


class ImageKind(ColumnKind):
    """The paths of image files, or images written as data URLs."""

    name = "image"
    holds = "images"
    endings = IMAGE_ENDINGS
    inline = f"{INLINE}png;base64,..."
    source_name = "image"

    def recognizes(self, cell: Any) -> bool:
        return isinstance(cell, str) and cell.startswith(INLINE)

    def parse(self, cell: str) -> Picture:
        return _decodable(Picture.of(base64.b64decode(cell.partition(",")[2])), "It")

    def open(self, path: Path) -> Picture:
        return _decodable(Picture.of(path), str(path))

    def invent(self, known: Sequence[Picture], random: np.random.Generator) -> Picture:
        return Picture.drawn(random.integers(256, size=(16, 16, 3), dtype=np.uint8))

    def thumbnail(self, item: Picture, size: int) -> Array:
        return item.pixels(size)


def _decodable(picture: Picture, title: str) -> Picture:
    """Each is decoded once here, so that a broken one is named before any training."""
    try:
        picture.pixels(8)
    except Exception:
        raise InputError(f"{title} is broken, too large, or not an image.") from None
    return picture
