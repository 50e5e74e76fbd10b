"""`outsample evaluate` and `outsample decide`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from outsample.errors import InputError
from outsample.spec import Spec
from outsample_flows.cli.errors import command, importing, installed_parts, show_text
from outsample_flows.cli.flags import given, with_spec_flags
from outsample_flows.cli.predict import READING, SPELLING, ModelName
from outsample_flows.cli.run import Json

MEASURING = ("target", "by", "weight", "group", "loss", "not_missing", "keep_rows", "no_report")


def evaluate(
    model: ModelName,
    data: Annotated[str, typer.Argument(help="Rows with their true answers.")],
    json: Json = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .html file for the report.")
    ] = None,
    **flags: Any,
) -> None:
    """Measure a stored model on rows whose answers are known."""
    with command() as stdout:
        if output and (
            output.suffix.lower() not in (".html", ".htm") or not output.parent.is_dir()
        ):
            raise InputError(
                f"Cannot write {output}: it must be an .html file in a folder that exists."
            )
        if output and flags.get("no_report"):
            raise InputError("--output has no effect beside --no-report. Leave it out.")
        with importing():
            from outsample_flows.review.evaluation import evaluate

        result = evaluate(model, {"data": data, **given(flags)}, installed_parts(), output)
        show_text(result if json else result.summary(), stdout)


def decide(
    model: Annotated[
        str, typer.Argument(help="A name, for its champion, or models:/NAME/VERSION.")
    ],
    json: Json = False,
    **flags: Any,
) -> None:
    """Register a version with another threshold or other costs, without training."""
    with command() as stdout:
        asked = Spec.of(given(flags), "the flags")
        if asked.threshold is None and asked.loss is None:
            raise InputError("Give a --threshold, or a --loss such as cost:fn=10,fp=1.")
        with importing():
            from outsample_flows.results.summary import summary
            from outsample_flows.review.decision import decide

        result = decide(model, asked, installed_parts())
        show_text(result if json else summary(result), stdout)


with_spec_flags(evaluate, only=READING + SPELLING + MEASURING)
with_spec_flags(decide, only=("threshold", "loss", "positive"))
