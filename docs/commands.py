"""A MkDocs hook that writes the command reference from the command line's own help."""

import html
from collections.abc import Iterator
from typing import Any

import typer

from outsample_flows.cli import app

MARK = "<!-- commands -->"


def on_page_markdown(markdown: str, **_: Any) -> str:
    if MARK not in markdown:
        return markdown
    return markdown.replace(MARK, "\n".join(_sections(typer.main.get_command(app), "outsample")))


def _sections(group: Any, prefix: str) -> Iterator[str]:
    for name, command in getattr(group, "commands", {}).items():
        usage = " ".join(_written(p) for p in command.params if p.param_type_name == "argument")
        yield f"## {prefix} {name}\n\n{command.help}\n"
        yield f"```text\n{prefix} {name} {usage}\n```\n"
        if command.params:
            yield "| Argument or flag | Meaning |\n|---|---|"
        for parameter in command.params:
            meaning = html.escape(parameter.help or "", quote=False)
            yield f"| `{_written(parameter)}` | {meaning} |"
        yield ""
        yield from _sections(command, f"{prefix} {name}")


def _written(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.name.upper() if parameter.required else f"[{parameter.name.upper()}]"
    flags = ", ".join(parameter.opts)
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or 'VALUE'}"
