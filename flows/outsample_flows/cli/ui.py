"""`outsample ui`."""

import contextlib
import os
import secrets
import signal
import socket
import time
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from outsample.errors import InputError
from outsample_flows.cli.errors import command, say, show_text

if TYPE_CHECKING:
    from outsample_flows.orchestration.server import StandingServer

Port = Annotated[
    int | None,
    typer.Option(min=1, max=65535, help="Default: the first free from 5000, or 4200 for Prefect."),
]


def ui(
    port: Port = None,
    prefect: Annotated[bool, typer.Option("--prefect", help="Serve Prefect's UI instead.")] = False,
) -> None:
    """Serve the MLflow UI on this machine, and print a link to each name's runs."""
    with command() as output:
        from outsample_flows.home import home, nothing_tracked, tracking_uri

        if nothing_tracked():
            raise InputError(f"Nothing was trained in {home()}. Start with `outsample run`.")
        if prefect:
            _serve_prefect(port, output)
            return
        from outsample_flows.tracking.pages import absolute

        if tracking_uri().startswith(("http://", "https://")):
            _print_links(absolute(""), output)
            return
        from outsample_flows.home.ports import FIRST_PORT, note_port
        from outsample_flows.orchestration.settings import external_api
        from outsample_flows.tracking.ui import ui_server

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        first, token = FIRST_PORT["mlflow"], secrets.token_hex(24)
        with _listener(port, first) as listener, contextlib.suppress(KeyboardInterrupt):
            server = ui_server(listener, token, own_prefect=not external_api())
            note_port("mlflow", bound := listener.getsockname()[1])
            _print_links(f"http://127.0.0.1:{bound}/?token={token}", output)
            say("Press Ctrl-C to stop.")
            server.run([listener])


def standing_prefect_server(port: int | None) -> "StandingServer":
    from outsample_flows.home.ports import FIRST_PORT
    from outsample_flows.orchestration.server import StandingServer

    with _listener(port, FIRST_PORT["prefect"]) as free:
        return StandingServer(free.getsockname()[1])


def _serve_prefect(port: int | None, output: TextIO) -> None:
    with standing_prefect_server(port) as server, contextlib.suppress(KeyboardInterrupt):
        server.start()
        with server.in_use(set()):
            print(f"{os.environ['PREFECT_UI_URL']}/runs", file=output, flush=True)
            say(f"{server.how_to_log_in}\nPress Ctrl-C to stop.")
            while True:
                time.sleep(60)


def _print_links(address: str, output: TextIO) -> None:
    """The first line is a link alone, to the runs of the name that ran last."""
    from outsample_flows.tracking.pages import names_page, pages_of_names
    from outsample_flows.tracking.store import open_store

    pages = pages_of_names(open_store())
    lines = [address + next(iter(pages.values()), names_page())]
    if len(pages) > 1:
        lines += [f"\n{name}\n  {address}{pages[name]}" for name in sorted(pages)]
    show_text("\n".join(lines), output)


def _listener(wanted: int | None, first: int) -> socket.socket:
    for port in [wanted] if wanted else range(first, first + 100):
        with contextlib.suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
    raise InputError(f"Port {wanted or first} is in use. Choose another with --port.")
