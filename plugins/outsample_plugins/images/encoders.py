"""Encodes images: as they are for the networks, and as numbers for the other classes."""

import numpy as np
import pandas as pd

from outsample.api import Array, Arrays, Encoder, Features, Picture
from outsample_plugins.encoders.cells import Cells
from outsample_plugins.torch.cache import BoundedCache

SIZE = 32
THUMBNAIL = 4
WIDTH = 7 * 7 * 4 * 9 + 3 * THUMBNAIL**2

_described = BoundedCache()  # each representation asks for the same images


class Pictures(Cells):
    """Images, each as a `Picture` that is read from disk when it is needed; None if missing."""

    name = "pictures"
    column_kind = "image"
    representations = ("pictures",)


class GradientHistograms(Encoder):
    """Images: histograms of oriented gradients, from scikit-image, and a few patches of colour."""

    name = "gradient_histograms"
    column_kind = "image"
    requires = ("skimage",)
    width = 1801

    def fit(self, columns: pd.DataFrame) -> Arrays:
        return {"mean": self._described(columns[:: 1 + len(columns) // 500]).mean(axis=0)}

    def transform(self, state: Arrays, columns: pd.DataFrame, representation: str) -> Features:
        return Features(3 * (self._described(columns) - state["mean"]))

    def _described(self, columns: pd.DataFrame) -> Array:
        cells = columns.to_numpy(object, na_value=None).ravel().tolist()
        return _described.get(cells, lambda new: map(_describe, new)).reshape(len(columns), -1)


def _describe(picture: Picture | None) -> Array:
    from skimage.feature import hog

    if picture is None:
        return np.zeros(WIDTH, np.float32)
    pixels, side = picture.pixels(SIZE) / 255, SIZE // THUMBNAIL
    edges = hog(pixels, pixels_per_cell=(4, 4), cells_per_block=(2, 2), channel_axis=-1)
    colours = pixels.reshape(THUMBNAIL, side, THUMBNAIL, side, 3).mean(axis=(1, 3))
    return np.concatenate([edges, colours.ravel()], dtype=np.float32)
