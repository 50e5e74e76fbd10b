"""At prediction, columns are matched by name and parsed as they were in training."""

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from outsample import InputError


@pytest.fixture
def homes(homes):
    codes = np.resize(["00123", "00456"], len(homes))
    return homes.assign(home=[f"{row:05}" for row in homes.index], zone=codes)


@pytest.fixture
def train(stored, save):
    return lambda frame, **options: stored(save(frame, "train.csv", **options), id="home")


@pytest.fixture
def model(train, homes):
    return train(homes)


def test_the_layout_of_the_new_file_does_not_matter(model, predict, save, homes):
    expected = predict(save(homes))
    assert expected["home"].tolist() == homes["home"].tolist()
    np.testing.assert_allclose(expected["prediction"], homes["price"], atol=8000)
    for path in (
        save(homes.iloc[:, ::-1].drop(columns="price").assign(extra="x"), "a.csv"),
        save(homes.rename(columns=str.upper), "b.csv"),
        save(homes, "c.csv", sep=";", decimal=","),
        save(homes.assign(zone=homes["zone"].astype(int)), "d.xlsx"),
        save(homes.assign(town=homes["town"].str.upper()), "e.parquet"),
    ):
        pd.testing.assert_frame_equal(predict(path), expected)
    pd.testing.assert_frame_equal(predict(save(homes[:1])), expected[:1])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_no_rows_give_only_the_header(model, predict, save, homes, name):
    answers = predict(save(homes[:0], name))
    assert (len(answers), list(answers)[:2]) == (0, ["home", "prediction"])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.jsonl"])
def test_unseen_and_missing_values_are_answered(model, predict, save, homes, name):
    for change in ({"town": "Atlantis"}, dict.fromkeys(["area", "town", "sold"])):
        assert np.isfinite(predict(save(homes.assign(**change), name))["prediction"]).sum() == 120


def test_a_row_with_no_values_keeps_its_place(model, predict, save, homes):
    answers = predict(save(homes[:3].reindex([0, -1, 1, 2])))
    assert answers["home"].tolist() == ["00000", "", "00001", "00002"]


def test_an_empty_line_in_a_lone_column_is_a_row(train, predict, save, homes):
    train(homes[["home", "area", "price"]])
    assert len(predict(save("area\n10.5\n\n30\n"))) == 3


def test_a_missing_column_or_text_among_numbers_is_named(model, predict, save, homes):
    assert '"rooms"' in predict(save(homes.drop(columns="rooms")), code=2)
    message = predict(save(homes.assign(area=["1", "2", *["big"] * 118])), code=2)
    assert 'Column "area" must hold numbers, but row 3 has "big"' in message
    with pytest.raises(InputError, match='"area" must hold plain numbers'):
        model.predict(homes.assign(area="45%"))


def test_one_row_is_not_guessed_again(train, predict, save, homes):
    european = homes.assign(sold=pd.to_datetime(homes["sold"]).dt.strftime("%d/%m/%Y"))
    model = train(european, sep=";", decimal=",")
    expected = model.predict(homes[:1].assign(area=1.234, sold=pd.Timestamp("2021-02-01")))
    row = homes[:1].assign(area="1,234", sold="01/02/2021")
    np.testing.assert_allclose(predict(save(row))["prediction"], expected)
    american = save(row.assign(area="1.234", sold="02/01/2021"))
    told = predict(american, "--decimal", ".", "--date-order", "mdy")
    np.testing.assert_allclose(told["prediction"], expected)
    assert "order dmy" in predict(save(row.assign(sold="01/31/2021")), code=2)


def test_dates_in_doubt_that_training_never_saw_are_refused(model, predict, save, homes):
    assert "--date-order" in predict(save(homes[:1].assign(sold="01/02/2021")), code=2)


@pytest.mark.parametrize("ending", [".csv", ".parquet"])
def test_a_long_file_is_answered_in_order_and_written_whole_or_not_at_all(
    model, predict, save, homes, tmp_path, ending
):
    long = pd.concat([homes] * 700, ignore_index=True).astype({"area": str})
    long["home"], output = long.index.astype(str), tmp_path / "out" / f"answers{ending}"
    output.parent.mkdir()
    assert "84,000" in predict(save(long, f"long{ending}"), "-o", output)
    written = pd.read_csv(output) if ending == ".csv" else pd.read_parquet(output)
    assert written["home"].astype(int).tolist() == list(range(84_000))
    np.testing.assert_allclose(written["prediction"], np.tile(model.predict(homes), 700), rtol=1e-4)
    before, long.loc[83_000, "area"] = output.read_bytes(), "big"
    assert "row 83,001" in predict(save(long, f"long{ending}"), "-o", output, code=2)
    assert [path.read_bytes() for path in output.parent.iterdir()] == [before]
    predict(tmp_path / f"long{ending}", code=2)


def test_a_very_long_row_far_down_loses_and_repeats_no_row(model, predict, save, homes):
    long = pd.concat([homes] * 100, ignore_index=True).assign(home=lambda f: f.index.astype(str))
    long.loc[9000, "town"] = "far " * 200_000
    assert predict(save(long))["home"].tolist() == long["home"].tolist()


def test_the_input_is_never_overwritten(model, predict, save, homes, tmp_path):
    path = save(homes, "parts/a.csv")
    (tmp_path / "link.csv").symlink_to(path)
    for data, output in (
        (path, path),
        (path, tmp_path / "link.csv"),
        (f"file://{path}", path),
        (tmp_path / "parts", path),
        (tmp_path / "parts" / "*.csv", tmp_path / "parts" / "b.csv"),
    ):
        assert "input" in predict(data, "-o", output, code=2)
    assert pd.read_csv(path).shape == homes.shape


def test_text_in_a_workbook_stays_text(model, predict, save, homes, tmp_path):
    ids = ["=1+1", "00123", "{=A1}", "http://localhost/", "NA"]
    predict(save(homes[:5].assign(home=ids)), "-o", tmp_path / "out.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    assert [row[0] for row in rows] == ["home", *ids]
    np.testing.assert_allclose([row[1] for row in rows[1:]], model.predict(homes[:5]))


def test_a_long_whole_id_beside_a_missing_one_is_unchanged(model, predict, save, homes, tmp_path):
    ids = pd.array([2**60 + 1, None], "Int64")
    predict(save(homes[:2].assign(home=ids), "t.parquet"), "-o", tmp_path / "out.jsonl")
    assert f'"home":{2**60 + 1},' in (tmp_path / "out.jsonl").read_text()
