"""`outsample run`."""

import time
from typing import Annotated, Any

import typer

from outsample_flows.cli.errors import command, importing, installed_parts, say
from outsample_flows.cli.flags import spec_from, with_spec_flags

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


@with_spec_flags
def run(
    data: Annotated[str, typer.Argument(help="A table, or a spec in a .toml file.")],
    json: Json = False,
    **flags: Any,
) -> None:
    """Train a model, measure it on rows that it never saw, and record it."""
    with command() as output:
        spec, began = spec_from(data, flags), time.monotonic()
        from outsample_flows.orchestration.server import prefect_service

        with prefect_service() as prefect:
            with importing():
                from outsample.pipeline import prepare
                from outsample_flows.cli.training import show, train_in_terminal
                from outsample_flows.home.naming import run_name
                from outsample_flows.journal import Journal
                from outsample_flows.orchestration.stopwatch import Stopwatch
                from outsample_flows.prediction.models import usual_task

            # The journal comes first, so that a run killed while it reads can be resumed.
            with Journal.begin(run_name(spec), spec) as journal:
                with importing():
                    task = usual_task(spec)
                    registry, stopwatch = installed_parts().of_run(spec), Stopwatch()
                prepared = prepare(spec, registry, usual_task=task, stage=stopwatch)
                for note in prepared.dataset.notes:
                    say(note)
                spans = stopwatch.spans
                result = train_in_terminal(prepared, registry, spans, journal, prefect, began)
                show(result, json, output)
