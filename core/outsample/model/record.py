"""What a model keeps of its training, so that it can be measured again on other rows."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from outsample.api import Array, Loss
from outsample.api.arrays import load_arrays, save_arrays
from outsample.data.dataset import Dataset, Rows
from outsample.data.identity import Cells, Identity, cells_of, copies, row_hashes
from outsample.data.parsing.names import renaming
from outsample.data.schema import Schema
from outsample.errors import InputError, listed
from outsample.spec import Spec

MEASURING = {"weight", "group", "time", "series", "label_end", "labeler", "lag"}
MEASURING |= {"missing", "not_missing", "numeric_target", "coverage", "by"}
"""The keys of a spec that say how rows are answered, weighed and compared."""


@dataclass(frozen=True)
class TrainedRows:
    """It holds hashes, and no value."""

    identity: Identity
    keys: Array
    """The identity of each."""
    copies: Array = None
    """Without --time, where the identity is of more or less than the inputs: a hash of those."""

    @staticmethod
    def of(dataset: Dataset, trained: Rows) -> "TrainedRows":
        """`trained` is the development rows, or after a refit the dataset's own."""
        at = slice(None) if trained.origins is None else trained.origins
        alike = None if dataset.copies is None else dataset.copies[at]
        return TrainedRows(dataset.identity, dataset.identities[at], alike)

    def among(self, dataset: Dataset, schema: Schema, inputs: pd.DataFrame, timed: bool) -> Array:
        """Which of the dataset's rows are these, or copies. The model read them as `inputs`.

        Raises InputError if the data lacks a column by which they were known.
        """
        cells = cells_of(schema.given, inputs)
        return self.given_keys(self.identities(dataset, cells), cells, timed)

    def identities(self, dataset: Dataset, cells: Cells) -> Array:
        """Those that the dataset's rows would have had in training. Raises as `among` does."""
        if self.identity == dataset.identity:
            return dataset.identities
        read, names, table = {name for name, _ in cells}, self.identity.names, dataset.used
        parsed = [*cells, *(cell for cell in dataset.cells if cell[0] not in read)]
        table = table.rename(columns=renaming(names, list(table), names))
        if absent := [name for name in names if name not in table]:
            raise InputError(f"it knew its rows by {listed(absent, 5)}, which the data lacks")
        return self.identity.of(table, parsed)

    def given_keys(self, keys: Array, cells: Cells, timed: bool) -> Array:
        """As `among`, of rows with these identities, and these cells as the model reads them."""
        seen = np.isin(keys, self.keys)
        if self.copies is not None:  # an export may have given its rows new labels
            seen |= np.isin(row_hashes(cells, len(keys)), self.copies)
        alike = None if timed else copies(cells, len(keys))
        return seen if alike is None else np.isin(alike, alike[seen])


@dataclass(frozen=True)
class TrainingRecord:
    settings: dict[str, Any]
    """Those of its spec that are for `MEASURING`, and its loss."""
    rows: TrainedRows

    @staticmethod
    def of(dataset: Dataset, trained: Rows, spec: Spec) -> "TrainingRecord":
        settings = measuring(spec) | {"loss": named(dataset.problem.loss)}
        return TrainingRecord(settings, TrainedRows.of(dataset, trained))

    def save(self, path: Path) -> None:
        about = json.dumps([self.settings, self.rows.identity.model_dump()])
        hashes = {"keys": self.rows.keys, "copies": self.rows.copies}
        sets = {name: np.sort(each) for name, each in hashes.items() if each is not None}
        save_arrays(sets | {"about": np.array(about)}, path)

    @staticmethod
    def load(path: Path) -> "TrainingRecord":
        arrays = load_arrays(path)
        settings, identity = json.loads(arrays.pop("about").item())
        return TrainingRecord(settings, TrainedRows(Identity(**identity), **arrays))


def measuring(spec: Spec) -> dict[str, Any]:
    return spec.model_dump(mode="json", include=MEASURING, exclude_defaults=True)


def named(loss: Loss) -> dict[str, Any]:
    """As a spec would give it. A notebook's loss may hold what JSON cannot."""
    return {"name": loss.name, **to_jsonable_python(loss.settings, fallback=str)}
