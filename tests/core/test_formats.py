"""Models stored by every earlier release must open. Never write a fixture again."""

import numpy as np
import pandas as pd
import pytest

from outsample import load_model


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
