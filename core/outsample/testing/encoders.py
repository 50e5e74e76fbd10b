"""The checks of an encoder."""

import tempfile
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from outsample.api import Array, Arrays, ColumnKind, Encoder
from outsample.api.arrays import load_arrays, save_arrays
from outsample.data.parsing.column import Direction
from outsample.registry import Registry
from outsample.testing import examples
from outsample.testing.examples import require


def _columns(part: Encoder) -> pd.DataFrame:
    kind = "number" if part.column_kind in get_args(Direction) else part.column_kind
    if plugin := Registry().find(ColumnKind, kind):
        cells = [*examples.invented(plugin), *[None] * plugin.optional]
        return pd.DataFrame({"item": cells[::-1]})
    dataset = examples.datasets("number", kind)[0]
    names = dataset.problem.schema.names(kind)
    require(names, f'no column has the kind "{kind}"')
    columns = dataset.rows.inputs[names]
    return columns.mask(np.arange(len(columns))[:, None] % 10 == np.arange(len(names)))


def _encode(part: Encoder, state: Arrays, columns: pd.DataFrame) -> list[Array]:
    matrices = [part.transform(state, columns, name).matrix for name in part.representations]
    return [matrix if isinstance(matrix, np.ndarray) else matrix.toarray() for matrix in matrices]


def _same(first: list[Array], second: list[Array]) -> bool:
    return all(
        np.array_equal(a, b) if a.dtype == object else np.allclose(a, b, atol=1e-5, equal_nan=True)
        for a, b in zip(first, second, strict=True)
    )


def shapes(part: Encoder) -> None:
    columns = _columns(part)
    state = part.fit(columns[1:3])  # so that most values are unseen
    matrices = _encode(part, state, columns)
    for name, matrix in zip(part.representations, matrices, strict=True):
        require(matrix.ndim == 2 and len(matrix) == len(columns), f"{name} has the wrong shape")
        if matrix.dtype == object and name not in Encoder.representations:
            continue
        require(matrix.dtype == np.float32, f"{name} is not float32")
        require(name == "codes" or np.isfinite(matrix).all(), f"{name} holds NaN or infinity")
    alone = _encode(part, state, columns[:1])
    require(_same(alone, [m[:1] for m in matrices]), "a row's features depend on other rows")


def repeatability(part: Encoder) -> None:
    columns = _columns(part)
    first, second = (_encode(part, part.fit(columns), columns) for _ in range(2))
    require(_same(first, second), "the same rows gave two encodings")


def save_and_load(part: Encoder) -> None:
    columns = _columns(part)
    state = part.fit(columns)
    with tempfile.TemporaryDirectory() as folder:
        save_arrays(state, Path(folder, "state.npz"))
        loaded = load_arrays(Path(folder, "state.npz"))
    same = _same(_encode(part, loaded, columns), _encode(part, state, columns))
    require(same, "it encodes differently once saved and loaded")


def inputs_unchanged(part: Encoder) -> None:
    columns = _columns(part)
    with examples.unchanged(columns):
        _encode(part, part.fit(columns), columns)


CHECKS = {
    "shapes": shapes,
    "repeatability": repeatability,
    "save and load": save_and_load,
    "inputs unchanged": inputs_unchanged,
}
