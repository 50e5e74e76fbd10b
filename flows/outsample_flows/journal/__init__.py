"""A run's own folder. It holds all finished work until MLflow has it, and then goes."""

import logging
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from outsample.api.arrays import load_arrays
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.search.history import History
from outsample.trials import Listener, TrialRecord
from outsample_flows.home import home
from outsample_flows.journal.stored import StoredTrial, durably, fit_arrays

FORMAT = 1
HEADER = "run.json"
OUTCOME = Path("outbox", "outcome.json")


class Header(BaseModel):
    format: int = FORMAT
    name: str
    spec: dict[str, Any]
    directory: str
    """What the spec's paths are relative to."""
    budget: float | None
    fingerprint: str | None = None
    setting: str | None = None
    """A digest of the data and the spec."""
    versions: dict[str, str] = {}
    run_id: str | None = None
    flow_run_id: str | None = None
    searched: bool = False
    closed: bool = False
    """Whether MLflow and Prefect know that it was interrupted."""


class Journal(History):
    """Its process holds its lock. Leaving the `with` block deletes it, unless it can be resumed."""

    def __init__(self, folder: Path, header: Header | None = None) -> None:
        """Raises Timeout if its run is alive."""
        self.folder, self.resumed = folder, header is None
        self._lock = FileLock(folder / "lock", timeout=0, thread_local=False)
        self._lock.acquire()
        try:
            self.header = header or Header.model_validate_json((folder / HEADER).read_bytes())
        except BaseException:
            self._lock.release()
            raise
        self.listeners: list[Listener] = []
        """Told of a trial only once it is on disk; so is `on_stored`."""
        self.on_stored: Callable[[StoredTrial], None] = lambda _: None
        self._done = self._warned = False
        self._made: list[Path] = []
        # One thread writes, so that the search never waits for the disk.
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="journal")

    @classmethod
    def begin(cls, name: str, spec: Spec) -> Self:
        _sweep()
        folder = home() / "runs" / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"
        made = [parent for parent in folder.parents if not parent.exists()]
        (folder / "trials").mkdir(parents=True)
        written = spec.model_dump(mode="json", exclude_defaults=True)
        journal = cls(
            folder, Header(name=name, spec=written, directory=str(Path.cwd()), budget=spec.seconds)
        )
        journal._made = made
        journal.note()
        return journal

    @classmethod
    def interrupted(cls, name: str | None) -> Iterator[Self]:
        """Those of runs that no process is working on, newest first. Enter each."""
        for folder, _ in _headers(name):
            with suppress(Timeout, FileNotFoundError):
                yield cls(folder)

    @classmethod
    def alive(cls, name: str) -> bool:
        """Whether a run of this name is going on in this home."""
        for folder, _ in _headers(name):
            try:
                with suppress(FileNotFoundError), FileLock(folder / "lock", timeout=0):
                    pass
            except Timeout:
                return True
        return False

    @classmethod
    def run_ids(cls, name: str) -> set[str | None]:
        """Of the runs that are going on or can be resumed."""
        return {header.run_id for _, header in _headers(name)}

    def note(self, **changes: Any) -> None:
        self.header = self.header.model_copy(update=changes)
        with durably(self.folder / HEADER) as file:
            file.write(self.header.model_dump_json().encode())

    def trial_ended(self, trial: TrialRecord) -> None:
        self._writer.submit(self._store, trial)

    def released(self, number: int) -> None:
        self._writer.submit(self._path(number, "fits.npz").unlink, missing_ok=True)

    def end_search(self) -> None:
        self.flush()
        with suppress(OSError):
            self.note(searched=True)

    @property
    def has_outcome(self) -> bool:
        """Whether it holds a finished model, ready to deliver."""
        return (self.folder / OUTCOME).exists()

    def flush(self) -> None:
        self._writer.submit(int).result()

    def _path(self, number: int, suffix: str) -> Path:
        return self.folder / "trials" / f"{number}.{suffix}"

    def _store(self, trial: TrialRecord) -> None:
        stored = StoredTrial.of(trial)
        try:
            if trial.state == "complete":
                with durably(self._path(trial.number, "npy")) as file:
                    np.save(file, trial.predictions, allow_pickle=False)
                with durably(self._path(trial.number, "fits.npz")) as file:
                    np.savez(file, allow_pickle=False, **fit_arrays(trial))
            with durably(self._path(trial.number, "json")) as file:  # last: it commits the trial
                file.write(stored.model_dump_json().encode())
        except OSError as error:
            if not self._warned:
                self._warned = True
                message = "Cannot store trials: %s. The search goes on, but a kill would lose them."
                logging.getLogger("outsample").warning(message, error.strerror)
        self.on_stored(stored)
        for listener in self.listeners:
            listener(trial)

    def stored_trials(self) -> list[StoredTrial]:
        """In the order in which they ended."""
        paths = (self.folder / "trials").glob("[0-9]*.json")
        trials = [StoredTrial.model_validate_json(path.read_bytes()) for path in paths]
        return sorted(trials, key=lambda trial: trial.ended)

    def recall(self, registry: Registry) -> float:
        """Set `past`, and return the seconds of the budget that it took."""

        def restored(trial: StoredTrial) -> TrialRecord:
            if trial.state != "complete":
                return trial.restored(registry, None, {})
            predictions = np.load(self._path(trial.plan.number, "npy"))
            fits = self._path(trial.plan.number, "fits.npz")
            return trial.restored(registry, predictions, load_arrays(fits) if fits.exists() else {})

        self.past = [restored(trial) for trial in self.stored_trials()]
        self.stopped = self.stopped or self.header.searched
        return self.past[-1].ended if self.past else 0.0

    def discard(self) -> None:
        self._done = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._writer.shutdown()
        hopeless = isinstance(error, Exception) and not self.resumed
        if self._done or (hopeless and not any((self.folder / "trials").glob("[0-9]*.npy"))):
            (self.folder / HEADER).unlink(missing_ok=True)
            self._lock.release()
            shutil.rmtree(self.folder, ignore_errors=True)
            with suppress(OSError):  # bad input leaves no empty home behind
                for made in self._made:
                    made.rmdir()
        self._lock.release()


def _sweep() -> None:
    """Delete what is left of journals that a kill caught as they were being deleted."""
    for folder in (home() / "runs").glob("[0-9]*-*"):
        with suppress(FileNotFoundError):
            if not (folder / HEADER).exists() and time.time() - folder.stat().st_mtime > 3600:
                shutil.rmtree(folder, ignore_errors=True)


def _headers(name: str | None) -> Iterator[tuple[Path, Header]]:
    for path in sorted((home() / "runs").glob(f"*/{HEADER}"), reverse=True):
        with suppress(FileNotFoundError, ValidationError):
            header = Header.model_validate_json(path.read_bytes())
            if header.format <= FORMAT and name in (None, header.name):
                yield path.parent, header
