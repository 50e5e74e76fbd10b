"""Finds a run's data after its project's folder was moved or copied, home and all."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outsample.spec.data import anchored
from outsample_flows.home import home

LOCATIONS = ("data", "test", "images")


def likely_home(directory: str) -> Path:
    """The home of a run that began in `directory`, and has no record of its home."""
    return Path(directory) / home().name


def moved_locations(spec: Mapping[str, Any], directory: str, former_home: Path) -> dict[str, str]:
    """The new place of each of the spec's files that has moved as the home has.

    The spec's paths are relative to `directory`.
    """
    old, new = (Path(os.path.normpath(each.absolute())) for each in (former_home, home()))
    if old == new:
        return {}
    while old.name and old.name == new.name:  # up to the folder that was itself moved
        old, new = old.parent, new.parent
    moved = {}
    for key in filter(spec.get, LOCATIONS):
        location = anchored(spec[key], Path(directory))
        scheme = "sqlite:///" if location.startswith("sqlite:///") else ""
        path = Path(os.path.normpath(location.removeprefix(scheme)))
        if path.is_relative_to(old):
            below = str(path.relative_to(old))
            before_wildcards = re.sub(r"[^/\\]*\*.*", "", below)
            if os.path.exists(new / before_wildcards):  # noqa: PTH110 - False on any error
                moved[key] = scheme + str(new / below)
    return moved
