"""What the cells of a column are taken to mean."""

import numpy as np
import pandas as pd
import pytest

from outsample import InputError

NAN = np.nan
MANY = [str(number + 0.5) for number in range(30)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.50", "12", "-1,000,000"], [1234.5, 12, -1e6]),
        (["1.234,50", "12", "0,5"], [1234.5, 12, 0.5]),
        (["1\u00a0234,5", "1'000", "7"], [1234.5, 1000, 7]),
        (["1,234", "2,500"], [1234, 2500]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["12,34,567", "1"], [1234567, 1]),
        (["$12", "-$1,300.5", "$-2", "($4)", "5"], [12, -1300.5, -2, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["45%", "2.5 %", "-100%"], [0.45, 0.025, -1]),
        (["12 kg", "3.5kg"], [12, 3.5]),
        (["58.16 bhp", "126.2 BHP", "74bhp"], [58.16, 126.2, 74]),
        (["998 CC", "1,582 cc", "1199 CC", "1.2 L"], [998, 1582, 1199, 1200]),
        (["45,000 kms", "40 km", "12k km", "0,000 kms", "1.5 km"], [45_000, 40, 12_000, 0, 1.5]),
        (["1h 25m", "2h", "45m", "1 hour, 5 mins", "PT1H30S"], [5100, 7200, 2700, 3900, 3630]),
        (["2 kg", "500 g", "3 Kgs", "1 kg", "0"], [2, 0.5, 3, 1, 0]),
        (["1,200 sq. ft.", "950 sqft", "800 Sq Ft"], [1200, 950, 800]),
        (["8.5 Lakh", "1.25 Cr", "90,000"], [850_000, 12_500_000, 90_000]),
        (["$1.5M", "$300k", "$950", "2 million USD"], [1.5e6, 3e5, 950, 2e6]),
        (["Rs. 500", "₹1,200", "INR 70"], [500, 1200, 70]),
        ([" $-   ", " $ 1,200.50 ", " $(3.00)", " $  (4.00)", "$ -"], [0, 1200.5, -3, -4, 0]),
        (["-   €", "(12,50) €", "3,25 €"], [0, -12.5, 3.25]),
        (["\u22123", "4-", "\uff15", " 6 ", "1E+02", "+.5"], [-3, -4, 5, 6, 100, 0.5]),
        (["1.5", "N/A", "?", "-", "", "null", "#DIV/0!", "inf"], [1.5, *[NAN] * 7]),
        (["08:30", "1:00:05", "12:15 AM", "2 days 00:00:01"], [30600, 3605, 900, 172801]),
    ],
)
def test_numbers(parsed, cells, numbers):
    np.testing.assert_array_equal(parsed(cells), numbers)


def test_a_mark_in_doubt_is_settled_by_another_column_or_by_the_user(parsed, read, save):
    with pytest.raises(InputError, match=r'row 1 has "1\.234".*--decimal'):
        parsed(["1.234", "2.500"], separator=";")
    assert parsed(["1.234", "2.500"], separator=";", decimal=",").tolist() == [1234, 2500]
    table = read(save("x;price\n1.234;0,5\n2.500;1,5\n950;2,5\n"))
    assert table.rows.inputs["x"].tolist() == [1234, 2500, 950]


def test_a_number_that_may_mean_another_is_named(parsed):
    cells = [*MANY, "2,5"]
    with pytest.raises(InputError, match='row 31 has "2,5"'):
        parsed(cells)
    assert parsed(cells, missing=cells[-1]).isna().tolist() == [False] * 30 + [True]
    assert parsed(cells, category="x").dtype == "category"


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "EU", "AS"],
        ["00123", "00456", "12345"],
        ["a", "A", "b"],
        ["AaBb", "aabb", "aaBB", "AABB"],
        ["x1", "X1"],
        ["1", "2", "3", "4", "5+"],
        ["+", "-"],
        ["1st", "2nd", "3rd"],
        ["2WD", "4WD"],
        [f"{house}{flat}" for house in range(1, 30) for flat in "abdghm"],
        ["80s", "90s", "00s"],
        ["3G", "4G", "5G"],
        [f"{row}{seat}" for row in range(1, 30) for seat in "ABCDM"],
        [f"{1000 + 7 * n} {'ABCDEFG'[n % 7]}{'KLMNP'[n % 5]}" for n in range(60)],
        ["1.2.10", "1.2.11"],
        [*map(str, range(100, 130)), "V57"],
    ],
)
def test_labels_and_codes_are_kept_as_written(parsed, cells):
    assert parsed(cells).tolist() == cells


def test_none_is_a_level(parsed):
    assert parsed(["None", "Low", ""]).isna().tolist() == [False, False, True]


def test_na_among_labels_is_missing_only_where_numbers_use_it_so(read, root, save, penguins):
    original = read(root / "examples" / "penguins.csv", "species")
    assert original.fingerprint == read(save(penguins, "p.parquet"), "species").fingerprint
    regions = penguins.assign(region=np.resize(["NA", "EU", "AS"], len(penguins)))
    assert read(save(regions, na_rep="NA"), "species").rows.inputs["region"].notna().all()


def test_spellings_of_one_word_are_one_value(parsed):
    assert parsed(["Yes", "yes", "yes ", "YES", "No", " no", "no."]).nunique() == 2
    assert parsed(["abc", "ABC"], name="product code").nunique() == 2


def test_ids_and_groups_are_never_folded(read, save, homes):
    names = np.resize(["Ann", "ann", "007", "7", "NA"], len(homes))
    rows = read(save(homes.assign(who=names, key=names)), group="who", id="key").rows
    assert rows.roles["group"].tolist() == rows.roles["id"].tolist() == list(names)


def test_booleans(parsed):
    np.testing.assert_array_equal(parsed(["TRUE", "false", "NA"]), [1, 0, NAN])


MOMENTS = pd.to_datetime(["2024-01-31 15:04", "2023-02-01 00:30", "1999-12-25 12:00"])


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y"),
        *("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%A, %d %B %Y"),
        *("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M"),
        *("%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%d %H:%M:%S UTC"),
        *("%d%b%Y", "%d%b%y", "%d%b%Y:%H:%M:%S", "%b%d,%Y", "%Y-%b-%d", "%Y%b%d", "%d. %B %Y"),
        *("%Y%m%dT%H%M%S", "%Y年%m月%d日", "%d/%b/%Y:%H:%M:%S +0000", "%B %d, %Y at %I:%M %p"),
    ],
)
def test_dates(parsed, spelling):
    expected = MOMENTS if "%M" in spelling else MOMENTS.normalize()
    assert parsed([*MOMENTS.strftime(spelling), "N/A"]).tolist() == [*expected, pd.NaT]


def test_zones_become_utc(parsed):
    cells = ["2024-01-31T16:04+01:00", "2023-01-31 19:30:00 -0500", "1999-12-25 12:00"]
    assert parsed(cells).tolist() == list(MOMENTS)


@pytest.mark.parametrize(
    "cell",
    [
        *("2022-06-29 22:00:00 EST", "2022-06-29 11:00 PM EDT", "06/29/2022 20:00 PDT"),
        *("2022-06-30 05:00 CEST", "30 Jun 2022 08:30 IST", "Wed Jun 29 23:00:00 EDT 2022"),
        *("2022-06-30 05:00 GMT+2", "2022-06-30 08:30:00 UTC+05:30", "2022-06-29 23:00 ET"),
        *("2022-06-29 23:00:00 America/New_York", "2022-06-30T05:00+02:00[Europe/Paris]"),
        *("2022-06-29 22:00:00 -0500 EST", "Wed Jun 29 2022 23:00:00 GMT-0400 (Eastern Time)"),
    ],
)
def test_a_zone_may_be_named(parsed, cell):
    assert parsed([cell, "2022-06-30 03:00"]).tolist() == [pd.Timestamp("2022-06-30 03:00")] * 2


@pytest.mark.parametrize("spelling", ["%Y%m%d", "%Y%m%d%H%M%S", "%d%m%Y", "%m%d%Y"])
def test_bare_digits_are_a_date_only_by_their_name(parsed, spelling):
    cells, expected = (
        MOMENTS.strftime(spelling),
        MOMENTS if "%M" in spelling else MOMENTS.normalize(),
    )
    for name in ("order_date", "DateKey", "paid_at"):
        assert parsed(cells, name).tolist() == list(expected)
    assert parsed(cells, "amount").dtype.kind != "M"


def test_other_numbers_under_the_name_of_a_date_stay_numbers(parsed):
    assert parsed(["19991301", "20004500", "20229999", "20220629"], "date").dtype == float
    assert parsed([str(201_900 + 3 * n) for n in range(30)], "time").dtype == float


def test_a_spreadsheets_count_of_days_is_a_date_only_by_its_name(parsed):
    assert parsed(["45322", "45322.5"], name="Sale date")[1] == pd.Timestamp("2024-01-31 12:00")
    assert parsed(["45322", "45322.5"], name="salary")[1] == 45322.5


def test_day_and_month_are_never_guessed(parsed):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r'"01/02/2024".*--date-order dmy'):
        parsed(cells)
    assert parsed(cells, date_order="dmy")[0] == pd.Timestamp("2024-02-01")
    assert parsed(cells, date_order="mdy")[0] == pd.Timestamp("2024-01-02")
    with pytest.raises(InputError, match="--date-order"):
        parsed(["13/02/2024", "02/13/2024"])


def test_the_order_of_dates_holds_for_the_time_column_too(read, save, homes):
    path = save(homes.assign(sold=np.resize(["01/02/2024", "03/04/2024"], len(homes))))
    assert read(path, time="sold", date_order="dmy").rows.roles["time"][0].month == 2


def test_na_in_a_text_target(read, root, save, homes):
    sexes = read(root / "examples" / "penguins.csv", "sex")
    assert sexes.rows.truth.labels == ("female", "male")
    assert "Left out 11 of 344 rows" in sexes.notes[1]
    path = save(homes.assign(region=np.resize(["EU", "NA", "AS"], len(homes))))
    with pytest.raises(InputError, match=r'row 2 has "NA".*--missing "NA".*--not-missing "NA"'):
        read(path, "region")
    assert read(path, "region", missing="NA").rows.truth.labels == ("AS", "EU")
    assert read(path, "region", not_missing="NA").rows.truth.labels == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["Yes", "Yes", "yes", "yes ", "Yes", "No"], ("No", "Yes")),
        (["Yes", "No", "Yes", "No", "true", "false"], ("No", "Yes")),
        (["a", "A"], ("A", "a")),
        (["None", "Mild"], ("Mild", "None")),
        (["01", "02"], ("01", "02")),
        (["+1", "-1"], ("+1", "-1")),
        (["TRUE", "FALSE"], ("FALSE", "TRUE")),
        (["True", "False", ""], (False, True)),
        (["1", "0", "NA"], (0, 1)),
        (["1.0", "0.0"], (0.0, 1.0)),
    ],
)
def test_labels_keep_their_spelling(read, save, homes, cells, labels):
    found = read(save(homes.assign(y=np.resize(cells, len(homes)))), "y").rows.truth.labels
    assert repr(found) == repr(labels)


def test_free_text_in_any_script_is_text(read, save, homes):
    remarks = {
        "english": [f"a home with {row} windows" for row in homes.index],
        "chinese": [f"这所房子有{row}扇窗户" for row in homes.index],
    }
    assert read(save(homes.assign(**remarks))).problem.schema.names("text") == list(remarks)
