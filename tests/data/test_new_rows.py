"""New rows in other spellings get the same answers, or a message. Answers stay text."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outsample import AutoRegressor, InputError, Spec
from outsample.stages.load import assemble

QUICK = {"trials": 1, "workers": 0, "hypothesis": "linear"}
SPELLINGS = [("No", "Yes"), ("false", "true"), ("N", "Y"), ("0", "1"), (0, 1), (False, True)]
SPELLINGS += [("f", "t"), (0.0, 1.0), ("OFF", "ON")]
CHECKBOXES = [(None, ticked) for ticked in (True, "TRUE", "Yes", "Y", 1)] + [(False, None)]


@pytest.mark.parametrize(
    "trained",
    [*SPELLINGS, ("no", "yes", "maybe"), ("No", "Yes", "N", "Y"), ("N", "Y", "U"), *CHECKBOXES],
)
def test_every_spelling_of_yes_and_no_gets_the_same_answer(trained):
    X = pd.DataFrame({"member": list(trained) * 40})
    model = AutoRegressor(**QUICK).fit(X, np.resize(np.arange(len(trained)) % 2 * 10.5, len(X)))
    expected = model.predict(X[:2])
    assert expected[1] - expected[0] > 9
    for sent in SPELLINGS:
        np.testing.assert_array_equal(model.predict(pd.DataFrame({"member": sent})), expected)


def test_true_and_false_in_a_file_are_yes_and_no(stored, predict, save, homes):
    homes["new"], homes["price"] = homes["rooms"] > 3, homes["price"] + 9e4 * (homes["rooms"] > 3)
    stored(path := save(homes.assign(new=np.where(homes["new"], "Yes", "No")), "yes.csv"))
    for name in ("t.csv", "t.parquet", "t.xlsx"):
        pd.testing.assert_frame_equal(predict(save(homes, name)), predict(path))


@pytest.mark.parametrize(
    "codes", [["N", "S", "Y"], ["T", "N", "Y"], ["0", "1", "2+"], ["y", "Y", "n"]]
)
def test_codes_that_only_look_like_yes_and_no_stay_apart(parsed, codes):
    assert parsed(codes).tolist() == codes


@pytest.fixture
def cars():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(1, 3, (100, 2)).round(2), columns=["litres", "tonnes"])
    frame["km"] = random.integers(1000, 200_000, 100)
    return frame.assign(price=frame["litres"] * 1000 - frame["km"] / 100)


def test_what_training_would_ask_about_is_asked(cars, stored, predict, save):
    model = stored(save(cars))
    expected = model.predict({"km": 150_000, "litres": 2, "tonnes": 1})
    for separator, cell, mark in (
        (";", "150.000", ","),
        (";", "150,000", "."),
        ("\t", "150,000", "."),
    ):
        path = save(separator.join(["km", "litres", f"tonnes\n{cell}", "2", "1\n"]))
        assert f'row 1 has "{cell}". Say which' in predict(path, code=2)
        np.testing.assert_allclose(predict(path, "--decimal", mark)["prediction"], expected)
    for text in ("km;litres;tonnes\n150000;1.250;1\n", 'km,litres,tonnes\n150.000,"1,5",1\n'):
        assert "--decimal" in predict(save(text), code=2)


def test_a_test_file_does_not_borrow_a_mark_that_it_puts_in_doubt(cars, read, save):
    train, test = save(cars), save("litres;tonnes;km;price\n2;1;150.000;500\n", "test.csv")
    with pytest.raises(InputError, match=r'In test\.csv: .* row 1 has "150\.000".*--decimal'):
        read(train, test=test)
    assert read(train, test=test, decimal=".").given_test == 1
    assert read(train, test=save(cars / 8, "same.csv", sep=";")).given_test == 100


def test_what_training_settled_is_not_asked_again(cars, stored, predict, save):
    row = save("km;litres;tonnes\n150000;1.250;1\n", "row.csv")
    for mark, litres in ((".", 1.25), (",", 1250)):
        model = stored(save(cars, sep=";", decimal=mark))
        expected = model.predict({"km": 150_000, "litres": litres, "tonnes": 1})
        np.testing.assert_allclose(predict(row)["prediction"], expected)


def test_a_comma_in_one_column_does_not_change_another(cars, stored, predict, save):
    model = stored(save(cars))
    expected = model.predict({"km": 9000, "litres": 1.25, "tonnes": 1.5})
    row = {"km": "9000", "litres": "1.250", "tonnes": "1,5"}
    np.testing.assert_allclose(model.predict(row), expected)
    np.testing.assert_allclose(predict(save(pd.DataFrame([row])))["prediction"], expected)
    with pytest.raises(InputError, match=r'"litres" .* row 1 has "1\.250"'):
        model.predict([row, row | {"litres": "1,5"}])
    assert '"1,5"' in predict(save(pd.DataFrame([row])), "--decimal", ".", code=2)


CELLS = st.sampled_from(["7", "1.250", "1,250", "1,5", "2.5", "1.250.000", "1,250.5", "$1.250", ""])


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=3), st.sampled_from(["", ".5", ",5"]))
def test_a_cell_that_is_read_has_the_value_that_it_has_alone(registry, rows, fraction):
    table = pd.DataFrame(
        {"a": [f"{n}{fraction}" for n in range(30)], "b": list(map(str, range(30)))}
    )
    schema = assemble(
        table, pd.Series(table.index + 0.5, name="y"), Spec(), registry
    ).problem.schema
    try:
        together = schema.parse(pd.DataFrame(rows, columns=["a", "b"]))
    except InputError:
        return
    for (row, column), cell in np.ndenumerate(rows):
        alone = schema.parse(pd.DataFrame({"a": ["7"], "b": "7", "ab"[column]: [str(cell)]}))
        np.testing.assert_array_equal(together.iat[row, column], alone.iat[0, column])


FORMULAS = [
    "=1+1",
    "@SUM(A1)",
    "+cmd|' /C calc'!A0",
    '-HYPERLINK("x")',
    "\t=1",
    " =1",
    "-2+MAX (1)",
]
EXACT = ["-x7Qb", "+44 20", "+44 (20) 7946-0958", "-5", "a=b", "ann@example.org", "a\r=1+1"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.jsonl", None])
def test_no_text_reaches_a_csv_file_as_a_formula(name, stored, predict, save, homes, tmp_path):
    homes = homes.assign(**{"=id": np.resize(FORMULAS + EXACT, 120), "y": "=yes"})
    homes.loc[homes["rooms"] > 3, "y"] = "-no"
    stored(path := save(homes, "t.parquet"), "y", id="=id")
    marked = [f"'{cell}" for cell in FORMULAS] + EXACT
    if name is None:
        assert predict(path)["'=id"].tolist()[: len(marked)] == marked
        return
    said = predict(path, "-o", output := tmp_path / name)
    if name.endswith(".jsonl"):
        assert pd.read_json(output, lines=True)["=id"].tolist() == homes["=id"].tolist()
        assert "apostrophe" not in said
        return
    with (gzip.open if name.endswith(".gz") else open)(output, "rt", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t" if "tsv" in name else ",")
    assert (header[0], [row[0] for row in rows[: len(marked)]]) == ("'=id", marked)
    assert {row[1] for row in rows} == {"'=yes", "-no"}
    count = sum(cell.startswith("'") for row in (header, *rows) for cell in row)
    assert f"apostrophe before {count} of the cells" in said
