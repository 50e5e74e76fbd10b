"""`outsample prune`."""

import time
from typing import Annotated

import typer

from outsample.errors import InputError, nearest
from outsample_flows.cli.errors import command


def prune(
    name: Annotated[str | None, typer.Argument(help="Default: every name.")] = None,
    keep: Annotated[int, typer.Option(min=1, help="Spare this many of the newest runs.")] = 10,
    older_than: Annotated[
        float, typer.Option(min=0, metavar="DAYS", help="Spare runs that ended more lately.")
    ] = 0,
    yes: Annotated[bool, typer.Option("--yes", help="Delete. Without it, only show.")] = False,
) -> None:
    """Show old runs, and with --yes delete them. Champions, past and present, are spared."""
    with command() as output:
        from outsample_flows.home import on_a_server
        from outsample_flows.runs import pruning
        from outsample_flows.tracking.versions import existing_store

        client = existing_store()
        known = pruning.names(client)
        if name is not None and name not in known:
            raise InputError(f'No runs named "{name}". {nearest(name, known)}')
        chosen = [name] if name else known
        runs = [run for each in chosen for run in pruning.prunable(client, each, keep, older_than)]
        for old in runs:
            info = old.run.info
            began = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.start_time / 1000))
            what = ", ".join(f"version {each.version}" for each in old.versions)
            print(f"{old.name}  {began}  {info.run_id}  {what or info.status.lower()}", file=output)
        count = f"{len(runs)} run{'s' * (len(runs) != 1)}"
        if not runs:
            print("Nothing to prune.", file=output)
        elif not yes:
            print(f"Would delete {count}, with trials and files. Add --yes to do it.", file=output)
        else:
            output.flush()
            pruning.delete(client, runs)
            rows = " The server keeps their rows until `mlflow gc` is run there."
            print(f"Deleted {count}.{rows * on_a_server()}", file=output)
