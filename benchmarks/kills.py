"""Kills runs at random moments, stage after stage, and checks that each resumes to a model.

python benchmarks/kills.py FOLDER 0 20     makes kills 0 to 19, in a folder that they share
"""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

DATA = Path(__file__).absolute().parent.parent / "examples" / "penguins.csv"
OUTSAMPLE = str(Path(sys.executable).with_name("outsample"))
BUDGET = 8
# A kill falls at random within this many seconds of its stage's start, or else at the stage's end.
STAGES = [
    ("start", 4),
    ("load", 0.01),
    ("split", 0.01),
    ("search", 1.5),
    ("fit", 0.05),
    ("search", 1.5),
    ("evaluate", 0.2),
    ("package", 0.2),
    ("deliver", 0.3),
    ("promote", 0.1),
]


def doomed_run(kill: int) -> None:
    """`outsample run`, with a timer in one stage and a note of each trial as the search ends it."""
    stage, seconds = STAGES[kill % len(STAGES)]

    def die() -> None:
        family = [child.pid for child in psutil.Process().children(recursive=True)]
        print(json.dumps({"family": family}), file=sys.__stdout__, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

    timer = threading.Timer(random.Random(kill).uniform(0, seconds), die)

    def fatal(function):
        def call(*arguments, **options):
            if stage != "search":
                timer.start()
            function(*arguments, **options)
            die()

        return call

    from outsample_flows import cli
    from outsample_flows.cli import training as terminal
    from outsample_flows.journal.writer import TrialWriter

    def ended(self, trial, tell=TrialWriter.trial_ended):
        print(json.dumps({trial.number: trial.seconds}), file=sys.__stdout__, flush=True)
        tell(self, trial)
        if stage == "search" and not timer.is_alive():  # only now is there work to lose
            timer.start()

    def in_use(self, task_runs, plain=terminal.PrefectService.in_use):
        from outsample_flows.orchestration.tasks import Tasks  # only now may Prefect be imported
        from outsample_flows.runs import outbox

        def staged(self, name, work, plain=Tasks.__call__):
            return (fatal(plain) if name == stage else plain)(self, name, work)

        Tasks.__call__ = staged
        places = {
            "package": (outbox.Outbox, "put_model"),
            "deliver": (outbox.Outbox, "deliver"),
            "promote": (outbox, "challenge"),
        }
        if stage in places:
            setattr(*places[stage], fatal(getattr(*places[stage])))
        return plain(self, task_runs)

    TrialWriter.trial_ended, terminal.PrefectService.in_use = ended, in_use
    if stage == "start":
        terminal.train_in_terminal = fatal(terminal.train_in_terminal)
    flags = f"--target species --budget {BUDGET} --seed {kill} --workers 1 --json"
    quick = "--hypothesis linear --hypothesis knn --hypothesis decision_tree"  # for many trials
    cli.app(["run", str(DATA), *flags.split(), *quick.split()])


def running(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def kill_and_resume(kill: int) -> dict[str, object]:
    killed = subprocess.run([sys.executable, __file__, str(kill)], capture_output=True, text=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    finished = {k: v for line in killed.stdout.splitlines() for k, v in json.loads(line).items()}
    family = finished.pop("family")
    time.sleep(2)
    survivors = sum(map(running, family))
    resumed = subprocess.run([OUTSAMPLE, "resume", "penguins", "--json"], capture_output=True)
    assert resumed.returncode == 0, resumed.stderr.decode()
    result = json.loads(resumed.stdout)

    from outsample_flows.prediction.models import open_model
    from outsample_flows.tracking.store import open_store, runs_where

    client, model = open_store(), open_model(result["model_uri"])
    trials = runs_where(client, "1", f"tags.mlflow.parentRunId = '{result['run_id']}'")
    seconds = {trial.data.params["trial"]: trial.data.metrics["seconds"] for trial in trials}
    return {
        "kill": kill,
        "stage": STAGES[kill % len(STAGES)][0],
        "finished": len(finished),
        "lost": sum(seconds.get(number) != took for number, took in finished.items()),
        "doubled": len(trials) - len(seconds),
        "survivors": survivors,
        "left_running": len(runs_where(client, "1", "attributes.status = 'RUNNING'")),
        "model": result["model_uri"],
        "predicts": len(model.predict(model.example())) == 1,
    }


if __name__ == "__main__":
    if len(sys.argv) == 2:
        doomed_run(int(sys.argv[1]))
    os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    for number in range(int(sys.argv[2]), int(sys.argv[3])):
        print(json.dumps(kill_and_resume(number)), flush=True)
