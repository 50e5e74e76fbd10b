"""What the summaries of a run and of an evaluation share, as lines for a terminal."""

import textwrap
from collections.abc import Sequence

from outsample.api import Finding, Segment
from outsample.errors import figure

WIDTH = 80
SHOWN_METRICS = {
    "selection_rate": "selected",
    "false_positive_rate": "false pos.",
    "false_negative_rate": "false neg.",
    "error_rate": "wrong",
    "mae": "mae",
    "coverage": "coverage",
    "calibration": "calibration",
}
"""The rest, and each one's interval, are in the report and the JSON."""


def paragraph(text: str) -> list[str]:
    return [*textwrap.wrap(text, WIDTH, break_long_words=False, break_on_hyphens=False), ""]


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    return [
        line for each in findings for line in paragraph(f"Warning, {each.kind}: {each.message}")
    ]


def segment_lines(segments: Sequence[Segment]) -> list[str]:
    asked, lines = [each for each in segments if not each.worst], []
    for column in dict.fromkeys(each.column for each in asked):
        lines += [f'By "{column}"', *_table([each for each in asked if each.column == column]), ""]
    if worst := [each for each in segments if each.worst]:
        places = "; and where ".join(
            f'"{each.column}" is {each.group} (loss {_loss(each.loss)}, against '
            f"{_loss(each.others_loss)} elsewhere)"
            for each in worst
        )
        lines += paragraph(f"It does worst where {places}.")
    return lines


def _table(groups: Sequence[Segment]) -> list[str]:
    names = [name for name in SHOWN_METRICS if any(name in each.metrics for each in groups)]
    if "selection_rate" in names:  # the two kinds of error say more, and a line has room for few
        names.remove("error_rate")
    rows = [["", "rows", "loss", *(SHOWN_METRICS[name] for name in names)]]
    for each in groups:
        metrics = (_metric(name, each.metrics.get(name)) for name in names)
        rows.append([" ".join(each.group.split()), f"{each.rows:,}", _loss(each.loss), *metrics])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]


def _loss(value: float | None) -> str:
    return "-" if value is None else figure(value)


def _metric(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.1%}" if name.endswith(("rate", "coverage")) else figure(float(f"{value:.3g}"))
