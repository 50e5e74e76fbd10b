"""A repeated value far outside the others may mean no value."""

import numpy as np
import pytest

from outsample import AutoRegressor, InputError, Spec

RANDOM = np.random.default_rng(0)
LEVELS = RANDOM.uniform(0, 10, 120).round(1)


def holding(values, *sentinels):
    values = np.resize(values, 120).astype(float)
    values[3::6] = np.resize(sentinels, 20)
    return values


@pytest.mark.parametrize(
    ("values", "sentinel"),
    [(LEVELS, -200), (LEVELS, 99), (LEVELS, -999.9), (LEVELS * 1e4, -999), ([1, 2, 3, 4, 5], 99)],
)
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_target_is_refused_until_the_user_says_what_it_means(
    read, save, homes, name, values, sentinel
):
    path = save(homes.assign(price=holding(values, sentinel)), name)
    message = (
        f"is {sentinel} in 20 rows, from row 4 .* --missing {sentinel} .* --not-missing {sentinel} "
    )
    with pytest.raises(InputError, match=message):
        read(path)
    assert len(read(path, missing=sentinel).rows) == 100
    assert len(read(path, not_missing=str(sentinel)).rows) == 120


def test_one_at_each_end_does_not_hide_the_other(read, save, homes):
    path = save(homes.assign(price=holding(LEVELS, -200, 200)))
    for said, asked in (({}, -200), ({"missing": -200}, 200), ({"not_missing": -200}, 200)):
        with pytest.raises(InputError, match=f"--missing {asked} "):
            read(path, **said)
    with pytest.raises(InputError, match="both --missing and --not-missing"):
        Spec.of({"missing": "-200", "not_missing": -200})


@pytest.mark.parametrize("rows", [120, 12_000])
@pytest.mark.parametrize(
    ("values", "sentinels", "outlier"),
    [
        (LEVELS, (-999, -998), 5),
        (LEVELS, (-999, -888, 999), 5),
        (LEVELS, (-200,), 150),
        (LEVELS, (-200,), -5000),
        ([1, 2, 3, 4, 5], (97, 98, 99), 5),
    ],
)
def test_none_is_hidden_by_another_or_by_an_outlier(
    read, save, homes, values, sentinels, outlier, rows
):
    price = np.resize(holding(values, *sentinels), rows)
    price[1] = outlier
    path = save(homes.iloc[np.arange(rows) % 120].assign(price=price))
    flags = " ".join(f"--missing {each}" for each in sentinels)
    with pytest.raises(InputError, match=f"Give {flags} if"):
        read(path)
    assert len(read(path, missing=list(map(str, sentinels))).rows) == rows * 5 // 6
    assert len(read(path, not_missing=list(map(str, sentinels))).rows) == rows


def test_a_column_of_float32_holds_the_number_that_was_typed(read, save, homes):
    values = holding(LEVELS, -999.9).astype(np.float32)
    path = save(homes.assign(price=values, ozone=np.roll(values, 1)), "t.parquet")
    with pytest.raises(InputError, match=r"--missing -999\.9 if"):
        read(path)
    inputs = read(path, missing=-999.9).rows.inputs
    assert (len(inputs), inputs["ozone"].count()) == (100, 80)
    assert len(read(path, not_missing=-999.9).rows) == 120


def test_an_estimator_refuses_it_too(homes):
    X, y = homes[["area"]], holding(LEVELS, -200)
    with pytest.raises(InputError, match="--missing -200"):
        AutoRegressor(trials=1, workers=0).fit(X, y)
    assert AutoRegressor(trials=1, workers=0, missing=-200).fit(X, y).predict(X).min() > -5
    assert AutoRegressor(trials=1, workers=0, not_missing=-200).fit(X, y).predict(X).mean() < -5


@pytest.mark.parametrize(
    "values",
    [
        holding(LEVELS + 1000, 0),
        holding(LEVELS, 12),
        holding(LEVELS, -1),
        holding([9.99, 12.99], 199.99),
        holding([0], 5000),
        holding([0, 1], 20, 50),
        holding(LEVELS, 36, 72),
        [*LEVELS[4:], 200, 200, 210, 215],
        [*LEVELS[1:], 1e6],
        RANDOM.lognormal(0, 3, 120).round(),
    ],
)
def test_zeros_caps_tiers_and_long_tails_are_real(read, save, homes, values):
    assert len(read(save(homes.assign(price=values))).rows) == 120


def test_a_class_is_never_a_sentinel(read, save, homes):
    path = save(homes.assign(price=holding([1, 2, 3], 99)))
    assert len(read(path, task="classification").rows.truth.labels) == 4


def test_an_input_keeps_it_and_says_so(read, save, homes):
    dataset = read(save(homes.assign(ozone=holding(LEVELS, -200))))
    assert dataset.rows.inputs["ozone"].min() == -200
    assert "--missing -200" in dataset.notes[-1]
