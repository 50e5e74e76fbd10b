"""Servers are what these tests cost, so they share one Prefect server."""

import os
import socket
import subprocess
import time
from contextlib import chdir, contextmanager, suppress
from unittest import mock

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest


class Prefect:
    """Reads a Prefect server."""

    def __init__(self, url, password):
        self.url, self.auth = url, tuple(password.split(":", 1))

    def __call__(self, path, **body):
        for _ in range(20):  # 503 means that its database is busy; Prefect's client retries too
            reply = httpx.post(
                self.url + path, json=body, auth=self.auth, trust_env=False, timeout=60
            )
            if reply.status_code != 503:
                break
            time.sleep(0.5)
        return reply.raise_for_status().json()

    def flow_run(self, identifier):
        return self("/flow_runs/filter", flow_runs={"id": {"any_": [identifier]}})[0]

    def events(self, name):
        about = {"event": {"prefix": ["outsample."]}, "order": "ASC"}
        about["resource"] = {"id": [f"outsample.model.{name}"]}
        return [event["event"] for event in self("/events/filter", filter=about)["events"]]


@pytest.fixture(scope="session")
def prefect_at():
    return Prefect


@pytest.fixture(scope="session")
def prefect(prefect_environment):
    return Prefect(*map(prefect_environment.get, ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")))


@pytest.fixture(scope="session")
def working_in(prefect_environment):
    """Lets this process run flows and commands, with a folder for its home."""

    @contextmanager
    def working_in(folder):
        home = {"OUTSAMPLE_HOME": str(folder / ".outsample")}
        with mock.patch.dict(os.environ, prefect_environment | home):
            from prefect.context import SettingsContext, get_settings_context
            from prefect.settings import Settings

            from outsample_flows.orchestration.settings import change_settings

            change_settings()  # for Prefect's own threads, if it was imported before
            with SettingsContext(profile=get_settings_context().profile, settings=Settings()):
                yield
                from prefect.events.worker import EventsWorker
                from prefect.logging.handlers import APILogWorker

                EventsWorker.drain_all()
                APILogWorker.drain_all()

    return working_in


@pytest.fixture(scope="session")
def inline():
    """A command, run in this process. Gives its exit code and all that it printed."""
    from typer.testing import CliRunner

    from outsample_flows.cli import app

    def inline(*arguments, code=0):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done

    return inline


@pytest.fixture(scope="session")
def inline_in(command_line_in, working_in, inline, with_store):
    """As `command_line_in`, for where a new interpreter and a private server are not the point.

    Those take 15 s of each run.
    """

    class InThisProcess(command_line_in):
        def __call__(self, *arguments, code=0):
            with working_in(self.folder), chdir(self.folder):
                done = inline(*arguments, code=code)
            assert "Traceback" not in done.stderr
            return done

    return lambda folder: InThisProcess(with_store(folder))


@pytest.fixture(scope="session")
def contents():
    """Each file in a folder, with its bytes. SQLite changes its log as connections close."""

    def contents(folder):
        files = [path for path in folder.rglob("*") if path.is_file() and ".db" not in path.name]
        return {path.relative_to(folder): path.read_bytes() for path in files}

    return contents


@pytest.fixture(scope="session")
def children_of():
    """A run's trials in the current store: by number, when each ended."""

    def children_of(run_id):
        from outsample_flows.tracking.store import open_store

        client = open_store()
        experiment = client.get_run(run_id).info.experiment_id
        runs = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")
        ends = {int(run.data.params["trial"]): run.info.end_time for run in runs}
        assert len(ends) == len(runs)
        return dict(sorted(ends.items()))

    return children_of


@pytest.fixture(scope="session")
def plane():
    def plane(rows, seed=0, slope=2.0):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
        return table.assign(y=slope * table["a"] - table["b"] + random.normal(size=rows)).round(4)

    return plane


@pytest.fixture(scope="session")
def eventually():
    def eventually(condition, seconds=240):
        give_up = time.monotonic() + seconds
        while time.monotonic() < give_up:
            try:
                if found := condition():
                    return found
            except httpx.TransportError:
                pass
            time.sleep(0.2)
        pytest.fail(f"Waited {seconds} s in vain.")

    return eventually


@pytest.fixture(scope="session")
def free_port():
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return free_port


@pytest.fixture(scope="session")
def serving():
    """Runs a command, and ends it with all its descendants."""

    @contextmanager
    def serving(command, log, **options):
        with log.open("ab") as file:
            process = psutil.Popen(command, stdout=file, stderr=subprocess.STDOUT, **options)
        try:
            yield process
        finally:
            family = [*process.children(recursive=True), process] if process.poll() is None else []
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()

    return serving
