"""Draws a chart as inline SVG, with Matplotlib."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from outsample.api import Chart, Grid, Marks, Panel
from outsample.errors import figure

COLOURS = (
    "#2563a8",
    "#e07b1a",
    "#a9b2bd",
    "#3a9b6e",
    "#8e5bb5",
    "#c94f5d",
    "#8a6a3b",
    "#2bb3c0",
    "#222",
    "#c9c12a",
)
LONGEST_NAME = 24
MOST_NUMBERED = 12  # rows of a grid that has room for a number in each cell
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "outsample",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a939e",
    "date.converter": "concise",
    "legend.frameon": False,
}


def svg(chart: Chart, stepped: bool = False) -> Markup:
    """If `stepped`, what belongs to each line's n-th point has an id that starts `point-n-`."""
    # A script that Matplotlib's font lacks is drawn by the browser, so its warning is needless.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        # Margins are set by hand, since automatic layout draws everything twice.
        page = Figure((7.5 if stepped else 5, 3.3))
        if chart.panels:
            _panels(page, chart.panels)
        else:
            _plot(page, chart, stepped)
        text = io.StringIO()
        page.savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _plot(page: Figure, chart: Chart, stepped: bool) -> None:
    axes = page.add_subplot()
    names = _grid(axes, chart.grid) if chart.grid else _marks(axes, chart, stepped)
    left = 0.2 + 0.35 * bool(chart.y_label) + 0.072 * max(map(len, names), default=7)
    slanted = min(14, max(map(len, map(str, chart.grid.columns)))) * 0.05 if chart.grid else 0
    page.subplots_adjust(left / page.get_figwidth(), 0.15 + slanted / 3.3, 0.96, 0.91)
    axes.set(xlabel=_short(chart.x_label, 60), ylabel=_short(chart.y_label, 40))


def _panels(page: Figure, panels: Sequence[Panel]) -> None:
    across = 4 if len(panels) > 6 else 3
    page.subplots_adjust(0.02, 0.01, 0.98, 0.91, wspace=0.1, hspace=0.12 * across)
    for place, panel in enumerate(panels, 1):
        axes = page.add_subplot(-(-len(panels) // across), across, place, aspect="equal")
        axes.set_axis_off()
        title = "\n".join(_short(line, 22) for line in panel.title.split("\n")[:2])
        axes.set_title(title, fontsize=7, pad=2)
        if panel.pixels is not None:
            axes.imshow(panel.pixels, interpolation="none")
        for marks in panel.marks:
            _draw(axes, marks, 2 * (marks.form == "points"), stepped=False, size=2.5)


def _marks(axes: Axes, chart: Chart, stepped: bool) -> list[str]:
    """Returns the names along the vertical axis, if it has names."""
    places: dict[str, int] = {}
    labelled = [marks for marks in chart.marks if marks.label]
    for marks in chart.marks:
        x, y = np.asarray(marks.x), np.asarray(marks.y)
        if y.dtype.kind in "OU":
            y = np.array([places.setdefault(name, len(places)) for name in y])
        position = next((at for at, other in enumerate(labelled) if other is marks), 0)
        if len(x):
            _draw(axes, Marks(marks.form, x, y, marks.label), position, stepped)
    for axis, log, scale in (
        (axes.xaxis, chart.log_x, "xscale"),
        (axes.yaxis, chart.log_y, "yscale"),
    ):
        if log:
            axes.set(**{scale: "log"})
            axis.set_minor_locator(NullLocator())
        if axis.get_converter() is None:
            if not log:
                axis.set_major_locator(MaxNLocator(5))
            axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    if chart.log_x and len(first := chart.marks[0].x) <= 8:
        axes.set_xticks(first)
    names = [_short(name) for name in places]
    if names:
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(-0.6, len(names) - 0.4)
    if labelled:
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=3 if len(labelled) <= 3 else 10,
            borderaxespad=0.1,
            columnspacing=0.8,
            handletextpad=0.3,
        )
    return names


def _draw(axes: Axes, marks: Marks, position: int, stepped: bool, size: float = 5) -> None:
    x, y = marks.x, marks.y
    shared: dict[str, Any] = {"color": COLOURS[position % len(COLOURS)], "label": marks.label}
    if marks.form == "bars":
        axes.barh(y, x, **shared)
    elif marks.form == "guide":
        axes.plot(x, y, "--", color="#555d66", linewidth=1)
    elif marks.form == "points":
        size, alpha = (size, 0.85) if len(x) < 200 else (3, 0.45)
        above = 2 + (position == 1) - (position == 2) / 2
        axes.plot(
            x, y, "o", markersize=size, markeredgewidth=0, alpha=alpha, zorder=above, **shared
        )
    elif marks.form == "steps":
        axes.step(x, y, where="post", **shared)
    elif stepped:
        axes.plot(x[:1], y[:1], "o-", **shared)
        for at in range(1, len(x)):
            part, name = slice(at - 1, at + 1), f"point-{at}-{position}"
            axes.plot(x[part], y[part], "o-", markevery=[1], color=shared["color"], gid=name)
    else:
        axes.plot(x, y, "o-", markersize=0.8 * size, linewidth=0.3 * size, **shared)


def _grid(axes: Axes, grid: Grid) -> list[str]:
    shares = grid.values / np.maximum(grid.values.sum(axis=1, keepdims=True), 1e-12)
    shares, colours = (grid.values / 2, "RdBu") if grid.signed else (shares, "Blues")
    axes.imshow(shares, colours, vmin=-grid.signed, vmax=1, aspect="auto", interpolation="none")
    names, numbered = [_short(name, 14) for name in grid.rows], len(shares) <= MOST_NUMBERED
    size = 9 if numbered else min(7, 140 / len(shares))
    columns = [_short(name, 14) for name in grid.columns]
    slant = 40 if max(map(len, columns)) > 3 else 0
    axes.set_xticks(
        range(len(columns)),
        columns,
        rotation=slant,
        ha="right" if slant else "center",
        fontsize=size,
    )
    axes.set_yticks(range(len(names)), names, fontsize=size)
    for (row, column), value in np.ndenumerate(grid.values if numbered else np.empty((0, 0))):
        colour = "white" if abs(shares[row, column]) > 0.55 else "#1c232b"
        axes.text(column, row, figure(value), ha="center", va="center", color=colour)
    return names


def _tick(value: float) -> str:
    return (
        f"{value:.3g}".replace("e+0", "e").replace("e+", "e")
        if abs(value) >= 1e5
        else figure(value)
    )


def _short(name: str, most: int = LONGEST_NAME) -> str:
    name = " ".join(str(name).split())
    return name if len(name) <= most else f"{name[: most - 1]}…"
