"""Ctrl-C during a run. Once there is a model to ship, the first one only ends the search."""

import shlex
import signal
from threading import Event
from typing import Self

from outsample.stages.search.events import Listener
from outsample.training.trials import TrialRecord
from outsample_flows.cli.errors import say


class Interrupts(Listener):
    def __init__(self, name: str, shippable: bool) -> None:
        self._name, self._shippable = name, shippable
        self.stop = Event()

    def trial_ended(self, trial: TrialRecord) -> None:
        self._shippable = self._shippable or trial.state == "complete"

    def _interrupted(self, *_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if not self._shippable:
            raise KeyboardInterrupt
        self.stop.set()
        say("Ending the search, to ship the best model so far. Press Ctrl-C again to exit.")

    def __enter__(self) -> Self:
        self._before = signal.signal(signal.SIGINT, self._interrupted)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        signal.signal(signal.SIGINT, self._before)
        if isinstance(error, KeyboardInterrupt):
            say(f"To go on later: outsample resume {shlex.quote(self._name)}")
