"""Real cron ticks, on the server that `outsample schedule` starts."""

import itertools
import signal
import sys
import threading

import httpx
import pandas as pd
import psutil
import pytest

SPEC = 'data = "plane.csv"\ntarget = "y"\ntrials = 2\nworkers = 0\nhypothesis = "linear"\n'
SPEC += "no-report = true\n"


@pytest.mark.parametrize(
    ("spec", "flags", "message"),
    [
        (SPEC, ["--cron", "at two"], "names no time"),
        (SPEC, ["--cron", "0 2 * * *", "--timezone", "Europe/Pariss"], "No time zone"),
        (SPEC.replace('"y"', '"z"'), ["--cron", "0 2 * * *"], 'No column "z"'),
    ],
    ids=["cron", "timezone", "column"],
)
def test_a_mistake_is_refused_at_once(outsample, plane, spec, flags, message):
    plane(100).to_csv(outsample.folder / "plane.csv", index=False)
    (outsample.folder / "spec.toml").write_text(spec)
    assert message in outsample("schedule", "spec.toml", *flags, code=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ticks_on_a_growing_file(
    outsample_with_databases, plane, free_port, prefect_at, eventually
):
    outsample = outsample_with_databases
    (specs := outsample.folder / "specs").mkdir()
    (specs / "spec.toml").write_text(SPEC)

    def write(table):
        table.to_csv(specs / "draft", index=False)
        (specs / "draft").replace(specs / "plane.csv")

    write(plane(300))
    port = free_port()
    arguments = "specs/spec.toml", "--cron", "* * * * * */4", "--timezone", "Europe/Paris"
    with outsample.start("schedule", *arguments, "--port", port) as process:
        (watchdog := threading.Timer(600, process.kill)).start()  # no tick may ever come
        try:

            def next_tick(*passing):
                lines = (line for line in process.stderr if "plane: " in line)
                return next(line for line in lines if not any(word in line for word in passing))

            printed = "".join(process.stdout.readline() for _ in range(6))
            assert "Next runs (Europe/Paris)" in printed
            assert f"http://127.0.0.1:{port}/deployments/" in printed
            assert "models:/plane/1 was promoted" in next_tick()
            assert "Skipped. The data and the spec are unchanged since version 1" in next_tick()
            write(pd.concat([plane(300), plane(600, 1, slope=-2)]))
            assert "models:/plane/2 was promoted. It is better than" in next_tick("Skipped")
            (specs / "plane.csv").unlink()
            assert "Failed. No file" in next_tick("Skipped")

            url, secret = (
                f"http://127.0.0.1:{port}",
                outsample.folder / ".outsample/prefect/password",
            )
            with httpx.Client(base_url=url, trust_env=False) as stranger:
                assert "<html" in stranger.get("/", follow_redirects=True).text
                assert stranger.post("/api/flow_runs/filter").status_code == 401
                foreign = stranger.get("/api/health", headers={"Origin": "http://example.org"})
                assert "access-control-allow-origin" not in foreign.headers
            assert secret.stat().st_mode & 0o077 == 0
            prefect = prefect_at(f"{url}/api", secret.read_text().strip())
            eventually(lambda: "outsample.run.failed" in prefect.events("plane"))
            ticks = lambda: [r for r in prefect("/flow_runs/filter") if r["deployment_id"]]  # noqa: E731
            eventually(lambda: {"Skipped", "Failed"} <= {run["state_name"] for run in ticks()})
            ran = [run for run in ticks() if run["state_type"] in ("COMPLETED", "FAILED")]
            assert all(run["name"].startswith("plane tick 2") for run in ran)
            for run in prefect("/flow_runs/filter"):
                assert {"from:schedule", "name:plane"} <= set(run["tags"])
            (outsample.folder / ".outsample/ports/mlflow").write_text("5432")  # as `ui` does
            shown = [str(each["data"]) for each in prefect("/artifacts/filter")]
            assert {link[:38] for link in shown if link.startswith("[MLflow")} == {
                "[MLflow run](http://127.0.0.1:5432/#/e"
            }
            spans = sorted((run["start_time"], run["end_time"]) for run in ran)
            assert all(before[1] <= after[0] for before, after in itertools.pairwise(spans))
            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=120)[1]
        finally:
            watchdog.cancel()
            process.kill()
    alive = lambda p: p.is_running() and p.status() != psutil.STATUS_ZOMBIE  # noqa: E731
    eventually(lambda: not any(map(alive, family)), 30)

    client = outsample.mlflow
    version = client.get_model_version_by_alias("plane", "champion")
    assert int(version.version) == 2
    assert client.get_run(version.run_id).data.metrics["promotion.interval_high"] < 0
    assert client.search_runs(["1"], "attributes.status = 'FAILED' AND tags.reason LIKE 'No file%'")


def test_a_tick_that_died_with_its_machine_does_not_block_later_ones(tmp_path, working_in, prefect):
    def tick():
        run = prefect(f"/deployments/{deployment}/create_flow_run")["id"]
        prefect(f"/flow_runs/{run}/set_state", state={"type": "PENDING"})
        return run

    with working_in(tmp_path):
        from outsample_flows.scheduling import deploy

        arguments = tmp_path / "spec.toml", "R&D", "0 2 * * *", "UTC", None
        deployment = deploy(*arguments)[1]
        runs = [tick(), tick()]
        deploy(*arguments)
        runs.append(tick())
    states = [prefect.flow_run(run)["state_type"] for run in runs]
    assert states == ["CRASHED", "CANCELLED", "PENDING"]


def test_a_copied_project_neither_takes_over_a_live_schedule_nor_runs_its_missed_ticks(
    tmp_path, working_in, prefect, eventually
):
    with working_in(tmp_path):
        from outsample import InputError
        from outsample_flows.scheduling import deploy

        def deployed(project):
            return deploy(tmp_path / project / "spec.toml", "copied", "0 2 * * *", "UTC", None)[1]

        deployment = deployed("a")
        tick = prefect(f"/deployments/{deployment}/create_flow_run", state={"type": "SCHEDULED"})
        assert deployed("b") == deployment
        assert prefect.flow_run(tick["id"])["parameters"]["spec_file"].endswith("/b/spec.toml")

        prefect("/deployments/get_scheduled_flow_runs", deployment_ids=[deployment])  # as a runner
        ours = {"deployments": {"id": {"any_": [deployment]}}}
        eventually(lambda: prefect("/deployments/filter", **ours)[0]["last_polled"], 30)
        with pytest.raises(InputError, match=r"already runs .* from .*b.spec\.toml"):
            deployed("a")
