"""`outsample ui`."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from outsample.errors import InputError
from outsample_flows.cli.conduct import command, say

if TYPE_CHECKING:
    from outsample_flows.prefect_server import StandingServer

FIRST_PORT = 5000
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
        if tracking_uri().startswith(("http://", "https://")):
            print(_link(tracking_uri().rstrip("/")), file=output)
            return
        import psutil

        port = _free_port(port, FIRST_PORT)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        home().mkdir(parents=True, exist_ok=True)
        with (home() / "ui.log").open("wb") as log:
            server = psutil.Popen(
                [sys.executable, "-P", "-m", "mlflow", "server", "--workers", "1"],
                env={
                    **os.environ,
                    "MLFLOW_HOST": "127.0.0.1",
                    "MLFLOW_PORT": str(port),
                    "MLFLOW_BACKEND_STORE_URI": tracking_uri(),
                    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
                },
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            link = _link(f"http://127.0.0.1:{port}")
            while server.poll() is None and not _answers(port):
                time.sleep(0.1)
            if server.poll() is None:
                print(link, file=output, flush=True)
                say("Press Ctrl-C to stop.")
                server.wait()
            say(f"The MLflow server stopped. See {log.name}.")
            raise typer.Exit(1)
        except KeyboardInterrupt:
            return
        finally:
            with contextlib.suppress(psutil.Error):
                for process in [*server.children(recursive=True), server]:
                    process.terminate()


def standing_prefect_server(port: int | None) -> "StandingServer":
    from outsample_flows.prefect_server import UI_PORT, StandingServer

    return StandingServer(_free_port(port, UI_PORT))


def _serve_prefect(port: int | None, output: TextIO) -> None:
    with standing_prefect_server(port) as server, contextlib.suppress(KeyboardInterrupt):
        server.start()
        with server.in_use(set()):
            print(f"{os.environ['PREFECT_UI_URL']}/runs", file=output, flush=True)
            say(f"{server.how_to_log_in}\nPress Ctrl-C to stop.")
            while True:
                time.sleep(60)


def _link(address: str) -> str:
    from outsample_flows.tracking.store import open_store

    client = open_store()
    ours = [e.experiment_id for e in client.search_experiments() if "outsample.task" in e.tags]
    latest = client.search_runs(ours, max_results=1, order_by=["start_time DESC"]) if ours else []
    experiment = latest[0].info.experiment_id if latest else "0"
    return f"{address}/#/experiments/{experiment}/runs?workflowType=machine_learning"


def _free_port(wanted: int | None, first: int) -> int:
    for port in [wanted] if wanted else range(first, first + 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise InputError(f"Port {wanted or first} is in use. Choose another with --port.")


def _answers(port: int) -> bool:
    import httpx

    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False
