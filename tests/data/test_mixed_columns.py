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


CELLS = st.sampled_from(
    ["7", "2.5", "3 kg", "400 g", "$4", "5 km", "1h 5m", "ask", "9%", "", "n/a"]
)


@given(st.lists(CELLS, min_size=1, max_size=12), st.sampled_from(["", " kg", " kmpl"]))
def test_a_cell_is_in_one_part_and_is_parsed_alone_as_in_training(registry, cells, unit):
    frame = pd.DataFrame({"x": [*(f"{n + 0.5}{unit}" for n in range(40)), *cells]})
    try:
        dataset = assemble(frame, pd.Series(frame.index + 0.5, name="y"), Spec(), registry)
    except InputError as error:
        assert "shares" in str(error)
        return
    schema, inputs = dataset.problem.schema, dataset.rows.inputs
    assert inputs.notna().sum(axis=1).tolist() == [cell not in ("", "n/a") for cell in frame["x"]]
    alone = pd.concat([schema.parse(frame[row : row + 1]) for row in range(39, len(frame))])
    for again, expected in ((alone, inputs[39:]), (schema.parse(inputs), inputs)):
        assert repr(again.to_numpy().tolist()) == repr(expected.to_numpy().tolist())
