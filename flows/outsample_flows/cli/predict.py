"""`outsample predict`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from outsample.spec import Spec
from outsample.spec.data import SOURCE_SETTINGS
from outsample_flows.cli.errors import command, importing, installed_parts, say
from outsample_flows.cli.flags import with_spec_flags

if TYPE_CHECKING:
    from outsample.api import Table

READING = (*SOURCE_SETTINGS, "format", "images")
SPELLING = ("decimal", "date_order", "missing")


def predict(
    model: Annotated[str, typer.Argument(help="A run's name, an MLflow model URI or a folder.")],
    data: Annotated[str, typer.Argument(help="The rows to answer.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .csv, .tsv, .parquet, .jsonl or .xlsx file. Default: standard output.",
        ),
    ] = None,
    **flags: Any,
) -> None:
    """Write one prediction for each row, in order."""
    with command() as stdout:
        given = {name: value for name, value in flags.items() if value not in (None, [])}
        spec = Spec.of({"data": data, **given}, "the flags")
        with importing():
            from outsample.data.reading import check_settings, read_batches
            from outsample_flows.prediction.batches import answers
            from outsample_flows.prediction.drift import Watch
            from outsample_flows.prediction.models import open_model
            from outsample_flows.prediction.output import check_output, write

            if output:
                check_output(output, str(spec.data))
            registry, watch = installed_parts(), Watch()
        check_settings([str(spec.data)], spec, registry)
        batches = _saying_notes(read_batches(spec.data, spec, registry))
        first = next(batches)  # a mistake in the file shows before the slower loading of the model
        with importing():  # the members' libraries
            opened = open_model(model)
        with watch.counting_unseen():
            written = write(answers(opened, chain([first], batches), spec, watch), output or stdout)
        for finding in (*opened.findings, *watch.findings(registry)):
            say(f"Warning, {finding.kind}: {finding.message}")
        for warning in watch.unseen:
            say(f"Warning: {warning}")
        if written.formulas:
            say(
                f"Put an apostrophe before {written.formulas:,} of the cells, to keep them text: a "
                "spreadsheet would run them as formulas. Parquet, JSON Lines and .xlsx stay exact."
            )
        if output:
            say(f"Wrote {written.rows:,} predictions to {output}.")


def _saying_notes(batches: Iterator["Table"]) -> Iterator["Table"]:
    said = set[str]()
    for batch in batches:
        for note in batch.notes:
            if note not in said:
                say(note)
        said.update(batch.notes)
        yield batch


with_spec_flags(predict, only=READING + SPELLING)
