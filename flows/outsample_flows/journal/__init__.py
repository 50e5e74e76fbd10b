"""A run's own folder. It holds all finished work until MLflow has it, and then goes."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError, model_validator

from outsample.atomic import atomic_file
from outsample.spec import Spec
from outsample_flows.home import home
from outsample_flows.journal.stored import StoredTrial
from outsample_flows.journal.trials import TrialFiles

FORMAT = 4
HEADER = "run.json"
OUTCOME = Path("outbox", "outcome.json")


class Header(BaseModel):
    format: int = FORMAT
    name: str
    spec: dict[str, Any]
    directory: str
    """What the spec's paths are relative to."""
    home: str | None = None
    """Where the home was when those paths held. Release 0.3.0 did not note it."""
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

    @model_validator(mode="after")
    def _migrated(self) -> Self:
        if self.format == 1:  # its trials hold for the split and the parts of that time
            self.spec = {**self.spec, "as_of": "0.3"}
        elif self.format < 4:
            self.spec = {**self.spec, "defaults_of": "0.5"}
        self.format = max(self.format, FORMAT)  # up to 2, `repair` renames the spec's parameters
        return self

    @property
    def libraries(self) -> dict[str, str]:
        """The versions that its trials hold for. The journal's format covers our own upgrades."""
        return {name: was for name, was in self.versions.items() if name != "outsample"}

    def write(self, folder: Path) -> None:
        with atomic_file(folder / HEADER) as file:
            file.write(self.model_dump_json().encode())


class Journal:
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
        self.trials = TrialFiles(folder / "trials")
        self._done = False
        self._made: list[Path] = []

    @classmethod
    def begin(cls, name: str, spec: Spec) -> Self:
        _sweep()
        folder = home() / "runs" / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"
        made = [parent for parent in folder.parents if not parent.exists()]
        (folder / "trials").mkdir(parents=True)
        written = spec.model_dump(mode="json", exclude_defaults=True)
        where: dict[str, Any] = {"directory": str(Path.cwd()), "home": str(home())}
        journal = cls(folder, Header(name=name, spec=written, budget=spec.seconds, **where))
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

    @staticmethod
    def exists(folder: str, of: Path | None = None) -> bool:
        """Whether this home, or the one given, has a run that is going on or can be resumed."""
        return os.path.exists((of or home()) / "runs" / folder / HEADER)  # noqa: PTH110

    @staticmethod
    def unreadable() -> list[Path]:
        """The folders whose header is damaged."""
        return [path.parent for path in _header_files() if _is_damaged(path)]

    def note(self, **changes: Any) -> None:
        self.header = self.header.model_copy(update=changes)
        self.header.write(self.folder)

    @property
    def has_outcome(self) -> bool:
        """Whether it holds a finished model, ready to deliver."""
        return (self.folder / OUTCOME).exists()

    def stored_trials(self) -> list[StoredTrial]:
        """In the order in which they ended."""
        return self.trials.stored()

    def discard(self) -> None:
        self._done = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        hopeless = isinstance(error, Exception) and not self.resumed
        if self._done or (hopeless and not (self.trials.any_complete or self.has_outcome)):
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


def _header_files() -> list[Path]:
    return sorted((home() / "runs").glob(f"*/{HEADER}"), reverse=True)


def _headers(name: str | None) -> Iterator[tuple[Path, Header]]:
    for path in _header_files():
        with suppress(FileNotFoundError, ValidationError):
            header = Header.model_validate_json(path.read_bytes())
            if header.format <= FORMAT and name in (None, header.name):
                yield path.parent, header


def _is_damaged(path: Path) -> bool:
    """One that a later release wrote is not."""
    try:
        written = json.loads(path.read_bytes())
        if written["format"] <= FORMAT:
            Header.model_validate(written)
    except FileNotFoundError:
        return False
    except (ValueError, LookupError, TypeError):
        return True
    return False
