"""`outsample run`."""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from outsample.spec import Spec
from outsample_flows.cli.conduct import command, installed_parts, say
from outsample_flows.cli.flags import spec_from, with_spec_flags

if TYPE_CHECKING:
    from outsample_flows.foreground import Foreground
    from outsample_flows.result import Result


@with_spec_flags
def run(
    data: Annotated[str, typer.Argument(help="A table, or a spec in a .toml file.")],
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    **flags: Any,
) -> None:
    """Train a model, measure it on rows that it never saw, and record it."""
    with command() as output:
        spec = spec_from(data, flags)
        from outsample.stages.load import load
        from outsample.stages.split import split
        from outsample.triples import searchable
        from outsample_flows.cli.progress import Progress
        from outsample_flows.cli.summary import summary
        from outsample_flows.foreground import Foreground
        from outsample_flows.naming import run_name

        # Every mistake that can be found now is, before anything is started or written.
        run_name(spec)
        registry = installed_parts()
        dataset = load(spec, registry)
        sides = split(dataset, spec)
        searchable(sides.development, spec, registry)
        for note in dataset.notes:
            say(note)
        with Progress(spec, dataset.question.loss.name) as progress:
            result = _run_flow(spec, Foreground(dataset, sides, [progress.trial_ended]))
        print(result.model_dump_json() if json else summary(result), file=output)


def _run_flow(spec: Spec, given: "Foreground") -> "Result":
    from outsample_flows.foreground import FOREGROUND
    from outsample_flows.prefect_server import PrefectServer

    with ExitStack() as stack:
        server = None if os.environ.get("PREFECT_API_URL") else stack.enter_context(PrefectServer())
        # These imports, and the making of MLflow's database, overlap the server's start.
        from outsample_flows.tracking.store import open_store
        from outsample_flows.training import train

        open_store()
        if server:
            server.wait_until_ready()
            stack.callback(server.wait_until_recorded, given.task_runs)
        stack.callback(FOREGROUND.reset, FOREGROUND.set(given))
        return train(spec)
