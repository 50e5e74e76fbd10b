"""What a version keeps of its rows, for the challengers that come after it. It holds no value."""

import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import BaseModel

from outsample.api import Array, Loss, as_numbers
from outsample.api.arrays import load_arrays, save_arrays
from outsample.data.dataset import Dataset, ProblemSpec, Rows
from outsample.data.identity import Identity
from outsample.model.record import TrainedRows
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.stages.evaluate import Evaluation

RECORD, FORMAT_1 = "trained_rows.2.npz", "trained_rows.1.npy"
# These may differ from night to night, and say nothing of how a model is made.
INCIDENTAL = {"data", "test", "query", "token", "name", "accept", "promotion", "no_report"}
INCIDENTAL |= {"seed", "workers", "cluster", "by", "background_rows"}


class About(BaseModel):
    identity: Identity | None = None
    """None in format 1, which hashed the model's own inputs."""
    refitted: bool = False
    time: str | None = None
    settings: str = ""
    """The spec and the inputs' names."""
    loss: str = ""
    """That of `held_out`."""


@dataclass(frozen=True)
class Record:
    about: About
    keys: Array
    """The identity of each row that the model was trained on."""
    copies: Array = None
    """Without --time, where the identity is of more or less than the inputs: a hash of those."""
    times: Array = None
    """With --time, as is all below: each of those rows' time."""
    answers: Array = None
    """A hash of each of those rows together with its answer and its weight."""
    held_out: Array = None
    """For each timestamp that was held out before any refit: its time, 1 in the test and 0 in
    validation, its summed loss and its summed weight."""

    @staticmethod
    def of(
        dataset: Dataset, trained: Rows, measured: Evaluation, spec: Spec, registry: Registry
    ) -> "Record":
        """`trained` is the development rows, or after a refit the dataset's own."""
        at = slice(None) if (refitted := trained.origins is None) else trained.origins
        if dataset.reduction:
            latest = np.array([dataset.reduction.latest])
            return Record(About(refitted=refitted), np.zeros(0, np.uint64), times=latest)
        known, rows = TrainedRows.of(dataset, trained), dataset.rows
        keys = known.keys
        if "time" not in rows.roles:
            return Record(About(identity=dataset.identity, refitted=refitted), keys, known.copies)
        loss = loss_of_rows(dataset.problem, registry)
        settings = spec.model_dump(mode="json", exclude_defaults=True, exclude=INCIDENTAL)
        about = About(
            identity=dataset.identity,
            refitted=refitted,
            time=str(rows.roles["time"].name),
            settings=json.dumps([settings, sorted(c.name for c in dataset.problem.schema.given)]),
            loss=str(loss),
        )
        values, weights = rows.truth.values[at], rows.truth.weights[at]
        answer = values @ np.arange(1.0, values.shape[1] + 1)
        answers = pd.util.hash_pandas_object(pd.DataFrame({0: keys, 1: answer, 2: weights}), False)
        times = as_numbers(rows.roles["time"].to_numpy())[at]
        return Record(about, keys, None, times, answers.to_numpy(), _held_out(measured, loss))

    def save(self, folder: Path) -> None:
        arrays = {key: value for key, value in vars(self).items() if value is not None}
        save_arrays(arrays | {"about": np.array(self.about.model_dump_json())}, folder / RECORD)

    @staticmethod
    def load(folder: Path) -> "Record | None":
        """None if the folder has none that can be read."""
        try:
            if not (folder / RECORD).exists():
                return Record(About(), np.load(folder / FORMAT_1))
            arrays = load_arrays(folder / RECORD)
            return Record(About.model_validate_json(arrays.pop("about").item()), **arrays)
        except (OSError, ValueError, EOFError, BadZipFile):
            return None


def loss_of_rows(problem: ProblemSpec, registry: Registry) -> Loss:
    """The user's loss, or the task's own where a single row has none."""
    loss = problem.loss
    return loss if loss.per_row else registry.get(Loss, problem.task.default_loss)


def _held_out(measured: Evaluation, loss: Loss) -> Array:
    tables = []
    for tested, side in enumerate(
        [measured.evidence.validation, measured.evidence.test] if loss.per_row else []
    ):
        times, at = np.unique(as_numbers(side.roles["time"].to_numpy()), return_inverse=True)
        weights = side.truth.weights
        losses = np.bincount(at, loss.values(side.predictions, side.truth) * weights)
        tables.append(np.c_[times, np.full(len(times), tested), losses, np.bincount(at, weights)])
    return np.concatenate([np.empty((0, 4)), *tables])
