"""Finds the model that a user names."""

import os
from collections.abc import Iterator
from pathlib import Path

from outsample.model import Model, load_model
from outsample.model.storage import MANIFEST
from outsample.spec import Spec
from outsample_flows.home import nothing_tracked
from outsample_flows.home.naming import run_name
from outsample_flows.tracking.lookup import local_folder
from outsample_flows.tracking.recorded import PACKAGED


def open_model(reference: str) -> Model:
    """From a model's folder, an MLflow model's folder or URI, or a name, meaning its champion."""
    for folder in _folders(reference):
        if os.path.isfile(folder / MANIFEST):  # noqa: PTH113 - a name may be too long for a file
            return load_model(folder)
    from outsample_flows.tracking.versions import fetch  # MLflow takes seconds to import

    return fetch(reference)


def is_folder(reference: str) -> bool:
    """Whether it names a model's folder, which comes before any name that is spelled the same."""
    return any(os.path.isfile(Path(reference, within, MANIFEST)) for within in ("", PACKAGED))  # noqa: PTH113


def _folders(reference: str) -> Iterator[Path]:
    yield from (Path(reference), Path(reference) / PACKAGED)
    if registered := local_folder(reference):
        yield registered


def usual_task(spec: Spec) -> str | None:
    """That of the name's champion, unless the spec names one."""
    if spec.task or nothing_tracked():
        return None
    from outsample_flows.tracking.versions import task_of_champion

    return task_of_champion(run_name(spec), spec.target)
