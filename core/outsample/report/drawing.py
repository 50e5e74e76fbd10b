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

from outsample.api import Chart, Marks, Panel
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
LONGEST_NAME = 20
MOST_DOTTED = 16  # points of a line
SIZE = 4.2, 3.0  # inches. On a phone, the text is then over 10 pixels high
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "outsample",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9.5,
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
        page = Figure(SIZE)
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
    names = _marks(axes, chart, stepped)
    left = 0.15 + 0.25 * bool(chart.y_label) + 0.075 * max(map(len, names), default=6)
    legend = axes.get_legend()
    lines = 0 if legend is None else -(-len(legend.texts) // _across(chart))
    page.subplots_adjust(left / SIZE[0], 0.16, 0.95, 0.96 - 0.065 * lines)
    axes.set(xlabel=_short(chart.x_label, 44), ylabel=_short(chart.y_label, 32))


def _across(chart: Chart) -> int:
    """How many of the legend's entries fit in a line."""
    longest = max((len(marks.label) for marks in chart.marks), default=0)
    return max(2, 54 // (min(longest, LONGEST_NAME) + 5))


def _panels(page: Figure, panels: Sequence[Panel]) -> None:
    across = 4 if len(panels) > 6 else 3
    page.subplots_adjust(0.02, 0.01, 0.98, 0.89, wspace=0.1, hspace=0.17 * across)
    for place, panel in enumerate(panels, 1):
        axes = page.add_subplot(-(-len(panels) // across), across, place, aspect="equal")
        axes.set_axis_off()
        title = "\n".join(_short(line, 60 // across) for line in panel.title.split("\n")[:2])
        axes.set_title(title, fontsize=8.5, pad=2)
        if panel.pixels is not None:
            axes.imshow(panel.pixels, interpolation="none")
        for marks in panel.marks:
            _draw(axes, marks, 2 * (marks.form == "points"), stepped=False, size=2.5)


def _marks(axes: Axes, chart: Chart, stepped: bool) -> list[str]:
    """Returns the names along the vertical axis, if it has names."""
    places: dict[str, int] = {}
    labelled = [marks for marks in chart.marks if marks.label and marks.form != "band"]
    labels = dict(zip(map(id, labelled), _shortened([m.label for m in labelled]), strict=True))
    for marks in chart.marks:
        x, y = np.asarray(marks.x), np.asarray(marks.y)
        if y.dtype.kind in "OU":
            y = np.array([places.setdefault(name, len(places)) for name in y])
        position = next(
            (
                at
                for at, other in enumerate(labelled)
                if other is marks or (marks.form == "band" and other.label == marks.label)
            ),
            0,
        )
        if len(x):
            _draw(axes, Marks(marks.form, x, y, labels.get(id(marks), "")), position, stepped)
    for axis, log, scale in (
        (axes.xaxis, chart.log_x, "xscale"),
        (axes.yaxis, chart.log_y, "yscale"),
    ):
        if log:
            axes.set(**{scale: "log"})
            axis.set_minor_locator(NullLocator())
        if axis.get_converter() is None:
            if not log:
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    if stepped:  # names that would run into each other
        axes.set_xticks(axes.get_xticks()[:: 1 + (len(chart.marks[0].x) > 6)])
    if chart.log_x and len(first := chart.marks[0].x) <= 8:
        axes.set_xticks(first)
    names = _shortened(list(places))
    if names:
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(-0.6, len(names) - 0.4)
    if labelled:
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(-0.14, 1),
            ncols=_across(chart),
            handlelength=1.2,
            labelspacing=0.2,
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
    elif marks.form == "band":
        axes.fill_between(x, y[:, 0], y[:, 1], color=shared["color"], alpha=0.2, linewidth=0)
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
        dots = 0.8 * size * (len(x) <= MOST_DOTTED)
        axes.plot(x, y, "o-", markersize=dots, linewidth=0.3 * size, **shared)


def _tick(value: float) -> str:
    return (
        f"{value:.3g}".replace("e+0", "e").replace("e+", "e")
        if abs(value) >= 1e5
        else figure(value)
    )


def _short(name: str, most: int = LONGEST_NAME) -> str:
    """Long names often differ only at one end, so both ends stay."""
    name = " ".join(str(name).split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most - 1) // 2 :]}"


def _shortened(names: Sequence[str]) -> list[str]:
    """Those that would still read the same are cut to where they differ.

    >>> _shortened([f"the same long start {word} and the same long end" for word in ("a", "b")])
    ['…t a and the same l…', '…t b and the same l…']
    """
    names, short = list(map(str, names)), [_short(name) for name in names]
    for at, name in enumerate(names):
        twins = [other for other in names if other != name and _short(other) == _short(name)]
        if twins:
            start = max(0, max(_shared(name, other) for other in twins) - 2)
            short[at] = f"…{name[start : start + LONGEST_NAME - 2]}…"
    return short


def _shared(first: str, second: str) -> int:
    """The length of the start that they have in common."""
    return next((at for at in range(len(first)) if first[: at + 1] != second[: at + 1]), len(first))
