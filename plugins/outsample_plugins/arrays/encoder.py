"""Hands lists over as they are."""

from outsample_plugins.encoders.cells import Cells


class Lists(Cells):
    """Lists of numbers or of points, each as an `ArrayItem`."""

    name = "arrays"
    column_kind = "array"
    representations = ("arrays",)
