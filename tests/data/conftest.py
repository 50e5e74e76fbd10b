import io
import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from outsample import Spec, load_model, pipeline
from outsample.stages.load import load
from outsample_flows.cli import app


@pytest.fixture
def homes():
    random, rows = np.random.default_rng(0), 120
    area = random.uniform(30, 3000, rows).round(2)
    return pd.DataFrame(
        {
            "area": area,
            "rooms": random.integers(1, 7, rows),
            "town": random.choice(["Zürich", "San Remo", "Oslo"], rows),
            "sold": pd.date_range("2021-01-01", periods=rows, freq="3D").strftime("%Y-%m-%d"),
            "price": (area * 40 + random.normal(0, 500, rows)).round(1),
        }
    )


@pytest.fixture
def save(tmp_path):
    """Writes a frame, text or bytes, and gives the path."""

    def save(content, name="table.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".jsonl":
            content.to_json(path, orient="records", lines=True)
        else:
            writers = {".parquet": content.to_parquet, ".xlsx": content.to_excel}
            writers.get(path.suffix, content.to_csv)(path, **{"index": False, **options})
        return str(path)

    return save


@pytest.fixture
def read(registry):
    """The dataset at a location."""
    return lambda data, target="price", **settings: load(
        Spec(data=data, target=target, **settings), registry
    )


@pytest.fixture
def clean(read, save, homes):
    """The fingerprint of `homes`, which covers every parsed value."""
    return read(save(homes, "clean.csv")).fingerprint


@pytest.fixture
def parsed(read, save):
    """What becomes of these cells, repeated, as a column of a file."""

    def parsed(cells, name="x", separator=",", **settings):
        frame = pd.DataFrame({name: list(cells) * 4, "other": 1})
        dataset = read(save(frame.assign(price=frame.index + 500), sep=separator), **settings)
        return dataset.rows.inputs[name].head(len(cells))

    return parsed


@pytest.fixture
def run():
    """All five stages, with one trial."""

    def run(data, target="price", **settings):
        spec = Spec(data=data, target=target, trials=1, workers=0, no_report=True, **settings)
        done = pipeline.run(spec)
        return SimpleNamespace(model=done.model, measured=done.evaluation)

    return run


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """The command, run in this process."""
    monkeypatch.setattr("os.environ", dict(os.environ))
    monkeypatch.setattr("logging.lastResort", None)

    def predict(*arguments, code=0):
        done = CliRunner().invoke(app, ["predict", *map(str, (tmp_path / "model", *arguments))])
        assert done.exit_code == code, done.output or done.exception
        if code or not done.stdout:
            assert not done.stdout
            return done.stderr
        return pd.read_csv(io.StringIO(done.stdout), dtype={"home": str}, keep_default_na=False)

    return predict


@pytest.fixture
def stored(run, tmp_path):
    """Trains on a location, and stores the model where `predict` finds it."""

    def stored(data, target="price", **settings):
        run(data, target, **{"hypothesis": "linear", **settings}).model.save(tmp_path / "model")
        return load_model(tmp_path / "model")

    return stored
