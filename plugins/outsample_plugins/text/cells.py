"""Hands free text to the classes that read it themselves."""

from outsample_plugins.encoders.cells import Cells


class Texts(Cells):
    """Free text as it is written; None if missing."""

    name = "texts"
    column_kind = "text"
    representations = ("texts",)
