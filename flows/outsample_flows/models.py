"""Finds the model that a user names."""

import os
from pathlib import Path

from outsample.model import Model
from outsample.storage import MANIFEST, load_model

PACKAGED = Path("data", "model")
"""Where an MLflow model holds ours."""


def open_model(reference: str) -> Model:
    """From a model's folder, an MLflow model's folder or URI, or a name, meaning its champion."""
    for folder in (Path(reference), Path(reference) / PACKAGED):
        if os.path.isfile(folder / MANIFEST):  # noqa: PTH113 - a name may be too long for a file
            return load_model(folder)
    from outsample_flows.tracking.versions import fetch  # MLflow takes seconds to import

    return fetch(reference)
