"""Proves that a fitted part can be stored, before time is spent on a model that cannot be."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from outsample.api import Array, Arrays, Encoder, Features, HypothesisClass
from outsample.errors import InputError
from outsample.execution.executor import JobError


def same_predictions(now: Array, then: Array) -> bool:
    """Whether they differ by no more than two machines' arithmetic would."""
    now, then = np.asarray(now), np.asarray(then)
    tolerance = 1e-3 * np.ptp(then) + 1e-12
    return now.shape == then.shape and np.allclose(now, then, rtol=1e-6, atol=tolerance)


def require_storable(hypothesis: HypothesisClass, state: Any, features: Features) -> None:
    """Raise JobError unless the state, saved and loaded, predicts for these rows as it did."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            hypothesis.save(state, Path(folder))
            now = hypothesis.predict(hypothesis.load(Path(folder)), features)
    except Exception as error:
        raise JobError(f"it cannot be saved and loaded. {JobError.of(error)}") from error
    if not same_predictions(now, hypothesis.predict(state, features)):
        raise JobError("it predicts differently once saved and loaded. Mend its `save` and `load`")


def require_plain(encoder: Encoder, state: Arrays) -> Arrays:
    """The encoder's state. Raises InputError if it could be stored only as a pickle."""
    for key, value in state.items():
        if np.asarray(value).dtype.hasobject:
            raise InputError(
                f'The encoder "{encoder.name}" cannot be saved: its `fit` gave Python objects as '
                f'"{key}". It must give arrays of numbers or of text.'
            )
    return state
