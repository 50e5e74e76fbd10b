"""Pictures for the report, described as data so that a plugin needs no plotting library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from outsample.api.arrays import Array


@dataclass(frozen=True)
class Marks:
    """One set of marks. Bars lie flat: `y` holds their names. A guide is a faint dashed line.

    A band's `y` has two columns. It takes the colour of the marks that have its label.
    """

    form: Literal["line", "steps", "points", "bars", "guide", "band"]
    x: Array
    y: Array
    label: str = ""


@dataclass(frozen=True)
class Grid:
    """A shaded table of numbers."""

    values: Array
    rows: Sequence[str]
    columns: Sequence[str]
    signed: bool = False
    """Shade by sign and size, for values of about -2 to 2, and not by each row's shares."""


@dataclass(frozen=True)
class Panel:
    """One of several small pictures: (height, width, 3) bytes, or marks drawn to scale."""

    title: str
    pixels: Array = None
    marks: Sequence[Marks] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    """How to read it, in a sentence or two."""
    x_label: str = ""
    y_label: str = ""
    marks: Sequence[Marks] = ()
    grid: Grid | None = None
    log_x: bool = False
    log_y: bool = False
    panels: Sequence[Panel] = ()
