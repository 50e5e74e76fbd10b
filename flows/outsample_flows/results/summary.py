"""A run's result in words."""

import shlex
import textwrap

from outsample.errors import figure
from outsample_flows.home.naming import promote_command
from outsample_flows.results.lines import finding_lines, paragraph, segment_lines
from outsample_flows.results.result import Result


def summary(result: Result) -> str:
    low, high = result.test_interval
    members = ", ".join(f"{name} {weight:.0%}" for name, weight in result.members.items())
    trials = f"{result.trials} trial{'s' * (result.trials != 1)}"
    kept = ", ".join(f'{way} in "{name}"' for name, way in result.constraints.items())
    lines = [
        "",
        *finding_lines(result.findings),
        *paragraph(result.in_words),
        f"Loss ({result.loss}; lower is better)",
        f"  test rows        {figure(result.test_loss)}  ({result.test_rows:,} rows; expect "
        f"{figure(low)} to {figure(high)} on new data)",
        f"  baseline         {figure(result.baseline_loss)}",
        f"  validation rows  {figure(result.validation_loss)}  ({figure(result.corrected_loss)} "
        "without the luck of picking the best)",
        f"  training rows    {figure(result.train_loss)}  (gap {figure(result.gap)})",
        "",
        *segment_lines(result.segments),
        *(paragraph(result.decision) if result.decision else ()),
        *(paragraph(f"Constraints: {kept}.") if kept else ()),
        *paragraph(" ".join(result.notes)),
        *(line for remark in result.remarks for line in paragraph(remark)),
        *([f"Report: {result.report}"] if result.report else []),
        f"Model: {members}, from {trials}.",
        *(["It was then trained again with the test rows too."] if result.refitted else []),
        *_fate(result),
    ]
    return "\n".join(lines)


def promoting(result: Result) -> str:
    return promote_command(result.name, result.model_uri.rpartition("/")[2])


def _fate(result: Result) -> list[str]:
    name, uri, verdict = shlex.quote(result.name), result.model_uri, result.promotion
    model, other = name, "outsample ui"
    if not result.promoted:
        model = shlex.quote(uri)
        other = promoting(result) if result.delivered else f"outsample resume {name}"
    rows = " NEW.csv" if result.latest is None else " --future PLANNED.csv" * result.needs_future
    first = result.promoted and verdict.champion is None
    return [
        f"Saved as {uri}, {'the champion' if result.promoted else 'but not promoted'}.",
        *([] if first else textwrap.wrap(verdict.reason, 80, break_long_words=False)),
        "",
        "Next:",
        f"  outsample predict {model}{rows} -o predictions.csv",
        f"  {other}",
    ]
