"""Kills and Ctrl-C. benchmarks/kills.py is the long version."""

import json
import signal
import sqlite3
import sys
from contextlib import closing

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
QUICK = "--target", "y", "--hypothesis", "linear", "--hypothesis", "knn", "--workers", 1, "--json"
QUICK += ("--no-report",)


def trials_in(outsample):
    paths = outsample.folder.glob(".outsample/runs/*/trials/[0-9]*.json")
    return {int(path.stem): json.loads(path.read_text())["ended_at"] for path in paths}


def kill(process):
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    return family


def gone(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(running, processes))


def test_a_killed_run_resumes_where_it_was(outsample_with_databases, plane, eventually):
    outsample = outsample_with_databases
    data = outsample.folder / "plane.csv"
    plane(300).to_csv(data, index=False)
    with outsample.start("run", data.name, *QUICK, "--trials", 60) as process:
        eventually(lambda: len(trials_in(outsample)) >= 5)
        family = kill(process)
    assert len(family) >= 2  # the Prefect server and a worker
    eventually(lambda: gone(family), 30)
    finished = trials_in(outsample)
    (parent,) = outsample.mlflow.search_runs(["1"], "tags.`outsample.journal` LIKE '%'")
    assert parent.info.status == "RUNNING"

    plane(301).to_csv(data, index=False)
    assert "data has changed" in outsample("resume", "plane", code=2).stderr
    plane(300).to_csv(data, index=False)
    result = json.loads(outsample("resume", "plane", "--json").stdout)

    assert (result["run_id"], result["trials"], result["promoted"]) == (
        parent.info.run_id,
        60,
        True,
    )
    runs = outsample.mlflow.search_runs(["1"])
    assert "RUNNING" not in {run.info.status for run in runs}
    ends = {int(r.data.params["trial"]): r.info.end_time for r in runs if "trial" in r.data.params}
    assert (sorted(ends), len(runs)) == (list(range(60)), 61)
    assert all(ends[number] == int(1000 * ended) for number, ended in finished.items())
    assert not list(outsample.folder.glob(".outsample/runs/*"))
    with closing(sqlite3.connect(outsample.folder / ".outsample/prefect/prefect.db")) as database:
        flows = database.execute("SELECT state_type FROM flow_run ORDER BY created").fetchall()
        tasks = database.execute("SELECT DISTINCT state_type FROM task_run").fetchall()
    assert flows == [("CRASHED",), ("COMPLETED",)]
    assert ("RUNNING",) not in tasks


def test_a_second_ctrl_c_exits_and_a_first_ships(
    outsample_with_databases, plane, prefect_environment
):
    outsample = outsample_with_databases
    plane(300).to_csv(outsample.folder / "plane.csv", index=False)
    arguments = "run", "plane.csv", *QUICK, "--trials", 5000
    with outsample.start(*arguments, **prefect_environment) as process:
        assert any("best" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert any("Ctrl-C again" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=200)
    assert process.returncode == 130
    assert "outsample resume plane" in errors
    assert "Traceback" not in errors
    assert "RUNNING" not in {run.info.status for run in outsample.mlflow.search_runs(["1"])}
    assert not outsample.mlflow.search_registered_models()

    arguments = "resume", "plane", "--budget", 600, "--json"
    with outsample.start(*arguments, **prefect_environment) as process:
        assert any("best" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=200)
    assert process.returncode == 0, errors
    assert json.loads(out)["promoted"]
    assert json.loads(out)["trials"] < 5000
