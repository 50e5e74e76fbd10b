"""Shows a search as it goes: a live line in a terminal, plain lines elsewhere."""

import math
import sys
import time
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from outsample.errors import figure
from outsample.spec import Spec
from outsample.stages.search.events import Listener
from outsample.training.trials import TrialRecord
from outsample_flows.journal import Header
from outsample_flows.journal.stored import StoredTrial

QUIET_SECONDS = 10  # the longest that plain output says nothing while trials end


class Progress(Listener):
    def __init__(self, spec: Spec, header: Header, loss: str, past: Sequence[StoredTrial]) -> None:
        self._trials, self._seconds, self._loss = spec.trials, header.budget, loss
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._live = sys.stderr.isatty()
        self._bar = Bar(
            SpinnerColumn(),
            TimeElapsedColumn(),
            BarColumn(bar_width=16),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("Starting", total=1)
        complete = [trial for trial in past if trial.state == "complete"]
        self._best, self._leader = min(
            ((t.figures["validation_loss"], t.parameters["hypothesis"]) for t in complete),
            default=(math.inf, ""),
        )
        self._ended, self._last_line = len(past), -math.inf if past else time.monotonic()
        self._failures: set[str] = set()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def trial_ended(self, trial: TrialRecord) -> None:
        self._ended += 1
        failure = f"{trial.config.triple} failed: {trial.reason}"
        if trial.state == "failed" and failure not in self._failures:
            self._failures.add(failure)
            self._console.print(failure)
        loss = trial.validation_loss if trial.state == "complete" else None
        improved = loss is not None and loss < self._best
        if loss is not None and improved:
            self._best, self._leader = loss, trial.config.triple.hypothesis.name
        line = f"trial {trial.number}"
        if self._leader:
            line += f", best {self._loss} {figure(self._best)} ({self._leader})"
        if self._live:
            seconds, trials = self._seconds or math.inf, self._trials or math.inf
            done = max(trial.ended / seconds, self._ended / trials)
            self._bar.update(self._task, description=line, completed=min(done, 0.99))
        elif improved or time.monotonic() - self._last_line > QUIET_SECONDS:
            self._last_line = time.monotonic()
            self._console.print(f"{trial.ended:5.1f} s  {line}")
