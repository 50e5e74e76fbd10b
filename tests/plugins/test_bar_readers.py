"""A stranger's labeler gets the built-in inputs, or those of a bar reader that it names."""

import numpy as np
import pandas as pd
import pytest

from outsample import AutoRegressor, load_model
from outsample.api import BarReader
from outsample.registry import Registry
from outsample.testing import violations

LABELER = """
class NextMove(Labeler):
    name = "next_move"

    def label(self, bars):
        return Labels(np.append(np.diff(bars.close), np.nan), np.arange(len(bars.close)) + 1)

@hookimpl
def outsample_labelers():
    return [NextMove()]
"""
READER = """
class Changes(BarReader):
    name = "changes"
    replaces = ("volume",)

    def features(self, columns, back, lags, windows):
        close = columns["close"]
        yield "change", close - {other}

NextMove.bar_reader = "changes"

@hookimpl
def outsample_bar_readers():
    return [Changes()]
"""


@pytest.mark.parametrize(
    ("reader", "made"),
    [("", "Close (return over 1)"), (READER.format(other="back.earlier(close, 1)"), "change")],
    ids=["built in", "its own"],
)
def test_its_inputs_are_made_in_training_and_by_the_stored_model(install, tmp_path, reader, made):
    install(LABELER + reader)
    random = np.random.default_rng(0)
    close = pd.Series(100 * np.exp(random.normal(0, 0.01, 300).cumsum()), name="Close")
    X = pd.DataFrame({"t": np.arange(300), "Volume": random.integers(100, 900, 300)})
    settings = {"time": "t", "labeler": "next_move", "hypothesis": "linear", "trials": 1}
    fitted = AutoRegressor(**settings, workers=0).fit(X, close).model_
    fitted.save(tmp_path / "model")
    model, bars = load_model(tmp_path / "model"), X.assign(Close=close)
    inputs = model.problem.schema.names("number")
    assert made in inputs
    assert "Volume" not in inputs
    assert model.predict(bars) == pytest.approx(fitted.predict(bars))


@pytest.mark.parametrize(
    ("other", "fault"),
    [("close.shift(-1)", "later bars"), ("close.expanding().mean()", "further back")],
)
def test_one_that_reads_too_far_fails_its_check(install, other, fault):
    install(LABELER + READER.format(other=other))
    assert fault in " ".join(violations(Registry().get(BarReader, "changes")))
