"""Models stored by every earlier release must open. Never write a fixture again."""

import numpy as np
import pandas as pd
import pytest

from outsample import Spec, load_model
from outsample.assessment import assessed
from outsample.decision import KeptPredictions, decided


def test_a_model_of_format_1_opens_and_predicts_as_it_did(root):
    fixture = root / "tests" / "fixtures" / "format_1"
    rows, expected = pd.read_csv(fixture / "rows.csv"), pd.read_csv(fixture / "expected.csv")
    answers = load_model(fixture / "model").predict_table(rows)
    assert answers["prediction"].tolist() == expected["prediction"].tolist()
    assert np.allclose(
        answers.filter(like="probability"), expected.filter(like="probability"), atol=1e-5
    )


@pytest.mark.parametrize("format", [1, 2])
def test_a_lagged_model_predicts_as_it_did_beyond_its_range_and_in_a_new_trend(root, format):
    fixture = root / "tests" / "fixtures" / f"lagged_format_{format}"
    rows, expected = pd.read_csv(fixture / "rows.csv"), pd.read_csv(fixture / "expected.csv")
    answers = load_model(fixture / "model").predict_table(rows)
    assert np.allclose(answers[list(expected)], expected, atol=1e-3)


def test_a_model_of_format_4_predicts_as_it_did_from_counts_crosses_and_neighbours(root):
    fixture = root / "tests" / "fixtures" / "format_4"
    rows, expected = pd.read_csv(fixture / "rows.csv"), pd.read_csv(fixture / "expected.csv")
    answers = load_model(fixture / "model").predict_table(rows)
    assert np.allclose(answers[list(expected)], expected, atol=1e-5)


def test_a_model_of_format_5_keeps_its_rules_its_background_and_its_runs_predictions(
    root, registry
):
    fixture = root / "tests" / "fixtures" / "format_5"
    rows, expected = pd.read_csv(fixture / "rows.csv"), pd.read_csv(fixture / "expected.csv")
    model = load_model(fixture / "model")
    answers = model.predict_table(rows, reasons=1)
    for name in ("prediction", "reason_1"):
        assert answers[name].tolist() == expected[name].tolist()
    assert np.allclose(answers["probability_yes"], expected["probability_yes"], atol=1e-5)
    assert model.problem.constraints == {"income": "decreasing", "debt": "increasing"}
    spec = Spec.of({"data": fixture / "rows.csv", "target": "defaulted", "no_report": True})
    assert assessed(model, spec, registry).trained_rows == 9
    kept = KeptPredictions.load(fixture / "predictions.1.npz")
    same = decided(model, kept, Spec(threshold=0.3), registry).measured
    assert same.test_loss == pytest.approx(0.387554, abs=1e-5)
    assert [each.group for each in same.segments] == ["female", "male"]


def test_a_forecaster_of_format_6_forecasts_as_it_did(root):
    fixture = root / "tests" / "fixtures" / "format_6"
    future, expected = pd.read_csv(fixture / "future.csv"), pd.read_csv(fixture / "expected.csv")
    said = load_model(fixture / "model").forecast(future=future)
    pd.testing.assert_frame_equal(said.astype({"day": "str"}), expected, atol=1e-3)
