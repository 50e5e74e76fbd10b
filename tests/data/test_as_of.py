"""A run that release 0.3.0 recorded reads its cells as it did then."""

import numpy as np
import pytest

NUMBERS = [str(number + 0.5) for number in range(30)]


def test_a_sentinel_stays_in_the_target(read, save, homes):
    path = save(homes.assign(price=np.resize([*NUMBERS, "-999"], 120)))
    assert read(path, as_of="0.3").rows.truth.values.min() == -999


@pytest.mark.parametrize(
    "cells",
    [
        [f"{number}bhp" for number in NUMBERS],
        [*(f"{number}CC" for number in NUMBERS), "2,5CC"],
        [*NUMBERS, *"abcdefghij"],
        ["29Jun2022", "30Jun2022"],
        ["1 kg", "500 g"],
        ["yes", "no", "true", "false"],
        ["01Feb2024", "01/02/2024", "03/04/2024"],
    ],
)
def test_what_was_labels_stays_labels(read, save, homes, cells):
    dataset = read(
        save(homes.assign(x=np.resize(cells, 120), y=np.resize(cells, 120))), "y", as_of="0.3"
    )
    assert dataset.rows.inputs["x"][: len(cells)].tolist() == cells
    assert sorted(dataset.rows.truth.labels) == sorted(cells)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["48:13", "1:18:34"], [173_580, 4714]),
        (["20220629"], [20220629]),
        (["$1,200.50", "(3)"], [1200.5, -3]),
    ],
)
def test_numbers_keep_their_values(parsed, cells, numbers):
    assert parsed(cells, "order_date", as_of="0.3").tolist() == numbers
