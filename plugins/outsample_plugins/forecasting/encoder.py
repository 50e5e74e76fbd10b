"""Hands each row's history over as it is."""

from outsample_plugins.encoders.cells import Cells


class Histories(Cells):
    """A series up to the origin of a forecast, with the step ahead: a `History`."""

    name = "histories"
    column_kind = "history"
    representations = ("histories",)
