"""What the report sets as HTML, where long names can wrap: bars, grids and tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from outsample.api import Array, Assessment, Chart, Grid, Segment, figure
from outsample.data.dataset import ProblemSpec, Rows
from outsample.data.segments import written

if TYPE_CHECKING:
    from outsample.stages.evaluate.examples import Example

MOST_COLUMNS = 300
MOST_REASONS = 6
LONGEST_CELL = 60
SHOWN_LEVELS = 4

Spelled: TypeAlias = Callable[[str, Iterable[str]], list[str]]
"""As `Dataset.spelled`."""


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    left: float
    width: float
    """As percentages of the track, as are `left` and `guide`."""
    guide: float | None


def bars(names: Sequence[Any], values: Array, guide: float | None = None) -> list[Bar]:
    values = np.nan_to_num(np.asarray(values, np.float64))
    low, high = min([0, *values, guide or 0]), max([0, *values, guide or 0])
    scale = 100 / (high - low or 1)
    mark = None if guide is None else scale * (guide - low)
    return [
        Bar(str(name), value, scale * (min(value, 0) - low), scale * abs(value), mark)
        for name, value in zip(names, values, strict=True)
    ]


def bars_of(chart: Chart) -> list[Bar] | None:
    """From the top down. None unless the chart is one set of named bars, with at most a guide."""
    forms = [marks.form for marks in chart.marks]
    if (
        forms not in (["bars"], ["bars", "guide"])
        or np.asarray(chart.marks[0].y).dtype.kind not in "OU"
    ):
        return None
    guide = float(chart.marks[1].x[0]) if len(forms) > 1 else None
    return bars(list(chart.marks[0].y), chart.marks[0].x, guide)[::-1]


def shades(grid: Grid) -> Array:
    """From -1 to 1, for each cell."""
    totals = np.maximum(grid.values.sum(axis=1, keepdims=True), 1e-12)
    return np.clip(np.nan_to_num(grid.values / (2 if grid.signed else totals)), -1, 1)


def columns(problem: ProblemSpec, inputs: pd.DataFrame, spelled: Spelled) -> list[dict[str, str]]:
    """Each input, as it was read."""
    rows, constraints = [], problem.constraints
    given = problem.schema.series.columns if problem.schema.series else problem.schema.given
    for column in given[:MOST_COLUMNS] if len(inputs.columns) else ():
        blank = (values := inputs[column.name]).isna().to_numpy()
        rows.append(
            {
                "column": column.name,
                "kind": ", ".join(filter(None, [column.kind, constraints.get(column.name)])),
                "missing": f"{blank.mean():.1%}" if blank.any() else "none",
                "range": _range(column.kind, values, spelled) + f" {column.unit}".rstrip(),
            }
        )
    return rows


def _range(kind: str, values: pd.Series, spelled: Spelled) -> str:
    if kind in ("number", "date"):
        return f"{written(values.min(), 6)} to {written(values.max(), 6)}"
    if kind == "boolean":
        return f"true in {values.mean():.0%}"
    if kind == "text" and values.notna().any():
        lengths = values.cat.remove_unused_categories().cat.categories.str.len()
        return f"{lengths.min():,} to {lengths.max():,} characters"
    if kind != "category":
        return ""
    counts = values.value_counts()
    levels = counts.index[:SHOWN_LEVELS][counts.iloc[:SHOWN_LEVELS] > 1]
    shown = [_cut(level) for level in spelled(str(values.name), levels)]
    more = int(np.count_nonzero(counts)) - len(shown)
    return (
        f"{', '.join(shown)}{f' and {more:,} more' * bool(more)}" if shown else f"{more:,} values"
    )


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else f"{text[: LONGEST_CELL - 1]}…"


def segment_tables(segments: Sequence[Segment]) -> dict[str, tuple[list[str], list[Segment]]]:
    """For each column of --by: the names of its metrics, and its groups."""
    tables: dict[str, tuple[list[str], list[Segment]]] = {}
    for each in segments:
        if not each.worst:
            names, groups = tables.setdefault(each.column, ([], []))
            names += [name for name in each.metrics if name not in names]
            groups.append(each)
    return tables


def explained(
    example: Example,
    rows: Rows,
    evidence: Assessment,
    sources: Mapping[str, Sequence[str]],
    spelled: Spelled,
) -> dict[str, Any]:
    at, truth, kinds = example.position, rows.truth, evidence.kinds

    def named(column: str) -> str:
        cells = [(name, rows.inputs[name].iloc[at]) for name in sources[column] if name in kinds]
        name, cell = next((pair for pair in cells if not pd.isna(pair[1])), (None, None))
        shown = str(bool(cell)).lower() if kinds.get(name or "") == "boolean" else written(cell, 6)
        shown = spelled(name, [shown])[0] if name else shown
        return f"{column} = {_cut(shown)}" if cells else column

    effects = example.effects.iloc[np.argsort(-example.effects.abs().to_numpy(), kind="stable")]
    top, rest = effects.iloc[:MOST_REASONS], effects.iloc[MOST_REASONS:]
    names = [*map(named, top.index), *[f"the other {len(rest):,}"] * bool(len(rest))]
    said, base = figure(example.predicted), figure(example.base)
    words = f"It predicted {said}, and the truth is {figure(example.actual)}."
    if truth.labels:
        actual, label = truth.labels[truth.values[at].argmax()], truth.labels[example.output]
        words = f'It gave "{label}" a probability of {said}, and the truth is "{actual}".'
    if "id" in rows.roles:
        words = f'"{rows.roles["id"].name}" {rows.roles["id"].iloc[at]}. {words}'
    return {
        "title": example.title,
        "words": f"{words} From the usual {base}, each column moved it by:",
        "bars": bars(names, [*top, *[rest.sum()] * bool(len(rest))]),
    }
