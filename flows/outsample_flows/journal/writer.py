"""Writes a search's trials to its journal, from a thread, so that it never waits for the disk."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Self

from outsample.execution import JobError
from outsample.stages.search.events import Listener
from outsample.training.trials import TrialRecord
from outsample_flows.journal import Journal
from outsample_flows.journal.stored import StoredTrial


class TrialWriter(Listener):
    """`track` and the `listeners` are told of a trial only once it is on disk."""

    def __init__(
        self, journal: Journal, track: Callable[[StoredTrial], None], listeners: Sequence[Listener]
    ) -> None:
        self._journal, self._track, self._listeners = journal, track, listeners
        self._warned: set[str] = set()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="journal")

    def trial_ended(self, trial: TrialRecord) -> None:
        self._thread.submit(self._store, trial)

    def trial_released(self, number: int) -> None:
        self._thread.submit(self._journal.trials.release, number)

    def search_ended(self) -> None:
        self._thread.submit(int).result()
        with suppress(OSError):
            self._journal.note(searched=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def _store(self, trial: TrialRecord) -> None:
        with self._warning("Cannot record trials, so MLflow will lack them"):
            stored = StoredTrial.of(trial)
            with self._warning("Cannot store trials, so a kill would lose them"):
                self._journal.trials.write(trial, stored)
            self._track(stored)
        for listener in self._listeners:
            with self._warning("Cannot show the progress"):
                listener.trial_ended(trial)

    @contextmanager
    def _warning(self, consequence: str) -> Iterator[None]:
        """No one waits for the thread, so it tells of its own errors, once for each."""
        try:
            yield
        except Exception as error:
            if consequence not in self._warned:
                self._warned.add(consequence)
                message = "%s. The search goes on. %s"
                logging.getLogger("outsample").warning(message, consequence, JobError.of(error))
