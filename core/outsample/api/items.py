"""Cells that hold a whole thing, and the two sorts that encoders of different packages share."""

import base64
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import xxhash

from outsample.api.arrays import Array

IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM")


@dataclass(frozen=True, eq=False, slots=True)
class Item:
    """Two items are equal when their contents are, wherever those are kept."""

    digest: int
    """A hash of the contents, in 64 bits without a sign, that is the same in every process."""

    @property
    def written(self) -> str:
        """As text that parses to the same item."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Item) and self.digest == other.digest

    def __hash__(self) -> int:
        return self.digest

    def __str__(self) -> str:
        return f"{self.digest:016x}"  # pandas hashes an object by its text


@dataclass(frozen=True, eq=False, slots=True)
class ArrayItem(Item):
    """A list of numbers, or a list of points.

    >>> ArrayItem.of([[0, 1], [2, 3]]).written
    '[[0.0, 1.0], [2.0, 3.0]]'
    """

    values: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        values = np.asarray(values, np.float64) + 0.0  # -0.0 is 0.0
        # In single precision, since a file's writer may have dropped the last digits.
        with np.errstate(over="ignore"):
            return cls(xxhash.xxh3_64_intdigest(values.astype(np.float32).tobytes()), values)

    @property
    def written(self) -> str:
        return json.dumps(self.values.tolist())


@dataclass(frozen=True, eq=False, slots=True)
class Picture(Item):
    """An image. A file stays on disk until its pixels are asked for."""

    source: Path | bytes

    @classmethod
    def of(cls, source: Path | bytes) -> Self:
        return cls(xxhash.xxh3_64_intdigest(_bytes(source)), source)

    @classmethod
    def drawn(cls, pixels: Array) -> Self:
        """From (height, width, 3) bytes."""
        from PIL import Image

        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        return cls.of(file.getvalue())

    @property
    def written(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(_bytes(self.source)).decode()}"

    def pixels(self, size: int) -> Array:
        """(size, size, 3) bytes: upright, stretched to a square, and white where it is clear."""
        from PIL import Image, ImageOps

        with Image.open(io.BytesIO(_bytes(self.source)), formats=IMAGE_FORMATS) as opened:
            opened.draft("RGB", (2 * size, 2 * size))
            image = ImageOps.exif_transpose(opened)
        if image.mode.startswith("I"):  # Pillow would clip sixteen bits to eight
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return np.asarray(image.convert("RGB").resize((size, size), Image.Resampling.BILINEAR))


def _bytes(source: Path | bytes) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()
