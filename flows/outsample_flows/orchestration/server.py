"""The Prefect server that a command uses: the one that its settings name, or a private one."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from outsample.errors import InputError
from outsample_flows.home import home, lock, sqlite_url
from outsample_flows.home.ports import local_address, mlflow_elsewhere, note_port
from outsample_flows.orchestration.settings import change_settings, external_api
from outsample_flows.outages import Outage, promptly, reaching

PRIVATE = "OUTSAMPLE_PREFECT_OF"
SECONDS_TO_START = 180
SECONDS_TO_RECORD = 10
FINAL_STATES = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}

# A server for one run has no use for these, which take a third of its start.
FOR_ONE_RUN = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "false",
}
SHARED_WITH_THE_SERVER = ("PREFECT_HOME", "PREFECT_UI_URL", "PREFECT_SERVER_ANALYTICS_ENABLED")
NO_NEED_TO_ASK = {
    "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
}


def server_is_private() -> bool:
    """Whether this process, or the schedule that started it, uses its home's own server."""
    return os.environ.get(PRIVATE) == str(home())


def prefect_service() -> "PrefectService":
    return PrefectService() if external_api() else PrivateServer()


class PrefectService:
    """Call `start` before importing Prefect, and run flows within `in_use`."""

    how_to_log_in = ""

    def start(self) -> None:
        pass

    def _wait_until_ready(self) -> None:
        from prefect import get_client

        def ask() -> None:
            with get_client(sync_client=True) as client:
                client.read_flows(limit=1)

        with reaching("Prefect", external_api() or ""):
            promptly(ask)

    def _wait_until_recorded(self, task_runs: Collection[str]) -> None:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        EventsWorker.drain_all(timeout=SECONDS_TO_RECORD)
        APILogWorker.drain_all(timeout=SECONDS_TO_RECORD)

    @contextmanager
    def in_use(self, task_runs: Collection[str]) -> Iterator[None]:
        """Raises Outage if the server does not answer, at first or later."""
        import httpx

        self._wait_until_ready()
        try:
            yield
        except httpx.HTTPError:
            with reaching("Prefect", external_api() or ""):
                raise
        finally:
            with suppress(httpx.HTTPError):
                self._wait_until_recorded(task_runs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class PrivateServer(PrefectService):
    """Listens on loopback, behind a password, and ends with this process.

    Its imports begin on entry, but it touches no file until `start`. Prefect's ephemeral server is
    not used, because it can stop before its last task is recorded.
    """

    def __init__(self) -> None:
        self._password = f"outsample:{secrets.token_hex(16)}"
        self._order: dict[str, Any] = {"port": 0, "scheduling": False, "relinking": None}
        self._starting: Any = None

    def __enter__(self) -> Self:
        folder = home() / "prefect"
        os.environ.update(PREFECT_HOME=str(folder), PREFECT_API_AUTH_STRING=self._password)
        os.environ.update(NO_NEED_TO_ASK | {PRIVATE: str(home())})
        os.environ.pop("PREFECT_PROFILE", None)  # it is in the user's own PREFECT_HOME
        # A proxy must not be handed the password.
        os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))
        # Links outlive this server, so they are to where `outsample ui --prefect` shows its runs.
        port = self._order["port"]
        address = f"http://127.0.0.1:{port}" if port else local_address("prefect")
        os.environ["PREFECT_UI_URL"] = address
        self._log, self._creating = folder / "server.log", folder / "creating"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "outsample_flows.orchestration.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                # The user's settings are for another server, with its own database and queues.
                **{k: v for k, v in os.environ.items() if not k.upper().startswith("PREFECT_")},
                **{name: os.environ[name] for name in SHARED_WITH_THE_SERVER if name in os.environ},
                "PREFECT_SERVER_DATABASE_CONNECTION_URL": sqlite_url(
                    folder / "prefect.db", "sqlite+aiosqlite"
                ),
                "PREFECT_SERVER_API_AUTH_STRING": self._password,
                "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "",
                "PREFECT_SERVER_UI_API_URL": "/api",
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",  # it covers the page
                "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
                # Prefect rounds this one down, and at 0 the idle server spins a whole core.
                "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
                "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.2",
                "PREFECT_LOGGING_LEVEL": "WARNING",
                "PY_KEY_VALUE_DISABLE_BEARTYPE": "true",  # type checks, which slow an import
                **({} if self._order["scheduling"] else FOR_ONE_RUN),
            },
            text=True,
            # Ctrl-C must leave it up, to record that the flow was stopped.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        return self

    def start(self) -> None:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._log.parent.mkdir(parents=True, exist_ok=True)
        # Two servers must not create or migrate the database at once.
        self._starting = lock("prefect")
        self._starting.acquire()
        if self._creating.exists() or not self._log.with_name("prefect.db").exists():
            for unfinished in self._log.parent.glob("prefect.db*"):  # a kill cut its making short
                unfinished.unlink()
            self._creating.touch()
        print(
            json.dumps(self._order | {"log": str(self._log)}), file=self._process.stdin, flush=True
        )
        self.url = f"http://127.0.0.1:{int(self._process.stdout.readline() or 0)}/api"
        change_settings(PREFECT_API_URL=self.url)

    def _request(self, method: str, path: str, timeout: float, body: Any = None) -> Any:
        import httpx

        auth = httpx.BasicAuth(*self._password.split(":", 1))
        with httpx.Client(auth=auth, timeout=timeout, verify=False, trust_env=False) as client:
            return client.request(method, self.url + path, json=body).raise_for_status().json()

    def _wait_until_ready(self) -> None:
        try:
            self._request("GET", "/health", SECONDS_TO_START)  # queued until the server is up
            self._creating.unlink(missing_ok=True)
        except Exception:
            raise Outage(f"The Prefect server did not start. See {self._log}.") from None
        finally:
            self._starting.release()

    def _wait_until_recorded(self, task_runs: Collection[str]) -> None:
        super()._wait_until_recorded(task_runs)
        query = {"task_runs": {"id": {"any_": list(task_runs)}}}
        give_up = time.monotonic() + SECONDS_TO_RECORD
        while task_runs and time.monotonic() < give_up:
            recorded = self._request("POST", "/task_runs/filter", SECONDS_TO_RECORD, query)
            if sum(run["state_type"] in FINAL_STATES for run in recorded) == len(task_runs):
                return
            time.sleep(0.05)

    def __exit__(self, *_: object) -> None:
        self._process.communicate()  # closes its standard input, which ends it
        if self._starting:
            self._starting.release(force=True)


class StandingServer(PrivateServer):
    """With the scheduler, automations and the UI, and a password that a person can look up."""

    def __init__(self, port: int) -> None:
        super().__init__()
        relinking = None if mlflow_elsewhere() else str(home())
        self._order = {"port": port, "scheduling": True, "relinking": relinking}
        self._file = home() / "prefect" / "password"
        self._given = os.environ.get("PREFECT_API_AUTH_STRING")
        if self._given and ":" not in self._given:
            raise InputError("Write PREFECT_API_AUTH_STRING as user:password.")
        kept = self._file.read_text().strip() if self._file.exists() else None
        self._password = self._given or kept or self._password
        where = "PREFECT_API_AUTH_STRING" if self._given else f"the line in {self._file}"
        self.how_to_log_in = f"  Log in with {where}"

    def start(self) -> None:
        super().start()
        note_port("prefect", self._order["port"])
        if not self._given:
            self._file.touch(0o600)
            self._file.write_text(self._password + "\n")
