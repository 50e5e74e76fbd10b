"""A file as people save it gives the clean file's result, or a message that names the cause."""

import csv
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from outsample import InputError


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def with_line(frame, number, line):
    lines = text(frame).splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :], ""])


SAVED = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "CRLF": lambda f: text(f, lineterminator="\r\n"),
    "CR": lambda f: text(f, lineterminator="\r"),
    "byte-order mark": lambda f: "\ufeff" + text(f),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda f: text(f).replace(",", ", "),
    "a title": lambda f: "Homes sold, 2021\n\n" + text(f),
    "a title of two lines in one cell": lambda f: '"Homes\nsold",,,,\n' + text(f),
    "a padded title": lambda f: "Homes;;;;\n;;;;\n" + text(f, sep=";", decimal=","),
    "export details": lambda f: "# From: the registry\nExported,2024-01-05\n\n" + text(f),
    "a separator line": lambda f: "sep=;\n" + text(f, sep=";"),
    "group names": lambda f: "Home,,Place,Sale,\n" + text(f),
    "blank rows": lambda f: "\n\n" + with_line(f, 9, "\n  \n,,,,") + ",,,,\n\n",
    "trailing empty columns": lambda f: text(f).replace("\n", ",,\n"),
    "trailing commas below the header": lambda f: (
        text(f).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "trailing commas in the header": lambda f: text(f).replace("\n", ",,\n", 1),
    "units below the names": lambda f: with_line(f, 2, "m²,count,,,EUR"),
    "one unit below the names": lambda f: with_line(f, 2, ",,,,$"),
    "a survey's three headers": lambda f: text(f).replace(
        "\n", "\nHow large?,How many?,Where?,When?,How much?\n" + "Response," * 4 + "Response\n", 1
    ),
    "the header again": lambda f: text(f[:50]) + text(f[50:]),
    "no last line end": lambda f: text(f).rstrip(),
    "the index saved too": lambda f: f.to_csv(),
    "totals": lambda f: text(f) + f"Total,{f['rooms'].sum()},,,{f['price'].sum()}\n",
    "decomposed accents": lambda f: text(f).replace("ü", "u\u0308", 5),
    "thousands points": lambda f: text(
        f.assign(price=[f"{p:_}".replace(".", ",").replace("_", ".") for p in f["price"]]),
        sep=";",
        decimal=",",
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_gives_the_clean_files_result(way, read, save, homes, clean):
    assert read(save(SAVED[way](homes))).fingerprint == clean


@pytest.mark.parametrize(
    "name",
    [
        *("t.parquet", "t.xlsx", "t.jsonl", "T.CSV", "t.txt", "t [1].csv"),
        *("t.csv.gz", "t.csv.bz2", "t.tsv.xz", "t.csv.zip"),
    ],
)
def test_every_format_gives_the_same_rows(name, read, save, homes, clean):
    assert read(save(homes, name)).fingerprint == clean


def test_text_that_parquet_stores_as_codes_is_read_as_any_text(read, save, homes):
    long = pd.concat(
        [homes.astype({"rooms": str}).assign(remark=lambda f: "sold on " + f["sold"])] * 20
    )
    assert read(save(long, "t.parquet")).fingerprint == read(save(long)).fingerprint


def test_zstandard_and_a_name_that_says_nothing(read, save, homes, clean):
    packed = pa.compress(text(homes).encode(), "zstd", asbytes=True)
    assert read(save(packed, "t.csv.zst")).fingerprint == clean
    path = save(homes.to_parquet(), "t.bin")
    with pytest.raises(InputError, match="--format"):
        read(path)
    assert read(path, format="parquet").fingerprint == clean


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_never_guessed(encoding, read, save, homes, clean):
    path = save(text(homes).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding).fingerprint == clean


def test_a_wrong_byte_far_down_names_the_encoding_too(read, save):
    with pytest.raises(InputError, match="--encoding"):
        read(save(b"town,price\n" + b"Oslo,1\nBern,2\n" * 100_000 + b"Z\xfcrich,3\n"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: text(f).replace("rooms", "area"), '2 columns are named "area"'),
        (lambda f: with_line(f, 2, "1,2,Oslo,2021-01-01,5,6"), "Line 2 .* 6 fields"),
        (lambda f: with_line(f, 100, "1,2,Oslo,2021-01-01,5,6"), "Line 100 .* 6 fields"),
        (lambda f: "Title\n\n" + with_line(f, 100, "1,2"), "Line 102 .* 2 fields"),
        (lambda f: text(f).replace("area,", ""), "Line 2 .* 5 fields, but the header has 4"),
        (lambda f: with_line(f, 100, '1,2,Oslo,2021-01-01,"5'), "Line 100 .* quote"),
        (lambda f: text(f[["area", "price"]], header=False), "no header"),
        (lambda f: text(f.head(0)), "no rows"),
        (lambda f: "\n \n", "is empty"),
    ],
)
def test_a_broken_file_names_the_culprit(change, message, read, save, homes):
    with pytest.raises(InputError, match=message):
        read(save(change(homes)))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.csv.zip", "t.jsonl"])
def test_a_file_cut_short_is_refused(name, read, save, homes, tmp_path):
    save(homes, name)
    with pytest.raises(InputError, match=name):
        read(save((tmp_path / name).read_bytes()[:-50], name))


def test_names_are_shown_as_written_and_found_in_any_case(run, save, homes):
    names = ["面积 (m²)", "rooms: [all]", "Город, {x}", "<b>sold</b>", "Sale Price"]
    model = run(save(homes.set_axis(names, axis=1)), "sale price", hypothesis="lightgbm").model
    assert model.problem.target == "Sale Price"
    assert [column.name for column in model.problem.schema.columns] == names[:-1]


def test_an_exact_name_wins_over_another_case(read, save, homes):
    assert read(save(homes.assign(Price=homes["rooms"])), "Price").problem.target == "Price"


def test_a_sheet_is_chosen_by_name_and_has_its_header_found(read, homes, clean, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Exported today"]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        homes.head(50).to_excel(book, sheet_name="Old", index=False)
        dated = homes.assign(sold=pd.to_datetime(homes["sold"]))
        dated.to_excel(book, sheet_name="New", index=False, startrow=3, startcol=1)
        book.sheets["New"].write(0, 0, "Homes sold")
    assert read(path, sheet="new").fingerprint == clean
    assert 'Read the sheet "Old"' in read(path).notes[-1]
    with pytest.raises(InputError, match=r'No sheet "Newer".*"New"'):
        read(path, sheet="Newer")


def test_json_objects_are_flattened_and_lists_are_left_out(read, save):
    lines = (f'{{"a": {{"b": {i}}}, "tags": [{i}], "price": {i}.5}}' for i in range(30))
    dataset = read(save("\n".join(lines), "t.jsonl"))
    assert list(dataset.rows.inputs) == ["a.b"]
    assert '"tags"' in dataset.notes[-1]
    with pytest.raises(InputError, match=r"Line 2 of t\.jsonl"):
        read(save('{"a": 1}\n{"a": \n', "t.jsonl"))


def test_a_named_index_in_parquet_is_a_column(read, save, homes):
    path = save(homes.rename_axis("home"), "t.parquet", index=None)
    assert read(path, id="home").rows.roles["id"].tolist() == list(range(120))


def test_parts_are_one_table(read, save, homes, clean, tmp_path):
    save(homes[:40], "parts/part-2.csv")
    save(homes[40:].iloc[:, ::-1], "parts/part-10.csv.gz")
    save("done", "parts/_SUCCESS")
    save("About these files", "parts/README.txt")
    for location in ("parts", "parts/", "parts/part-*", "**/part-*"):
        assert read(f"{tmp_path}/{location}").fingerprint == clean
    assert read(f"file://{tmp_path}/parts/part-*").fingerprint == clean
    save(homes.drop(columns="rooms"), "parts/part-11.csv")
    with pytest.raises(InputError, match=r'part-11\.csv .* "rooms"'):
        read(tmp_path / "parts")
    with pytest.raises(InputError, match="No table matches"):
        read(tmp_path / "*.xlsx")


def test_a_partitions_folder_gives_its_column(read, homes, tmp_path):
    homes.to_parquet(tmp_path / "homes.parquet", partition_cols=["town"], index=False)
    towns = read(tmp_path / "homes.parquet").rows.inputs["town"]
    assert sorted(towns) == sorted(homes["town"].str.lower())


def test_an_archive_of_several_files_asks_which(read, homes, clean, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.csv", text(homes[:70]))
        archive.writestr("b.csv", text(homes[70:]))
    with pytest.raises(InputError, match="zip://"):
        read(path)
    assert len(read(f"zip://a.csv::{path}").rows) == 70
    assert read(f"zip://*.csv::{path}").fingerprint == clean


def test_a_test_file_may_be_saved_another_way(read, save, homes, clean):
    dataset = read(save(homes[:90]), test=save(homes[90:].rename(columns=str.upper), "t.parquet"))
    assert (dataset.fingerprint, dataset.given_test) == (clean, 30)
    wrong = homes[90:].astype({"price": str}).replace({"price": {str(homes["price"][92]): "big"}})
    with pytest.raises(InputError, match=r'In u\.csv: .* row 3 has "big"'):
        read(save(homes[:90]), test=save(wrong, "u.csv"))
