"""`outsample predict` and `outsample explain`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from outsample.errors import InputError
from outsample.spec import Spec
from outsample.spec.data import SOURCE_SETTINGS
from outsample_flows.cli.errors import command, importing, installed_parts, say
from outsample_flows.cli.flags import given, with_spec_flags

if TYPE_CHECKING:
    import pandas as pd

    from outsample.api import Table
    from outsample.model import Model

READING = (*SOURCE_SETTINGS, "format", "images")
SPELLING = ("decimal", "date_order", "missing")


@dataclass(frozen=True)
class Request:
    answer: "Callable[[Model, pd.DataFrame], pd.DataFrame]"
    noun: str
    explains: bool
    background: str | None
    future: str | None = None
    totals: list[str] | None = None


ModelName = Annotated[str, typer.Argument(help="A run's name, an MLflow model URI or a folder.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="A .csv, .tsv, .parquet, .jsonl or .xlsx file. Default: standard output.",
    ),
]
Background = Annotated[
    str | None, typer.Option(help="Rows to explain against, in place of those in the model.")
]


def predict(
    model: ModelName,
    data: Annotated[
        str | None, typer.Argument(help="The rows to answer. For a forecaster, any newer history.")
    ] = None,
    output: Output = None,
    reasons: Annotated[
        int, typer.Option(min=0, help="Add so many columns that pushed each row to its answer.")
    ] = 0,
    background: Background = None,
    future: Annotated[
        str | None,
        typer.Option(help="For a forecaster: the planned values of its --known columns."),
    ] = None,
    totals: Annotated[
        list[str] | None,
        typer.Option(
            help="For a forecaster: sum over all but this column, or over `all`. Repeatable."
        ),
    ] = None,
    **flags: Any,
) -> None:
    """Write one prediction for each row, in order; or a forecaster's next horizon."""

    def answer(opened: "Model", rows: "pd.DataFrame") -> "pd.DataFrame":
        return opened.predict_table(rows, reasons)

    with command() as stdout:
        if background and not reasons:
            raise InputError("--background is for --reasons. Leave it out.")
        asked = Request(
            answer,
            "predictions",
            explains=bool(reasons),
            background=background,
            future=future,
            totals=totals,
        )
        _write(model, data, flags, asked, output or stdout)


def explain(
    model: ModelName,
    data: Annotated[str, typer.Argument(help="The rows to explain.")],
    output: Output = None,
    label: Annotated[
        str | None,
        typer.Option("--label", "--class", help="The class whose probability is explained."),
    ] = None,
    background: Background = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The error to aim for, as a share of a row's values.")
    ] = None,
    **flags: Any,
) -> None:
    """Write how much each column adds to each row's prediction: its Shapley values."""

    def answer(opened: "Model", rows: "pd.DataFrame") -> "pd.DataFrame":
        return opened.explain_table(rows, label, tolerance)

    with command() as stdout:
        _write(
            model, data, flags, Request(answer, "explanations", True, background), output or stdout
        )


def _write(
    model: str, data: str | None, flags: dict[str, Any], asked: Request, output: Path | TextIO
) -> None:
    spec = Spec.of({"data": data, **given(flags)}, "the flags")
    with importing():
        from outsample.data.reading import check_settings, read_batches
        from outsample_flows.prediction.batches import answers, forecast, with_background
        from outsample_flows.prediction.drift import Watch
        from outsample_flows.prediction.models import open_model
        from outsample_flows.prediction.output import check_output, write

        if isinstance(output, Path):
            check_output(output, *filter(None, [spec.data, asked.background, asked.future]))
        registry, watch = installed_parts(), Watch()
    check_settings(list(filter(None, [spec.data, asked.future])), spec, registry)
    batches = _saying_notes(read_batches(spec.data, spec, registry) if spec.data else iter(()))
    first = list(islice(batches, 1))  # a mistake in the file shows before the model is loaded
    batches = chain(first, batches)
    with importing():  # the members' libraries
        opened = open_model(model)
    forecasts = (
        bool(opened.problem.schema.series or asked.future or asked.totals) and not asked.explains
    )
    if not (forecasts or first):
        raise InputError("Name the file of rows to answer. Only a forecaster can do without one.")
    if asked.background:
        opened = with_background(opened, asked.background, spec, registry)
    elif asked.explains and opened.background is None and opened.problem.task.explainable:
        say("The model keeps no rows to explain against, so these rows stand in. See --background.")
    with watch.counting_unseen():
        if forecasts:
            future = _saying_notes(
                read_batches(asked.future, spec, registry) if asked.future else iter(())
            )
            table = forecast(opened, batches, future, spec, asked.totals)
            say("\n".join(table.attrs.pop("notes")))
            tables = iter([table])
        else:
            tables = answers(opened, batches, spec, watch, asked.answer, asked.explains)
        written = write(tables, output)
    for finding in (*opened.findings, *watch.findings(registry)):
        say(f"Warning, {finding.kind}: {finding.message}")
    for warning in watch.unseen:
        say(f"Warning: {warning}")
    if written.formulas:
        say(
            f"Put an apostrophe before {written.formulas:,} of the cells, to keep them text: a "
            "spreadsheet would run them as formulas. Parquet, JSON Lines and .xlsx stay exact."
        )
    if isinstance(output, Path):
        say(f"Wrote {written.rows:,} {asked.noun} to {output}.")


def _saying_notes(batches: Iterator["Table"]) -> Iterator["Table"]:
    said = set[str]()
    for batch in batches:
        for note in batch.notes:
            if note not in said:
                say(note)
        said.update(batch.notes)
        yield batch


with_spec_flags(predict, only=READING + SPELLING)
with_spec_flags(explain, only=READING + SPELLING)
