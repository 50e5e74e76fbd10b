"""`outsample predict`."""

import uuid
from pathlib import Path
from typing import Annotated

import typer

from outsample.errors import InputError
from outsample.spec import Spec
from outsample_flows.cli.conduct import command, installed_parts, say


def predict(
    model: Annotated[str, typer.Argument(help="A run's name, an MLflow model URI or a folder.")],
    data: Annotated[str, typer.Argument(help="The rows to answer.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv or .parquet file. Default: standard output."),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The text encoding, if not UTF-8.")] = None,
) -> None:
    """Write one prediction for each row, in order."""
    with command() as stdout:
        from outsample.table.reading import read_table
        from outsample_flows.models import open_model

        if output and output.exists() and Path(data).exists() and output.samefile(data):
            raise InputError(f"{output} is the input. Write the predictions to another file.")
        frame = read_table(data, Spec(encoding=encoding), installed_parts())
        answers = open_model(model).predict_table(frame)
        if output is None:
            answers.to_csv(stdout, index=False)
            return
        draft = output.with_name(f".{uuid.uuid4().hex}{output.suffix}")
        try:
            if output.suffix == ".parquet":
                answers.to_parquet(draft, index=False)
            else:
                answers.to_csv(draft, index=False)
            draft.replace(output)
        except OSError as error:
            raise InputError(f"Cannot write {output}: {error}") from None
        finally:
            draft.unlink(missing_ok=True)
        say(f"Wrote {len(answers):,} predictions to {output}.")
