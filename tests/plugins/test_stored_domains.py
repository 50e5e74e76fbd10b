"""Models of release 0.3.0, whose manifests do not name the parts that read their tables."""

import pandas as pd
import pytest

from outsample import load_model


@pytest.mark.parametrize("domain", ["images", "bars"])
def test_it_opens_and_predicts_as_it_did(root, domain):
    if domain == "images":
        pytest.importorskip("skimage")
    fixture = root / "tests" / "fixtures" / f"{domain}_format_1"
    rows, expected = pd.read_csv(fixture / "rows.csv"), pd.read_csv(fixture / "expected.csv")
    answers = load_model(fixture / "model").predict_table(rows)[list(expected)]
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, atol=1e-5)
