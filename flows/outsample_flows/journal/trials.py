"""A journal's folder of trials: N.json for each, and N.npy and N.fits.npz for a complete one."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from outsample.api import Array, Arrays
from outsample.api.arrays import load_arrays
from outsample.atomic import atomic_file
from outsample.registry import Registry
from outsample.training.trials import TrialRecord
from outsample_flows.journal.stored import StoredTrial, fit_arrays

RECORD, PREDICTIONS, FITS = "json", "npy", "fits.npz"


class TrialFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, number: int, suffix: str) -> Path:
        return self._folder / f"{number}.{suffix}"

    def _numbers(self, suffix: str = RECORD) -> list[int]:
        stems = (path.stem for path in self._folder.glob(f"*.{suffix}"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    @property
    def any_complete(self) -> bool:
        return bool(self._numbers(PREDICTIONS))

    def write(self, trial: TrialRecord, stored: StoredTrial) -> None:
        self._folder.mkdir(exist_ok=True)
        if trial.state == "complete":
            with atomic_file(self._path(trial.number, PREDICTIONS)) as file:
                np.save(file, trial.predictions, allow_pickle=False)
            with atomic_file(self._path(trial.number, FITS)) as file:
                np.savez(file, allow_pickle=False, **fit_arrays(trial))
        with atomic_file(self._path(trial.number, RECORD)) as file:  # last: it commits the trial
            file.write(stored.model_dump_json().encode())

    def release(self, number: int) -> None:
        self._path(number, FITS).unlink(missing_ok=True)

    def _record(self, number: int) -> StoredTrial:
        return StoredTrial.model_validate_json(self._path(number, RECORD).read_bytes())

    def _arrays(self, number: int, trial: StoredTrial) -> tuple[Array, Arrays]:
        if trial.state != "complete":
            return None, {}
        fits = self._path(number, FITS)
        return np.load(self._path(number, PREDICTIONS)), load_arrays(fits) if fits.exists() else {}

    def stored(self) -> list[StoredTrial]:
        """In the order in which they ended."""
        return sorted(map(self._record, self._numbers()), key=lambda trial: trial.ended)

    def restored(self, registry: Registry) -> list[TrialRecord]:
        return [t.restored(registry, *self._arrays(t.plan.number, t)) for t in self.stored()]

    def damaged(self) -> list[int]:
        """The trials that a search cannot take up as they are."""
        whole = {number: self._if_whole(number) for number in self._numbers()}
        damaged = [number for number, trial in whole.items() if trial is None]
        complete = [trial for trial in whole.values() if trial and trial.state == "complete"]
        # A search keeps the fold models of its best trial, and can ship nothing without any.
        for trial in sorted(complete, key=lambda t: (t.figures["validation_loss"], t.plan.number)):
            if self._path(trial.plan.number, FITS).exists():
                break
            damaged.append(trial.plan.number)
        return sorted(damaged)

    def _if_whole(self, number: int) -> StoredTrial | None:
        try:
            trial = self._record(number)
            predictions, _ = self._arrays(number, trial)  # an .npz file has checksums of its own
            needed = ["seconds", "validation_loss"] if trial.state == "complete" else ["seconds"]
            sound = trial.plan.number == number and trial.figures.keys() >= set(needed)
            same = trial.checksum in (None, trial.checksum_with(predictions))
            return trial if sound and same else None
        except (PermissionError, MemoryError):  # no fault of the file
            raise
        except Exception:
            return None

    def seconds(self, number: int) -> float:
        """What the trial took, or 0 if its record cannot be read."""
        with suppress(OSError, ValueError, KeyError):
            return self._record(number).figures["seconds"]
        return 0.0

    def delete(self, number: int) -> None:
        for suffix in (RECORD, PREDICTIONS, FITS):
            self._path(number, suffix).unlink(missing_ok=True)
