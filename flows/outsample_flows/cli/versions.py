"""`outsample versions` and `outsample promote`."""

import json as json_format
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from outsample.errors import InputError, figure
from outsample_flows.cli.errors import command, say

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

Name = Annotated[str, typer.Argument(help="The name that the runs were given.")]


def versions(
    name: Name,
    json: Annotated[bool, typer.Option("--json", help="Print a list of objects.")] = False,
) -> None:
    """List a name's versions with their losses, newest first."""
    with command() as output:
        from rich.console import Console
        from rich.table import Table

        from outsample_flows.tracking import versions as registered
        from outsample_flows.tracking.tags import CHAMPION

        client = registered.existing_store()
        champion = int(registered.named_model(client, name).aliases.get(CHAMPION, 0))
        rows = [_described(each, champion) for each in registered.all_versions(client, name)]
        if json:
            print(json_format.dumps(rows), file=output)
            return
        table = Table(
            "version", "created", "loss", "test", "status", "why", box=None, pad_edge=False
        )
        for column in table.columns[:-1]:
            column.no_wrap = True
        for row in rows:
            loss = "" if row["test_loss"] is None else figure(row["test_loss"])
            status = "champion" if row["champion"] else "was champion" * row["was_champion"]
            table.add_row(
                str(row["version"]), row["created"], row["loss"], loss, status, row["reason"]
            )
        width = None if output.isatty() else 1000
        Console(file=output, markup=False, emoji=False, highlight=False, width=width).print(table)


def _described(version: "ModelVersion", champion: int) -> dict[str, Any]:
    from outsample_flows.tracking.versions import CROWNED, reason_of

    tags, number = version.tags, int(version.version)
    by_hand = number == champion and tags.get(CROWNED, "").startswith("by hand")
    return {
        "version": number,
        "run_id": version.run_id,
        "created": time.strftime(
            "%Y-%m-%d %H:%M", time.localtime(version.creation_timestamp / 1000)
        ),
        "loss": tags.get("loss"),
        "test_loss": float(tags["test_loss"]) if "test_loss" in tags else None,
        "champion": number == champion,
        "was_champion": CROWNED in tags and number != champion,
        "reason": f"Promoted {tags[CROWNED]}." if by_hand else reason_of(version),
    }


def promote(
    name: Name,
    version: Annotated[int, typer.Argument(help="As `outsample versions` lists it.")],
) -> None:
    """Make a version the champion: to promote by hand, or to roll back."""
    with command() as output:
        from outsample_flows import promotion
        from outsample_flows.outages import Outage
        from outsample_flows.tracking import versions as registered

        client = registered.existing_store()
        registered.named_model(client, name)
        known = [int(each.version) for each in registered.all_versions(client, name)]
        if version not in known:
            shown = ", ".join(map(str, known[:12])) + ", ..." * (len(known) > 12)
            raise InputError(f'"{name}" has no version {version}. Its versions: {shown}.')
        registered.fetch(f"models:/{name}/{version}")  # a damaged model must not become champion
        before = promotion.promote(client, name, version)
        after = f", in place of version {before}" if before not in (None, version) else ""
        print(f'Version {version} is now the champion of "{name}"{after}.', file=output, flush=True)
        try:
            _announce(name, version)
        except Outage as outage:
            say(f"No event was sent. {outage}")


def _announce(name: str, version: int) -> None:
    from outsample_flows.orchestration.server import PrefectService
    from outsample_flows.orchestration.settings import external_api

    if external_api():
        with PrefectService().in_use(set()):
            from outsample_flows.orchestration.events import emit

            about = {"message": "Promoted by hand.", "model_uri": f"models:/{name}/{version}"}
            emit("model.promoted", name, about)
