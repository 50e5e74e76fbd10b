"""What `outsample run` costs beyond its budget, and how soon MLflow shows each trial.

python benchmarks/overhead.py examples/penguins.csv --target species --budget 5
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

ENDED = "SELECT run_uuid, end_time FROM runs WHERE status != 'RUNNING' AND end_time > ?"


def timed_run(folder: Path, arguments: list[str]) -> str:
    command = [Path(sys.executable).with_name("outsample"), "run", *arguments, "--json"]
    database = f"file:{folder}/.outsample/mlflow.db?mode=ro"
    began, lags, ends = time.time(), {}, {}
    clock_started = sealed = None  # the budget covers what lies between
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            time.sleep(0.05)
            for first in [] if clock_started else folder.glob(".outsample/runs/*/trials/0.json"):
                trial = json.loads(first.read_text())
                clock_started = trial["ended_at"] - trial["ended"]
            for outcome in [] if sealed else folder.glob(".outsample/runs/*/outbox/outcome.json"):
                sealed = outcome.stat().st_mtime
            with suppress(sqlite3.Error), closing(sqlite3.connect(database, uri=True)) as store:
                for run, end in store.execute(ENDED, [1000 * began]):
                    lags.setdefault(run, time.time() - end / 1000)
                    ends[run] = end / 1000
        seconds, result = time.time() - began, json.load(process.stdout)
    lags.pop(result["run_id"], None)
    times = np.sort([ends[run] for run in lags])
    busiest = (np.searchsorted(times, times + 1) - np.arange(len(times))).max()
    return (
        f"{seconds:.1f} s in all, {seconds - (sealed - clock_started):.1f} s outside the budget; "
        f"{result['trials']} trials, up to {busiest} a second, in MLflow "
        f"after {np.median(list(lags.values())):.2f} s (at most {max(lags.values()):.2f} s)"
    )


if __name__ == "__main__":
    arguments = [str(Path(sys.argv[1]).absolute()), *sys.argv[2:]]
    with tempfile.TemporaryDirectory() as scratch:
        for state in ("new", "warm", "warm"):
            print(f"{state:4} folder: {timed_run(Path(scratch), arguments)}", flush=True)
