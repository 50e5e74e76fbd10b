"""A private Prefect server for one command. Run as a module, this file is that server."""

import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any, Self

from outsample_flows.home import home, lock

SECONDS_TO_START = 180
SECONDS_TO_RECORD = 30
FINAL_STATES = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}


class PrefectServer:
    """Listens on loopback, behind a password of its own. Enter it before importing Prefect.

    Prefect's ephemeral server is not used, because it can stop before its last task is recorded.
    """

    def __enter__(self) -> Self:
        folder, password = home() / "prefect", f"outsample:{secrets.token_hex(16)}"
        folder.mkdir(parents=True, exist_ok=True)
        os.environ.update(PREFECT_HOME=str(folder), PREFECT_API_AUTH_STRING=password)
        self._auth = tuple(password.split(":"))
        # Two servers must not create or migrate the database at once.
        self._starting = lock("prefect")
        self._starting.acquire()
        self._log = folder / "server.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={
                    **os.environ,
                    "PREFECT_SERVER_API_AUTH_STRING": password,
                    "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "",
                    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "0.2",
                    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.2",
                    "PREFECT_LOGGING_LEVEL": "WARNING",
                },
                # Ctrl-C must leave it up, to record that the flow was stopped.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert self._process.stdout is not None
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline())}/api"
        os.environ["PREFECT_API_URL"] = self.url
        # A proxy must not be handed the password.
        os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))
        return self

    def _request(self, method: str, path: str, timeout: float, body: Any = None) -> Any:
        import httpx

        auth = httpx.BasicAuth(*self._auth)
        with httpx.Client(auth=auth, timeout=timeout, verify=False, trust_env=False) as client:
            return client.request(method, self.url + path, json=body).raise_for_status().json()

    def wait_until_ready(self) -> None:
        try:
            self._request("GET", "/health", SECONDS_TO_START)  # queued until the server is up
        except Exception as error:
            raise RuntimeError(f"The Prefect server did not start. See {self._log}.") from error
        finally:
            self._starting.release()

    def wait_until_recorded(self, task_runs: Sequence[str]) -> None:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        EventsWorker.drain_all(timeout=SECONDS_TO_RECORD)
        APILogWorker.drain_all(timeout=SECONDS_TO_RECORD)
        query = {"task_runs": {"id": {"any_": list(task_runs)}}}
        give_up = time.monotonic() + SECONDS_TO_RECORD
        while task_runs and time.monotonic() < give_up:
            recorded = self._request("POST", "/task_runs/filter", SECONDS_TO_RECORD, query)
            if sum(run["state_type"] in FINAL_STATES for run in recorded) == len(task_runs):
                return
            time.sleep(0.05)

    def __exit__(self, *_: object) -> None:
        self._process.communicate()  # closes its standard input, which ends it
        self._starting.release(force=True)


def _serve() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    os.dup2(2, 1)

    def end_with_the_command() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=end_with_the_command, daemon=True).start()

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if __name__ == "__main__":
    _serve()
