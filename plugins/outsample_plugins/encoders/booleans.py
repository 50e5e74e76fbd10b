"""Encodes booleans."""

from outsample_plugins.encoders.numbers import Numbers


class Booleans(Numbers):
    """True and false, as 1 and 0."""

    name = "booleans"
    column_kind = "boolean"
