"""Headers of several rows, rows that end early, versioned folders, and the reading settings."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outsample import InputError, Spec
from outsample.data.reading import read_table
from outsample_plugins.sources.subheaders import subheaders


@pytest.fixture
def survey():
    random = np.random.default_rng(0)
    answers = {f"Question {n}?": random.choice(["Yes", "No"], 90) for n in range(3)}
    fruit = {"Which fruit?": random.choice(["Apples", None], 90)}
    return pd.DataFrame({"RespondentID": 3_000_000 + 7 * np.arange(90), **answers, **fruit})


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_surveys_second_header_is_no_answer(name, survey, read, save, stored, predict):
    second = pd.DataFrame([[None, *["Response"] * 3, "Apples"]], columns=survey.columns)
    path = save(pd.concat([second, survey]), name)
    dataset = read(path, "Question 0?")
    assert dataset.fingerprint == read(save(survey, "clean.csv"), "Question 0?").fingerprint
    assert 'Read row 2 as part of the header: "Response", "Apples".' in dataset.notes[-1]
    for obeyed in ({"header_row": 1}, {"data_row": 2}, {"keep_rows": True}, {"as_of": "0.3"}):
        assert len(read(path, "Question 0?", **obeyed).rows) == 91
    stored(path, "Question 0?")
    assert len(predict(path)) == 91
    assert "give --data-row 3" in predict(path, "-o", f"{path}.out.csv")
    assert len(predict(path, "--data-row", 3)) == 90
    assert "below the header" in predict(path, "--data-row", 999, code=2)


def test_a_first_row_of_one_answer_is_never_dropped(survey, read, save, stored, predict):
    answers = survey.iloc[:, 1:4]
    stored(save(answers), "Question 0?")
    path = save(answers.to_csv(index=False).replace("\n", "\nDeclined,Declined,Declined\n", 1))
    assert len(predict(path)) == len(predict(path, "--header-row", 1)) == 91
    with pytest.raises(InputError, match=r'Row 2 .* "Declined"\. Give --data-row 2 if it is data'):
        read(path, "Question 0?")
    assert len(read(path, "Question 0?", header_row=1).rows) == 91


@pytest.mark.parametrize(
    "second", ["m²,1/s,,,1000 EUR", "1. Size?,2. Rooms?,3. Town?,4. When?,5. Price?"]
)
def test_a_second_header_may_start_with_digits(second, read, save, homes, clean):
    path = save(homes.to_csv(index=False).replace("\n", f"\n{second}\n", 1))
    assert read(path).fingerprint == clean


def test_units_of_which_one_is_a_number_are_asked_about(read, save, homes, clean):
    path = save(homes.to_csv(index=False).replace("\n", "\nm²,count,,,$000\n", 1))
    with pytest.raises(InputError, match="--data-row 3 if it is part of the header"):
        read(path)
    assert read(path, data_row=3).fingerprint == clean


def test_a_row_that_may_be_names_or_data_is_asked_about(survey, read, save):
    answers = survey.iloc[:, 1:4]
    path = save(answers.to_csv(index=False).replace("\n", "\nsmokes,drinks,gambles\n", 1))
    with pytest.raises(InputError, match=r'Row 2 .* "smokes".* --data-row 2 .* --header-row 2 '):
        read(path, "Question 0?")
    assert len(read(path, "Question 0?", header_row=1).rows) == 91
    assert len(read(path, "smokes", header_row=2).rows) == 90


@pytest.mark.parametrize("first", ["?,?,?,?,?", ",,,,", "ask,3,Bern,,", "big,,Oslo,,ask"])
def test_an_odd_first_row_of_data_stays(first, registry, save, homes):
    path = save(homes.to_csv(index=False).replace("\n", f"\n{first}\n", 1))
    assert len(read_table(path, Spec(), registry).frame) == 121


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(1, 6), st.integers(2, 200))
def test_random_labels_are_never_taken_for_a_header(seed, rows, columns, levels):
    drawn = np.random.default_rng(seed).zipf(1.5, (rows, columns)) % levels
    assert not subheaders([[f"level {n}" for n in row] for row in drawn])[0]


def test_the_header_row_counts_from_one_with_empty_rows(read, save, homes, clean, stored, predict):
    above = "a;b;c;d;e;f\n1;2;3;4;5;6\n\n" * 30
    text = save(above + homes.to_csv(index=False))
    assert read(text, header_row=91).fingerprint == clean
    assert read(save(homes, "t.xlsx", startrow=4), header_row=5).fingerprint == clean
    stored(text, header_row=91)
    assert len(predict(text, "--header-row", 91)) == 120
    for row in (90, 999):
        assert "nothing in that row" in predict(text, "--header-row", row, code=2)
    assert "greater than or equal to 1" in predict(text, "--header-row", 0, code=2)


def trimmed(frame, **options):
    lines = frame.to_csv(index=False, **options).splitlines()
    return "".join(line.rstrip(options.get("sep", ",")) + "\n" for line in lines)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("step", [1, 2, 500])
def test_rows_may_omit_their_empty_last_fields(separator, step, read, save, homes):
    homes["remark"] = pd.Series('a view, far\nto the "sea"', homes.index).mask(
        homes.index % step == 0
    )
    homes.loc[100, "remark"] = "quiet"
    homes["agent"] = pd.Series("Ann", homes.index).mask((homes.index % step == 0) & (step < 500))
    short = save(trimmed(homes.iloc[:, [0, 1, 2, 3, 4, 6, 5]], sep=separator), "short.csv")
    assert read(short).fingerprint == read(save(homes.iloc[:, [0, 1, 2, 3, 4, 6, 5]])).fingerprint


def test_a_short_row_far_down_loses_and_repeats_no_row(stored, predict, save, homes):
    stored(save(homes.assign(home=homes.index)), id="home")
    long = pd.concat([homes] * 400, ignore_index=True)
    long.insert(0, "home", long.index.astype(str))
    long.loc[[40_000, 47_000], "price"] = None
    assert predict(save(trimmed(long)))["home"].tolist() == long["home"].tolist()
    path = save(trimmed(long))
    assert "from line 40,002 on" in predict(path, "-o", f"{path}.parquet")


@pytest.mark.parametrize(
    "end",
    ["3,Oslo,2021-01-01,5\n1,2,Oslo,2021-01-01,5\n", "1,2,Oslo,2021-0", "Source: us\nBy: me\n"],
)
def test_a_row_that_lost_a_field_or_was_cut_off_is_refused(end, read, save, homes):
    with pytest.raises(InputError, match=r"Line 122 .* but the header has 5"):
        read(save(homes.to_csv(index=False) + end))


@pytest.mark.parametrize(
    ("odd", "every", "cause"),
    [
        ("Source: ONS, Labour Force Survey", 120, "note"),
        ("Oslo,pass,0.25,431877", 10, "fit later columns"),
        ("Oslo,pa\nss,1200,0.25,431877", 10, "unlike"),
        ("Oslo,pass,1200,0.25,431877\nand so on,in a word", 10, "rest of the line above"),
    ],
)
def test_short_rows_that_do_not_fit_their_columns_are_refused(odd, every, cause, read, save):
    lines = ["town,grade,area,share,price"]
    for n in range(1, 121):
        lines += [
            f"{['Oslo', 'Bern'][n % 2]},{['pass', 'fail'][n % 3 > 0]},{1000 + n},0.{n},{10**5 + n}"
        ]
        lines += [odd.replace("so on", "o" * n).replace("word", "w" * n)] * (n % every == 0)
    path = save("\n".join([*lines, "Copyright Acme, Inc." if every == 120 else "", ""]))
    with pytest.raises(InputError, match=f"{cause}.*--pad-rows"):
        read(path)
    assert "as ending in empty fields" in read(path, "grade", pad_rows=True).notes[-1]


def test_predict_pads_a_row_in_doubt_only_when_told(stored, predict, save, homes):
    stored(save(homes))
    path = save(homes.to_csv(index=False) + "1,2\n")
    assert "--pad-rows" in predict(path, code=2)
    assert len(predict(path, "--pad-rows")) == 121


def test_a_footer_below_short_rows_is_refused(read, save, homes):
    frame = homes[["town", "price"]].assign(remark=np.where(homes.index % 9, None, "quiet"))
    assert "Read 106 of the rows of table.csv, from line 3" in read(save(trimmed(frame))).notes[-1]
    with pytest.raises(InputError, match=r"Line 122 .* footer"):
        read(save(trimmed(frame) + "Source: the registry\n"))


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        ("metadata/v2.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_folder_that_keeps_deleted_rows_is_refused(log, kind, read, save, homes, clean, tmp_path):
    part = save(homes, "lake/homes/year=2021/part-0.parquet")
    assert len(read(tmp_path / "lake").rows) == 120
    save("{}", f"lake/homes/{log}")
    for location in ("lake", "lake/homes/", "lake/homes/year=2021", "lake/*/*/*.parquet"):
        for scheme in ("", "file://"):
            with pytest.raises(InputError, match=f'{kind} table "homes".*Export'):
                read(f"{scheme}{tmp_path}/{location}")
    assert read(part).fingerprint == clean
    assert len(read(tmp_path / "lake/homes/year=2021", as_of="0.3").rows) == 120


def test_the_cities_of_a_tour_are_put_in_order_of_their_numbers(registry, save):
    text = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n3 0 4\n1 0 0\n2 3 0\nEOF\n"
    save("TOUR_SECTION\n1 3 2\n-1\n", "a.opt.tour")
    frame = read_table(save(text, "a.tsp"), Spec(), registry).frame
    assert frame.iloc[0].tolist() == ["a", [[0, 0], [3, 0], [0, 4]], [0, 2, 1]]
    for number, message in (("1", "its own number"), ("7", "has the city 3")):
        with pytest.raises(InputError, match=message):
            read_table(save(text.replace("\n3 0", f"\n{number} 0"), "a.tsp"), Spec(), registry)


@pytest.mark.parametrize(
    ("name", "flag", "value"),
    [
        *(("t.csv", flag, "x") for flag in ("sheet", "query", "token", "images")),
        *(("t.parquet", flag, "1") for flag in ("separator", "encoding", "header-row")),
        ("t.xlsx", "encoding", "cp1252"),
        ("t.jsonl", "header-row", "2"),
        ("parts/t.csv", "sheet", "x"),
    ],
)
def test_a_setting_that_nothing_reads_is_refused(
    name, flag, value, read, save, homes, stored, predict
):
    path = save(homes, name).removesuffix("/t.csv" if "/" in name else "")
    with pytest.raises(InputError, match=f"--{flag} does not apply"):
        read(path, **{flag.replace("-", "_"): value})
    stored(path)
    assert f"--{flag} does not apply" in predict(path, f"--{flag}", value, code=2)


def test_a_setting_may_be_for_the_data_or_for_the_test_alone(read, save, homes, clean, tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as connection:
        homes[:90].to_sql("homes", connection, index=False)
    both = {"data": tmp_path / "t.db", "test": save(homes[90:], "t.xlsx"), "query": "homes"}
    assert read(**both, sheet="Sheet1").fingerprint == clean
    with pytest.raises(InputError, match=r"--separator does not apply to t\.db .* or t\.xlsx"):
        read(**both, separator=";")
