"""Run Outsample and its peers on a folder of tables, on the same splits and cores.

Each result is stored as it comes, so an interrupted comparison resumes where it stopped.
The folder holds NAME.parquet files and a manifest.json of `{name, target, task}` objects.
"""

import argparse
import contextlib
import json
import platform
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import psutil

HERE = Path(__file__).parent
PEERS = HERE.parent / ".peers"
SYSTEMS = [
    *(f"{system}:{seconds}" for system in ("outsample", "lightgbm") for seconds in (3, 10, 60)),
    "outsample:30",
    "autogluon_best:60",
    "autogluon_medium:60",
    "flaml:60",
    "autogluon_best:240",
]
KEY = ("cpu", "system", "budget", "table", "split")


def cpu_kind() -> str:
    """Name this CPU closely enough that timed results from it compare."""
    info = Path("/proc/cpuinfo")
    if not info.exists():
        return platform.processor()
    pairs = (line.partition(":") for line in info.read_text().splitlines())
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    return " / ".join(fields.get(key, "?") for key in ("model name", "cpu family", "model"))


def peers_python() -> Path:
    python = PEERS / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    installed = PEERS / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", HERE / "peers.txt"], check=True)
        installed.touch()
    return python


def memory(process: psutil.Process) -> int:
    """Bytes held by a process and its children, with shared pages counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            usage = member.memory_full_info()
            total += getattr(usage, "pss", usage.uss)
    return total


class PeakMemory:
    """Of this process and its children, from now until `stop`."""

    def __init__(self) -> None:
        self.megabytes, self._stopped = 0.0, threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._stopped.wait(0.25):
            self.megabytes = max(self.megabytes, memory(psutil.Process()) / 2**20)

    def stop(self) -> None:
        self._stopped.set()


def run(job: dict[str, Any]) -> dict[str, Any]:
    python = sys.executable if job["system"].startswith("outsample") else peers_python()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.json")
        command = [python, HERE.resolve() / "contender.py", json.dumps(job), out]
        process = psutil.Popen(command, cwd=folder)
        peak = 0
        while process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(0.5)
        return {**json.loads(out.read_text()), "peak_mb": round(peak / 2**20)}


def stored(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS, metavar="NAME:SECONDS")
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--results", type=Path, default=HERE / "results.jsonl")
    arguments = parser.parse_args()
    done = {tuple(result[key] for key in KEY) for result in stored(arguments.results)}
    tables = json.loads((arguments.tables / "manifest.json").read_text())
    for entry in arguments.systems:
        system, budget = entry.split(":")
        for table in tables:
            key = (cpu_kind(), system, int(budget), table["name"], arguments.split)
            if key in done or (arguments.only and table["name"] not in arguments.only):
                continue
            result = dict(zip(KEY, key, strict=True))
            path = arguments.tables.resolve() / f"{table['name']}.parquet"
            job = {"path": str(path), "target": table["target"], "task": table["task"]}
            line = json.dumps(result | run(result | job))
            with arguments.results.open("a") as file:
                print(line, file=file)
            print(line, flush=True)


if __name__ == "__main__":
    main()
