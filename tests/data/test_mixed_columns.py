"""Columns that mix numbers or dates with words, or one unit with another."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import AutoRegressor, InputError, Spec
from outsample.stages.load import assemble

QUICK = {"trials": 1, "workers": 0, "hypothesis": "linear"}
WORDS = [f"see ad {letter}{other}" for letter in "abcdefgh" for other in "wxyz"][:31]


@pytest.fixture
def cars():
    """The price follows the power, and is far higher where that is "on request"."""
    power = np.random.default_rng(0).uniform(40, 300, 300).round(1)
    cells = power.astype(str).astype(object)
    cells[5::10], cells[:62:2] = "On request", WORDS
    price = np.where(cells == "On request", 900, np.where(np.isin(cells, WORDS), 100, power))
    return pd.DataFrame({"power": cells, "doors": np.arange(300) % 3, "price": price})


def test_an_input_keeps_its_numbers_and_its_words(cars, stored, predict, read, save):
    (note,) = read(save(cars)).notes[1:]
    assert '"power" mixes numbers with words ("on request", ' in note
    model = stored(save(cars))
    assert model.problem.schema.needed == ["power", "doors"]
    assert len(model.predict(model.example())) == 1
    answers = predict(save("power,doors\n100,1\n200.5,1\nON REQUEST,1\nnever seen,1\n"))
    np.testing.assert_allclose(answers["prediction"], [100, 200.5, 900, 100], atol=40)
    np.testing.assert_allclose(model.predict({"power": 100, "doors": 1}), answers["prediction"][0])


def test_an_estimator_keeps_both_even_where_most_rows_are_words(cars):
    cars.loc[100:, ["power", "price"]] = "On request", 900
    model = AutoRegressor(**QUICK).fit(cars[["power"]], cars["price"])
    np.testing.assert_allclose(model.predict([["123.4"], ["On request"]]), [123.4, 900], atol=40)
    assert any("Kept both" in note for note in model.notes_)


def test_dates_keep_their_words_too(read, save, homes):
    homes["sold"] = homes["sold"].mask(homes.index % 7 == 0, "not yet")
    inputs = read(save(homes)).rows.inputs
    assert inputs["sold"][1] == pd.Timestamp("2021-01-04")
    assert inputs["sold (words)"].notna().tolist() == inputs["sold"].isna().tolist()
    with pytest.raises(InputError, match=r'"sold" must hold dates, but row 1 has "not yet"'):
        read(save(homes), time="sold")


def test_a_part_never_takes_the_name_of_another_column(cars, read, save):
    inputs = read(save(cars.assign(**{"power (words)": 5.5}))).rows.inputs
    assert inputs.shape[1] == 4
    assert (inputs["power (words)"] == 5.5).all()


@pytest.mark.parametrize("units", [("{} kmpl", "{} km/kg"), ("${}", "{} €"), ("{} °C", "{} °F")])
def test_units_that_do_not_convert_are_kept_apart(units, stored, predict, read, save):
    numbers, second = (
        np.random.default_rng(0).uniform(10, 30, 240).round(1),
        np.arange(240) % 3 == 0,
    )
    cells = [
        units[int(other)].format(number) for number, other in zip(numbers, second, strict=True)
    ]
    path = save(pd.DataFrame({"x": cells, "price": numbers * np.where(second, -5, 5)}), "cars.csv")
    assert "Kept them apart" in read(path).notes[-1]
    stored(path)
    answers = predict(save("\n".join(["x", *(unit.format(20) for unit in units)])))
    np.testing.assert_allclose(answers["prediction"], [100, -100], atol=10)
    assert '"20 kg"' in predict(save("x\n20 kg\n"), code=2)
    with pytest.raises(InputError, match='"x" must hold numbers in one unit'):
        read(path, "x")


def test_a_new_unit_is_converted_at_prediction(stored, save, homes):
    model = stored(save(homes.assign(area=[f"{area} kg" for area in homes["area"]])))
    rows = homes.iloc[[0] * 3].assign(area=["1500 kg", "1.5 t", "1500"])
    assert np.ptp(model.predict(rows)) == 0


def test_bare_numbers_of_another_size_do_not_take_a_rare_unit(read, save, homes):
    cells = [f"{1 + row / 100} acres" if row % 10 == 0 else str(900 + row) for row in homes.index]
    inputs = read(save(homes.assign(area=cells))).rows.inputs
    assert (inputs["area"].min(), inputs["area (acres)"].max()) == (901, 2.1)


def test_a_lone_multiplier_far_from_the_other_numbers_is_a_word(read, save, homes):
    years = [str(1950 + row % 70) for row in homes.index[1:]]
    for cell, number in (("2k", 2000), ("150k", np.nan)):
        inputs = read(save(homes.assign(year=[cell, *years]))).rows.inputs
        np.testing.assert_equal(inputs["year"][0], number)


def test_one_message_lists_a_targets_words_and_one_flag_settles_them(cars, read, save):
    path = save(cars)
    for task in (None, "regression"):
        with pytest.raises(InputError, match=r"61 rows hold words.*--numeric-target") as caught:
            read(path, "power", task=task)
        assert all(f'"{word}"' in str(caught.value) for word in [*WORDS, "On request"])
    dataset = read(path, "power", numeric_target=True)
    assert (dataset.problem.task.name, len(dataset.rows)) == ("regression", 239)
    assert "Left out 61 of 300 rows, which have no target." in dataset.notes
    lagged = read(
        save(cars.assign(t=cars.index)), "power", numeric_target=True, time="t", lag="power"
    )
    assert np.isin(lagged.rows.truth.values, dataset.rows.truth.values).sum() > 230


def test_an_estimator_takes_the_same_flag(cars):
    model = AutoRegressor(**QUICK, numeric_target=True).fit(cars[["price"]], cars["power"])
    assert "Left out 61 of 300 rows, which have no target." in model.notes_


def test_a_target_of_a_few_named_sizes_stays_labels(read, save, homes):
    terms = ("1 year", "2 years", "6 months")
    assert read(save(homes.assign(y=np.resize(terms, 120))), "y").rows.truth.labels == terms


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["2y", "6m", "3y", "1y"], [2, 0.5, 3, 1]),
        (["3M", "6M", *(f"{n}Y" for n in range(1, 9))], [0.25, 0.5, *range(1, 9)]),
        (["5y 5m", "8m", "2y", "1y 1m"], [65, 8, 24, 13]),
        (["2d", "3h", "30m", "1d"], [48, 3, 0.5, 24]),
        (["45m", "1:30"], [2700, 5400]),
        (["$3.5MM", "$5.1M", "$2mm"], [3.5e6, 5.1e6, 2e6]),
        (["3.5MM", "5.1M", "600K"], [3.5e6, 5.1e6, 6e5]),
        (["12 MM", "1.5 CM", "3 CM"], [1.2, 1.5, 3]),
        (["3'37\"", "4'05\"", '58"'], [217, 245, 58]),
        (["5'0\"", "6'0\""], [152.4, 182.88]),
        (["48:13", "1:18:34", "9:05"], [2893, 4714, 545]),
        (["08:30", "14:22:10"], [30600, 51730]),
        (["36:30", "1:15:00"], [131400, 4500]),
    ],
)
def test_a_spelling_of_two_meanings_follows_its_column(read, save, homes, cells, numbers):
    dataset = read(save(homes.assign(x=np.resize(cells, 120))))
    np.testing.assert_allclose(dataset.rows.inputs["x"][: len(cells)], numbers)
    for cell, number in zip(cells, numbers, strict=True):
        assert dataset.problem.schema.parse(homes[:1].assign(x=cell))["x"][0] == pytest.approx(
            number
        )


@pytest.mark.parametrize(
    "spellings",
    [
        ("{}m", "{} days"),
        ("{}m", "{}h", "{}y"),
        ("{}m", "{} km", "{}k"),
        ("{}.5M", "{}.5MM"),
        ("{} Mb", "{} MB", "{} GB"),
        ("{}.5 Gb/s", "{}.5 GB/s"),
        ("12:{}", "1:18:{}"),
        ("{}", "{}%"),
        ("{}k", "{} kg", "{} kg"),
    ],
)
def test_a_spelling_that_stays_in_doubt_is_kept_apart(read, save, homes, spellings):
    cells = [spellings[row % len(spellings)].format(10 + row % 47) for row in homes.index]
    dataset = read(path := save(homes.assign(x=cells)))
    parts = dataset.rows.inputs.filter(regex="^x")
    (own,) = parts.columns[parts.iloc[0].notna()]
    assert parts[own].notna().tolist() == (homes.index % len(spellings) == 0).tolist()
    with pytest.raises(InputError, match="must hold numbers in one unit") as caught:
        read(path, "x")
    assert "ones" not in " ".join([str(caught.value), *dataset.notes])


@pytest.mark.parametrize(
    ("trained", "sent"), [("{} days", "8m"), ("1:{}:34", "48:13"), ("{}k", "5 kg")]
)
def test_a_spelling_that_training_did_not_settle_is_refused(read, save, homes, trained, sent):
    cells = [trained.format(10 + row % 47) for row in homes.index]
    schema = read(save(homes.assign(x=cells))).problem.schema
    with pytest.raises(InputError, match=f'row 1 has "{sent}"') as caught:
        schema.parse(homes[:1].assign(x=sent))
    assert "ones" not in str(caught.value)


def test_a_bare_number_among_percentages_is_a_word(read, save, homes):
    path = save(homes.assign(x=["100", "0.5", *(f"{row % 60}%" for row in range(118))]))
    inputs = read(path).rows.inputs
    np.testing.assert_array_equal(inputs["x"][:4], [np.nan, 0.5, 0, 0.01])
    assert inputs["x (words)"].dropna().tolist() == ["100"]
    with pytest.raises(InputError, match=r'row 1 has "100".*--missing "100"'):
        read(path, "x")
    assert len(read(path, "x", missing="100").rows) == 119


def test_a_currency_may_be_added_to_numbers_among_words(cars):
    model = AutoRegressor(**QUICK).fit(cars[["power"]], cars["price"])
    assert np.ptp(model.predict([["$125"], ["125"]])) == 0


@pytest.mark.parametrize("pounds", [10, 110])
def test_a_targets_unit_is_said_and_does_not_follow_the_counts(read, save, homes, pounds):
    cells = [f"{row + 50} {'lb' if row < pounds else 'kg'}" for row in homes.index]
    dataset = read(save(homes.assign(price=cells)))
    assert dataset.rows.truth.values[-1, 0] == 169
    assert 'Predictions of "price" are in "kg".' in dataset.notes


@pytest.mark.parametrize(
    ("cell", "unit"), [("1h {}m", "seconds"), ("8:{}", "seconds"), ("{}%", "fractions")]
)
def test_a_target_that_is_not_answered_as_written_says_so(read, save, homes, cell, unit):
    path = save(homes.assign(price=[cell.format(10 + row % 47) for row in homes.index]))
    assert f'Predictions of "price" are in {unit}.' in read(path).notes


CELLS = st.sampled_from(
    ["7", "2.5", "3 kg", "400 g", "$4", "5 km", "1h 5m", "ask", "9%", "", "n/a"]
)


@given(st.lists(CELLS, min_size=1, max_size=12), st.sampled_from(["", " kg", " kmpl"]))
def test_a_cell_is_in_one_part_and_is_parsed_alone_as_in_training(registry, cells, unit):
    frame = pd.DataFrame({"x": [*(f"{n + 0.5}{unit}" for n in range(40)), *cells]})
    dataset = assemble(frame, pd.Series(frame.index + 0.5, name="y"), Spec(), registry)
    schema, inputs = dataset.problem.schema, dataset.rows.inputs
    assert inputs.notna().sum(axis=1).tolist() == [cell not in ("", "n/a") for cell in frame["x"]]
    alone = pd.concat([schema.parse(frame[row : row + 1]) for row in range(39, len(frame))])
    for again, expected in ((alone, inputs[39:]), (schema.parse(inputs), inputs)):
        assert repr(again.to_numpy().tolist()) == repr(expected.to_numpy().tolist())
