"""Instances of the travelling salesman's problem, in TSPLIB's format."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import DataSpec, InputError, Source, Table

IN_THE_PLANE = ("EUC_2D", "CEIL_2D", "ATT")


class TSPLIB(Source):
    """A .tsp file or a folder of them: the columns name, points, and tour if each has one."""

    name = "tsplib"

    def accepts(self, data: object) -> bool:
        if not isinstance(data, str) or "://" in data:
            return False
        path = Path(data).expanduser()
        return any(path.glob("*.tsp")) if path.is_dir() else path.suffix.lower() == ".tsp"

    def uses(self, data: str, spec: DataSpec) -> Collection[str]:
        return ("encoding",)

    def read(self, data: str, spec: DataSpec) -> Table:
        root = Path(data).expanduser()
        paths = sorted(root.glob("[!.]*.tsp")) if root.is_dir() else [root]
        encoding = spec.encoding or "utf-8-sig"
        frame = pd.DataFrame({"name": [path.stem for path in paths]})
        cities = [_cities(path, encoding, spec) for path in paths]
        frame["points"] = [list(each.values()) for each in cities]
        tours = [path.with_suffix(".opt.tour") for path in paths]
        if all(map(Path.exists, tours)):
            frame["tour"] = [
                _tour(path, encoding, list(each)) for path, each in zip(tours, cities, strict=True)
            ]
        return Table(frame, target="tour" if "tour" in frame else None)


def _cities(path: Path, encoding: str, spec: DataSpec) -> dict[int, list[float]]:
    """Each city's point by its number, in the order of the numbers."""
    from vrplib.parse import parse_vrplib

    text = path.read_text(encoding)
    instance: Any = parse_vrplib(text, compute_edge_weights=False)
    if (kind := instance.get("edge_weight_type")) not in IN_THE_PLANE:
        raise InputError(
            f"{path.name} has distances of type {kind}. Only {', '.join(IN_THE_PLANE)} are read."
        )
    points, stated = instance.get("node_coord", []), instance.get("dimension")
    if len(points) != stated or np.asarray(points, object).shape != (stated, 2):
        raise InputError(f"{path.name} must give x and y for each city of its DIMENSION, {stated}.")
    # vrplib drops the numbers, and keeps the order of the lines.
    lines = re.findall(r"^\s*(\d+)\s", text.partition("NODE_COORD_SECTION")[2], re.M)
    numbers = range(1, stated + 1) if spec.as_of else map(int, lines)
    cities = dict(zip(numbers, np.asarray(points, np.float64).tolist(), strict=False))
    if len(cities) != stated:
        raise InputError(f"{path.name} must give each of its {stated} cities its own number.")
    return dict(sorted(cities.items()))


def _tour(path: Path, encoding: str, numbers: list[int]) -> list[int]:
    words = path.read_text(encoding).partition("TOUR_SECTION")[2].partition("-1")[0].split()
    tour = [int(word) for word in words if word.isdigit()]
    if odd := set(tour) ^ set(numbers):
        raise InputError(f"Only one of {path.name} and its .tsp file has the city {min(odd)}.")
    return [int(place) for place in np.searchsorted(numbers, tour)]
