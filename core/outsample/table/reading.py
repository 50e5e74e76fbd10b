"""Gets a table from whichever source accepts it."""

import os
from collections import Counter
from pathlib import Path

import pandas as pd

from outsample.api import DataSpec, Source
from outsample.errors import InputError, nearest
from outsample.registry import Registry


def read_table(data: object, spec: DataSpec, registry: Registry) -> pd.DataFrame:
    """The table at a location or in an object, with text names and a plain index."""
    if isinstance(data, os.PathLike):
        data = os.fspath(data)
    # Installed plugins come last in the registry, and may take over from a built-in.
    for source in reversed(registry.all(Source)):
        if source.accepts(data):
            return tidy(source.read(data, spec))
    raise InputError(f"No source reads {title(data)}. `outsample plugins` lists the sources.")


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    names = [str(name) for name in frame.columns]
    name, count = max(Counter(names).items(), key=lambda pair: pair[1], default=("", 0))
    if count > 1:
        raise InputError(f'{count} columns are named "{name}". Give each its own name.')
    return frame.set_axis(names, axis=1).reset_index(drop=True)


def title(data: object) -> str:
    """What to call the data in a message."""
    return Path(data).name if isinstance(data, str) else "the table"


def find_column(name: str, frame: pd.DataFrame, where: str) -> str:
    """The column that a user means by `name`."""
    if name not in frame.columns:
        raise InputError(f'No column "{name}" in {where}. {nearest(name, frame.columns)}')
    return name
