"""`outsample plugins`, with `check` and `new`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from outsample.errors import InputError, nearest
from outsample_flows.cli.errors import command, installed_parts

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def plugins(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False,
) -> None:
    """List the installed parts and the valid triples; check a part; start a plugin."""
    if context.invoked_subcommand:
        return
    with command() as output:
        from outsample_flows.cli.catalogue import catalogue, show

        listing = catalogue(installed_parts())
        if as_json:
            print(json.dumps(listing), file=output)
        else:
            show(listing, output)


@app.command()
def check(
    name: Annotated[str | None, typer.Argument(help="A part or a package. Default: all.")] = None,
) -> None:
    """Hold parts to their contracts. Exits 1 if one breaks its contract."""
    with command() as output:
        from outsample.testing import violations

        registry = installed_parts()
        entries = [entry for entry in registry if name in (None, entry.part.name, entry.package)]
        if name and not entries:
            known = [word for entry in registry for word in (entry.part.name, entry.package)]
            raise InputError(f'No part or package named "{name}". {nearest(name, known)}')
        broken = bool(registry.skipped) and name is None
        for part in (entry.part for entry in entries):
            if part.install_command:
                print(f"skipped  {part.kind} {part.name}: {part.install_command}", file=output)
                continue
            found = violations(part)
            print(f"{'FAILED' if found else 'ok':8} {part.kind} {part.name}", file=output)
            for violation in found:
                print(f"         {violation}", file=output)
            broken = broken or bool(found)
        raise typer.Exit(int(broken))


@app.command()
def new(name: Annotated[str, typer.Argument(help="Names the package and its class.")]) -> None:
    """Write a plugin package, with one hypothesis class and its tests, in a new folder."""
    with command() as output:
        from outsample_flows.cli.scaffold import write_plugin

        write_plugin(name, Path(name), installed_parts())
        print(
            f"Wrote {name}/. Next:\n"
            f'  pip install -e "./{name}[test]"\n'
            f"  pytest {name}\n"
            f"  outsample run DATA --target COLUMN --hypothesis {name}",
            file=output,
        )
