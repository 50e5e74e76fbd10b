"""Services that are away, a source that is down, and a disk that is full."""

import errno
import json
import os
import select
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

pytestmark = pytest.mark.xdist_group("outages")


class Relay(socketserver.ThreadingTCPServer):
    """Stands before a server on loopback, and hangs up on everyone while it is `down`."""

    daemon_threads, down = True, False

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as server, suppress(OSError):
            for end in (client, server):  # or each body waits 40 ms for its head's acknowledgement
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for ready in select.select([client, server], [], [])[0]:
                    if not (data := ready.recv(65536)) or self.down:
                        return
                    (server if ready is client else client).sendall(data)


@pytest.fixture(scope="module")
def relay(tmp_path_factory, serving, free_port, eventually):
    import outsample_flows  # noqa: F401 - turns MLflow's telemetry off

    folder, port = tmp_path_factory.mktemp("mlflow"), free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        serving([*command, "--host=127.0.0.1"], folder / "log", cwd=folder, env=environment),
        Relay(("127.0.0.1", 0), None) as relay,
    ):
        eventually(lambda: httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False))
        relay.port = port
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay
        relay.shutdown()


@pytest.fixture
def spec(tmp_path, relay, working_in, plane, request):
    """For a name of its own, tracked through the relay."""
    plane(300).to_csv(tmp_path / "plane.csv", index=False)
    relay.down = False
    with working_in(tmp_path):
        os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{relay.server_address[1]}"
        os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
        data = {"data": str(tmp_path / "plane.csv"), "target": "y", "name": request.node.name[-40:]}
        yield data | {"trials": 6, "workers": 0, "hypothesis": "linear", "no_report": True}


def trained(spec, listener=lambda trial: None):
    from outsample import Spec
    from outsample.stages.search.events import Listener
    from outsample_flows.journal import Journal
    from outsample_flows.training import Training

    told = Listener()
    told.trial_ended = listener
    with Journal.begin(spec["name"], Spec.of(spec)) as journal:
        return Training(journal, listeners=[told]).in_a_flow(Spec.of(spec))


def recorded(run_id):
    """The parent's status, and its trials' numbers."""
    import mlflow

    client = mlflow.MlflowClient(os.environ["MLFLOW_TRACKING_URI"])
    info = client.get_run(run_id).info
    trials = client.search_runs([info.experiment_id], f"tags.mlflow.parentRunId = '{run_id}'")
    assert "RUNNING" not in {trial.info.status for trial in trials}
    return info.status, sorted(int(trial.data.params["trial"]) for trial in trials)


def test_a_brief_outage_loses_no_record(spec, relay):
    result = trained(spec, lambda trial: setattr(relay, "down", 1 <= trial.number < 5))
    assert result.promoted
    assert recorded(result.run_id) == ("FINISHED", list(range(6)))


@pytest.mark.parametrize("how", ["resume", "resume-without-data", "next-run"])
def test_a_model_is_kept_and_delivered_later(spec, relay, inline, plane, how):
    from outsample_flows.prediction.models import open_model

    result = trained(spec, lambda _: setattr(relay, "down", True))
    assert (result.delivered, result.promoted, result.trials) == (False, False, 6)
    assert "Cannot use MLflow" in result.promotion.reason
    kept = open_model(result.model_uri).predict(plane(5))
    relay.down = False
    if how != "resume":
        plane(310).to_csv(spec["data"], index=False)
    if how == "next-run":
        assert trained(spec | {"trials": 1}).promotion.champion == 1
    else:
        assert json.loads(inline("resume", spec["name"], "--json").stdout)["promoted"]
    assert recorded(result.run_id) == ("FINISHED", list(range(6)))
    assert (open_model(f"models:/{spec['name']}/1").predict(plane(5)) == kept).all()
    assert not list(Path(os.environ["OUTSAMPLE_HOME"]).glob("runs/*"))


def test_on_a_server_each_name_has_a_link_and_a_logged_model_loads_and_is_pruned(
    spec, inline, plane
):
    import mlflow

    kept = [trained(spec | {"trials": 1, "promotion": "manual"}) for _ in range(2)][-1]
    client = mlflow.MlflowClient(address := os.environ["MLFLOW_TRACKING_URI"])
    ours = client.get_experiment_by_name(spec["name"]).experiment_id
    older = client.create_experiment("older", tags={"outsample.task": "regression"})
    printed = inline("ui").stdout
    assert printed.startswith(f"{address}/#/experiments/{ours}/runs?")
    assert f"\nolder\n  {address}/#/experiments/{older}/runs?" in printed
    assert "mlflow.sharedViewState.runs" in client.get_experiment(older).tags
    inline("prune", spec["name"], "--keep", 1, "--yes")
    (model,) = client.search_logged_models([ours])
    assert model.source_run_id == kept.run_id
    assert len(mlflow.pyfunc.load_model(model.model_uri).predict(plane(5))) == 5


def test_a_full_disk_spares_the_champion_and_the_trials(spec, inline, plane, monkeypatch):
    from outsample_flows.prediction.models import open_model

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    trained(spec | {"trials": 1})
    before = open_model(spec["name"]).predict(plane(5))
    with monkeypatch.context() as disk, pytest.raises(OSError, match="No space"):
        trained(spec, lambda trial: trial.number == 2 and disk.setattr(os, "fsync", full))
    assert (open_model(spec["name"]).predict(plane(5)) == before).all()
    done = inline("resume", spec["name"], "--json")
    assert "Resuming after 3 trials" in done.stderr
    assert json.loads(done.stdout)["delivered"]
    assert recorded(json.loads(done.stdout)["run_id"]) == ("FINISHED", list(range(6)))


def test_a_source_that_is_briefly_down_is_retried(spec, plane, monkeypatch):
    monkeypatch.setattr("outsample_flows.orchestration.tasks.RETRY_SECONDS", [0.1, 0.1, 0.1])
    table, requests = plane(200).to_csv(index=False).encode(), []

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(503 if len(requests) < 3 else 200)
            self.send_header("Content-Length", str(len(table)))
            self.end_headers()
            self.wfile.write(table)

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/plane.csv"
        assert trained(spec | {"data": url, "trials": 1}).promoted
        server.shutdown()


@pytest.mark.parametrize(
    ("variable", "service"), [("MLFLOW_TRACKING_URI", "MLflow"), ("PREFECT_API_URL", "Prefect")]
)
def test_a_service_that_is_away_at_the_start_gets_one_line(
    outsample, root, prefect_environment, variable, service
):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        environment = prefect_environment | {variable: f"http://me:hunter2@{address}"}
        data = root / "examples" / "penguins.csv"
        done = outsample("run", data, "--target", "species", code=1, **environment)
    assert done.stderr.splitlines()[-1].startswith(f"Cannot use {service} at http://{address}: ")
    assert "hunter2" not in done.stderr
    assert not list(outsample.folder.glob(".outsample/runs/*"))
