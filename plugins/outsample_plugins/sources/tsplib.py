"""Instances of the travelling salesman's problem, in TSPLIB's format."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsample.api import DataSpec, InputError, Source

IN_THE_PLANE = ("EUC_2D", "CEIL_2D", "ATT")


class TSPLIB(Source):
    """A .tsp file or a folder of them: the columns name, points, and tour if each has one."""

    name = "tsplib"

    def accepts(self, data: object) -> bool:
        if not isinstance(data, str) or "://" in data:
            return False
        path = Path(data).expanduser()
        return any(path.glob("*.tsp")) if path.is_dir() else path.suffix.lower() == ".tsp"

    def read(self, data: str, spec: DataSpec) -> pd.DataFrame:
        root = Path(data).expanduser()
        paths = sorted(root.glob("[!.]*.tsp")) if root.is_dir() else [root]
        encoding = spec.encoding or "utf-8-sig"
        frame = pd.DataFrame({"name": [path.stem for path in paths]})
        frame["points"] = [_points(path, encoding) for path in paths]
        tours = [path.with_suffix(".opt.tour") for path in paths]
        if all(map(Path.exists, tours)):
            frame["tour"] = [_tour(path, encoding) for path in tours]
            frame.attrs["target"] = "tour"
        return frame


def _points(path: Path, encoding: str) -> Any:
    from vrplib.parse import parse_vrplib

    instance: Any = parse_vrplib(path.read_text(encoding), compute_edge_weights=False)
    if (kind := instance.get("edge_weight_type")) not in IN_THE_PLANE:
        raise InputError(
            f"{path.name} has distances of type {kind}. Only {', '.join(IN_THE_PLANE)} are read."
        )
    points, stated = instance.get("node_coord", []), instance.get("dimension")
    if len(points) != stated or np.asarray(points, object).shape != (stated, 2):
        raise InputError(f"{path.name} must give x and y for each city of its DIMENSION, {stated}.")
    return np.asarray(points, np.float64).tolist()


def _tour(path: Path, encoding: str) -> list[int]:
    words = path.read_text(encoding).partition("TOUR_SECTION")[2].partition("-1")[0].split()
    return [int(word) - 1 for word in words if word.isdigit()]
