"""Rows that are not single values go through the flow, promotion, `predict` and MLflow."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from outsample import AutoClassifier
from outsample.api import Picture
from outsample_flows import pyfunc

QUICK = ["--trials", "1", "--workers", "0", "--json"]


def test_hulls_are_trained_compared_predicted_and_reproduced(
    tmp_path, with_store, working_in, inline
):
    import mlflow

    def run(size, epochs):
        points = np.random.default_rng(size).random((700, size, 2)).round(3).tolist()
        pd.DataFrame({"points": points}).to_csv(data := tmp_path / "sets.csv", index=False)
        flags = ["--task", "hull", "--optimizer", f"adamw:epochs={epochs}", *QUICK]
        return json.loads(inline("run", data, *flags).stdout)

    new = pd.DataFrame({"points": ["[[5, 5], [0, 1], [9, 0], [10, 9], [1, 10]]"]})
    new.to_csv(tmp_path / "new.csv", index=False)
    with working_in(with_store(tmp_path)):
        first, second = run(4, 1), run(9, 20)
        assert first["promoted"]
        assert second["promotion"]["challenger_loss"] < second["promotion"]["champion_loss"]
        for ending, read in [("parquet", pd.read_parquet), ("xlsx", None), ("jsonl", None)]:
            inline("predict", "sets", tmp_path / "new.csv", "-o", out := tmp_path / f"out.{ending}")
            assert not read or read(out)["prediction"][0].tolist() == [1, 2, 3, 4]
        assert (
            inline("predict", "sets", tmp_path / "new.csv").stdout == 'prediction\n"[1, 2, 3, 4]"\n'
        )
        assert json.loads(inline("reproduce", "sets", "--json").stdout)["predictions_match"]
    folder = next(tmp_path.glob(f".outsample/artifacts/*/{second['run_id']}/artifacts/model"))
    assert mlflow.pyfunc.load_model(str(folder)).predict(new)["prediction"][0] == [1, 2, 3, 4]


def test_a_server_takes_images_and_not_their_paths(tmp_path, monkeypatch):
    shades = np.arange(40)[:, None, None, None] * 6 + np.zeros((8, 8, 3))
    table = pd.DataFrame(
        {"photo": [Picture.drawn(each.astype(np.uint8)).written for each in shades]}
    )
    model = AutoClassifier(trials=1, workers=0, hypothesis="linear").fit(table, np.arange(40) > 19)
    model.save(tmp_path / "model")
    served = pyfunc.Served(str(tmp_path / "model"))
    monkeypatch.setattr(pyfunc, "is_serving", lambda: True)
    assert served.predict(table.iloc[[0, 39]])["prediction"].tolist() == [False, True]
    for name in ("photo", "image"):
        with pytest.raises(Exception, match="not as a path"):
            served.predict(pd.DataFrame({name: [str(tmp_path / "secret.png")]}))


def test_without_pytorch_tables_train_and_the_rest_gives_the_install_command():
    program = """
import sys
from outsample import AutoRegressor, InputError
from outsample.api import HypothesisClass, Task
from outsample.registry import Registry

AutoRegressor(trials=2, workers=0).fit([[i] for i in range(40)], range(40))
assert not {"torch", "transformers", "skimage"} & set(sys.modules)
sys.modules["torch"] = None
for kind, name in [(Task, "tour"), (Task, "optimization"), (HypothesisClass, "convnet")]:
    try:
        Registry().get(kind, name)
    except InputError as error:
        print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.count("Install it: pip install torch") == 3
