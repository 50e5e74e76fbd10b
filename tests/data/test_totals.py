"""Rows that hold the sum of others are left out of training, and no others are."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outsample import AutoRegressor, InputError, Spec
from outsample.data.totals import total_rows
from outsample.stages.load.files import read_examples


def total(frame, label=None):
    return pd.DataFrame({"town": [label], "price": [frame["price"].sum().round(1)]})


def stacked(*frames):
    return pd.concat(frames, ignore_index=True)


def in_blocks(frame, label, cuts=(0, 1, 40, 43, 90, 120)):
    blocks = [frame[start:end] for start, end in pairwise(cuts)]
    return stacked(*(part for block in blocks for part in (block, total(block, label))))


def full(row, frame):
    return frame[:1].assign(**row.iloc[0])


WAYS = {
    "no label": lambda f: stacked(f, total(f)),
    "any label": lambda f: stacked(f, total(f, "Yhteensä")),
    "no gap": lambda f: stacked(f, f[:1].assign(town="All", price=f["price"].sum())),
    "rounded": lambda f: stacked(f, total(f).round(-2)),
    "subtotals": lambda f: in_blocks(f, "Subtotal"),
    "unlabelled subtotals": lambda f: in_blocks(f, None),
    "subtotals and a total": lambda f: stacked(in_blocks(f, None), total(f)),
    "a total that counts the subtotals": lambda f: stacked(g := in_blocks(f, "Sum"), total(g)),
    "one subtotal": lambda f: stacked(f[:50], total(f[:50], "Subtotal"), f[50:]),
    "an average below": lambda f: stacked(f, total(f), total(f, "Mean").assign(price=61234.5)),
    "an average above": lambda f: stacked(f, total(f, "Mean").assign(price=61234.5), total(f)),
    "on top": lambda f: stacked(total(f, "World"), f),
    "sorted in": lambda f: stacked(f[:70], total(f, "World"), f[70:]),
    "rows added below": lambda f: stacked(f[:90], full(total(f[:90], "All"), f), f[90:]),
    "on top of subtotals": lambda f: stacked(total(f, "Total"), in_blocks(f, "Subtotal")),
    "above each block": lambda f: in_blocks(f[::-1], "Oslo", (0, 30, 80, 120))[::-1],
    "stale": lambda f: stacked(f, total(f[:-4], "Total")),
    "a count above": lambda f: stacked(f, total(f, "Count").assign(price=120), total(f)),
}


@pytest.mark.parametrize("way", WAYS)
def test_totals_are_left_out_and_said(way, read, save, homes, clean):
    table = WAYS[way](homes)[list(homes)]
    for path in (save(table), save(table, "t.xlsx"), save(table, "e.csv", sep=";", decimal=",")):
        dataset = read(path)
        assert dataset.fingerprint == clean
        assert "totals" in dataset.notes[-1]


def test_totals_in_a_long_table_of_formatted_numbers(read, save, homes):
    long = stacked(*[homes] * 25)
    for table in (
        stacked(long, total(long)),
        in_blocks(long, None, (0, 700, 3000)),
        in_blocks(long, None, (0, 2000, 3000))[:-1],
    ):
        assert (
            len(read(save(table.assign(price=table["price"].map("${:,.2f}".format)))).rows) == 3000
        )


def test_an_estimator_leaves_a_total_out_too(homes):
    X = stacked(homes, total(homes))
    model = AutoRegressor(trials=1, workers=0).fit(X, X.pop("price"))
    assert "Took no target from row 121, where the table holds totals." in model.notes_
    assert model.predict(X).max() < 2 * homes["price"].max()


def test_parts_that_each_start_with_a_total(read, save, homes, clean, tmp_path):
    for at in (0, 40, 80):
        part = homes[at : at + 40]
        save(stacked(total(part, "Total"), part)[list(homes)], f"parts/{at}.csv")
    assert read(tmp_path / "parts").fingerprint == clean


def test_a_total_in_a_larger_unit(read, save, homes):
    prices = [*(homes["price"] / 1e3).map("{:.0f}k".format), f"{homes['price'].sum() / 1e6:.1f}M"]
    assert len(read(save(stacked(homes, total(homes, "Total")).assign(price=prices))).rows) == 120


def test_rows_that_are_sums_can_be_kept(read, save, homes):
    X = in_blocks(homes, "Payment")
    assert "--keep-rows" in read(save(X)).notes[-1]
    assert len(read(save(X), keep_rows=True).rows) == 125
    model = AutoRegressor(trials=1, workers=0, keep_rows=True).fit(X, X.pop("price"))
    assert "totals" not in " ".join(model.notes_)


@pytest.mark.parametrize(("label", "rows"), [("Total", 120), (None, 121)])
def test_a_run_of_0_3_loses_only_the_total_that_it_lost_then(label, rows, read, save, homes):
    assert len(read(save(stacked(homes, total(homes, label))), as_of="0.3").rows) == rows


def test_a_total_is_answered_at_prediction(stored, predict, save, homes):
    stored(path := save(stacked(homes, total(homes))))
    assert len(predict(path)) == 121


def test_a_message_names_a_row_as_the_file_has_it(read, save, homes):
    wrong = save(in_blocks(homes.assign(w=np.where(homes.index == 100, -1, 1)), "Subtotal"))
    with pytest.raises(InputError, match="row 105 has"):
        read(wrong, weight="w")
    with pytest.raises(InputError, match=r"In table\.csv: .* row 105 has"):
        read(save(homes.assign(w=1), "train.csv"), test=wrong, weight="w")


def test_a_row_keeps_its_number_below_rows_that_were_left_out(registry, save, homes):
    spec = Spec(data=save(in_blocks(homes, "Subtotal")), target="price")
    table = read_examples(spec.data, spec, registry)
    assert [table.row_in_file(row) for row in (0, 1, 119)] == [0, 2, 123]
    assert "rows 2, 42, 46, 94, 125 of table.csv" in table.notes[0]


@pytest.mark.parametrize(
    "numbers",
    [
        2.0 ** np.arange(40),
        [0] * 20 + [1234.56] + [0] * 20 + [1234.56],
        [19.99, 19.99, 39.98, *np.linspace(5, 80, 40).round(2)],
        [1204.37, 880.12, 2084.49, *np.linspace(500, 8000, 40).round(2)],
        [1, -1] * 20 + [1, 1, 2],
    ],
)
def test_a_sum_that_can_be_chance_or_growth_stays(numbers):
    frame = pd.DataFrame(
        {"x": numbers, "brand": np.resize(["Esso", "Shell", "Total"], len(numbers))}
    )
    assert len(total_rows(frame.drop(columns="brand"), "x")) == 0
    assert len(total_rows(frame.assign(x=np.arange(len(frame)) + 1), "x")) == 0


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([12, 40, 300]), st.sampled_from([0, 0.02, 0.3]))
def test_random_rows_are_never_taken_for_totals(seed, rows, gaps):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "count": random.poisson(2, rows),
            "claim": random.pareto(1, rows).round(2) * (random.random(rows) < 0.2),
            "change": random.normal(size=rows).round(1),
            "price": random.integers(1, 90, rows) * 500,
        }
    )
    assert len(total_rows(frame.mask(random.random(frame.shape) < gaps), "price")) == 0
