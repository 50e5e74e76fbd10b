"""A run's Optuna study, as one file that Optuna's own tools open."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import BaseJournalBackend, JournalStorage

from outsample.stages.search.tpe import quiet_study

STUDY = "study.log"


class _Lines(BaseJournalBackend):
    """Optuna's own file backend locks and syncs the file for each trial."""

    def __init__(self) -> None:
        self.logs: list[dict[str, Any]] = []

    def read_logs(self, log_number_from: int) -> Iterable[dict[str, Any]]:
        return self.logs[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.logs += logs


def save_study(study: optuna.Study, name: str, folder: Path) -> None:
    """In the format of Optuna's `JournalFileBackend`."""
    lines = _Lines()
    quiet_study(study_name=name, storage=JournalStorage(lines)).add_trials(study.trials)
    written = "".join(f"{json.dumps(log, default=str)}\n" for log in lines.logs)
    (folder / STUDY).write_bytes(written.encode())
