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
from outsample_flows.cli.errors import command, say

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
    """Serve the MLflow UI on this machine, and print a link to the latest runs."""
    with command() as output:
        from outsample_flows.home import home, nothing_tracked, tracking_uri

        if nothing_tracked():
            raise InputError(f"Nothing was trained in {home()}. Start with `outsample run`.")
        if prefect:
            _serve_prefect(port, output)
            return
        from outsample_flows.tracking.store import UI_PORT, ui_address

        if tracking_uri().startswith(("http://", "https://")):
            print(f"{ui_address()}/{_latest_runs()}", file=output)
            return
        from outsample_flows.tracking.ui import ui_server

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with _listener(port, UI_PORT) as listener, contextlib.suppress(KeyboardInterrupt):
            page, token = _latest_runs(), secrets.token_hex(24)
            server = ui_server(listener, token)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            print(f"{address}/?token={token}{page}", file=output, flush=True)
            say("Press Ctrl-C to stop.")
            server.run([listener])


def standing_prefect_server(port: int | None) -> "StandingServer":
    from outsample_flows.orchestration.server import UI_PORT, StandingServer

    with _listener(port, UI_PORT) as free:
        return StandingServer(free.getsockname()[1])


def _serve_prefect(port: int | None, output: TextIO) -> None:
    with standing_prefect_server(port) as server, contextlib.suppress(KeyboardInterrupt):
        server.start()
        with server.in_use(set()):
            print(f"{os.environ['PREFECT_UI_URL']}/runs", file=output, flush=True)
            say(f"{server.how_to_log_in}\nPress Ctrl-C to stop.")
            while True:
                time.sleep(60)


def _latest_runs() -> str:
    """The fragment of their page's address."""
    from outsample_flows.tracking.store import open_store, our_experiments

    client = open_store()
    ours = [experiment.experiment_id for experiment in our_experiments(client)]
    latest = client.search_runs(ours, max_results=1, order_by=["start_time DESC"]) if ours else []
    experiment = latest[0].info.experiment_id if latest else "0"
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning"


def _listener(wanted: int | None, first: int) -> socket.socket:
    for port in [wanted] if wanted else range(first, first + 100):
        with contextlib.suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
    raise InputError(f"Port {wanted or first} is in use. Choose another with --port.")
