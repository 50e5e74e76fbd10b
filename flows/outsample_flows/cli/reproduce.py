"""`outsample reproduce`."""

from typing import Annotated

import typer

from outsample_flows.cli.errors import command, installed_parts
from outsample_flows.cli.run import Json


def reproduce(
    run: Annotated[str, typer.Argument(help="A run's id, models:/NAME/VERSION, or a name.")],
    data: Annotated[str | None, typer.Option(help="Where the data is, if it has moved.")] = None,
    test: Annotated[str | None, typer.Option(help="The same, for a --test file.")] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="A folder to save the rebuilt model in.")
    ] = None,
    json: Json = False,
) -> None:
    """Rebuild a run's model from its record. Exits 1 unless data and predictions match."""
    with command() as stdout:
        from outsample_flows.runs.reproduction import reproduce

        moved = {key: value for key, value in (("data", data), ("test", test)) if value}
        found, model = reproduce(run, moved, installed_parts())
        if output:
            model.save(output)
        print(found.model_dump_json() if json else found.in_words(), file=stdout)
        if not (found.data_match and found.predictions_match):
            raise typer.Exit(1)
