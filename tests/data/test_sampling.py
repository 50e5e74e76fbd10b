"""A table with too many rows is sampled while it is read."""

import os
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from outsample import InputError, Spec, pipeline
from outsample.api.tables import limits
from outsample.registry import Registry
from outsample.stages.load.sampling import keys
from outsample.stages.load.sampling.reservoir import Reservoir
from outsample_plugins.sources import delimited, files, sql

ROWS = 6000


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(files, "BATCH_ROWS", 700)
    monkeypatch.setattr(sql, "BATCH_ROWS", 900)
    monkeypatch.setattr(delimited, "SMALL_BLOCK", 2**14)


@pytest.fixture
def little_memory(monkeypatch):
    def shrink(size=600_000):
        monkeypatch.setattr(limits, "SMALL", 0)
        monkeypatch.setattr(limits, "_machine", lambda: size)

    return shrink


@pytest.fixture
def orders():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": random.permutation(ROWS) / 8,
            "items": pd.array(random.integers(9, size=ROWS), "Int64"),
            "town": random.choice(["Oslo", "Bern", "Rome"], ROWS),
            "shop": [f"s{shop}" for shop in random.integers(600, size=ROWS)],
            "y": random.normal(size=ROWS).round(4),
        }
    )
    frame.loc[:1000, "items"] = pd.NA  # so that batches differ in type
    return frame


@pytest.fixture
def sampled(read, save):
    def sampled(frame, name="t.parquet", **settings):
        return read(save(frame, name), "y", **{"max_rows": 1000, **settings})

    return sampled


def xs(dataset):
    return set(dataset.rows.inputs["x"])


def shares(dataset):
    truth = dataset.rows.truth
    return dict(zip(truth.labels, truth.weights @ truth.values / truth.weights.sum(), strict=True))


def with_rare_class(orders):
    return orders.assign(y=np.select([orders.index % 200 == 7, orders.y > 0], ["fraud", "a"], "b"))


def test_the_sample_is_of_the_rows_and_not_of_their_order_format_or_target(
    sampled, read, orders, tmp_path
):
    first = sampled(orders)
    assert len(first.rows) == 1000
    assert (first.rows.truth.weights == 1).all()
    assert any("Sampled 1,000 of the 6,000 rows of t.parquet (16.67%)" in n for n in first.notes)
    assert orders.x[first.sample.positions].tolist() == first.rows.inputs["x"].tolist()
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        orders.to_sql("orders", database, index=False)
    shuffled = orders.sample(frac=1, random_state=1)
    for other in (
        sampled(shuffled.assign(row_id=range(ROWS))),
        sampled(shuffled, "t.csv"),
        sampled(shuffled, "t.jsonl"),
        sampled(orders.assign(y=orders.y[::-1].to_numpy())),
        read(str(tmp_path / "t.db"), "y", query="orders", max_rows=1000),
    ):
        assert xs(other) == xs(first)
    assert len(xs(sampled(orders, seed=1)) & xs(first)) < 250


def test_stored_runs_draw_the_same_rows_in_every_release():
    frame = pd.DataFrame({"a": [1.5, np.nan], "b": ["Oslo", "12"]})
    frame["c"] = pd.to_datetime(["2024-01-31", None])
    drawn = keys.keys_of(keys.hashes_of_rows(frame, frame.columns), seed=3, stream=0)
    assert drawn.round(6).tolist() == [0.908771, 0.11899]


def test_a_cell_hashes_alike_whatever_else_its_batch_holds():
    cells = ["12", "+3", "-0", "1e3", ".5", "nan", "inf", "0x1F", str(2**60), " 7", "a", "", None]
    together = keys.hashes_of_cells(pd.Series(cells, dtype="str"))
    assert [keys.hashes_of_cells(pd.Series([c], dtype="str"))[0] for c in cells] == list(together)
    assert list(keys.hashes_of_cells(pd.Series([12, 2**60]))) == list(together[[0, 8]])


def test_a_table_that_grows_keeps_its_sample_but_for_the_rows_displaced(sampled, orders):
    before, after = xs(sampled(orders[:5400])), xs(sampled(orders))
    assert after & set(orders.x[:5400]) <= before
    assert len(after & before) > 850


def test_an_id_alone_decides(sampled, orders):
    orders["order"] = 2**60 + np.arange(ROWS)
    ids = [
        set(sampled(frame, id="order").rows.roles["id"])
        for frame in (orders, orders.assign(x=orders.x + 1)[::-1])
    ]
    assert ids[0] == ids[1]
    assert len(ids[0]) == 1000


@pytest.mark.parametrize("settings", [{}, {"group": "shop"}])
def test_the_test_set_is_its_usual_share_of_a_sample(save, orders, registry, settings):
    spec = Spec(data=save(orders, "t.parquet"), target="y", max_rows=2000, **settings)
    assert 0.13 < len(pipeline.prepare(spec, registry).split.test) / 2000 < 0.27


@pytest.mark.parametrize("seed", range(10))
def test_a_reservoir_gives_the_same_rows_however_they_come(seed):
    random = np.random.default_rng(seed)
    marks = np.empty(400, [("key", "f8"), ("stratum", "i2")])
    marks["key"] = random.choice(random.random(300), 400)
    marks["stratum"] = random.choice([-1, 0, 1, 2], 400, p=[0.05, 0.85, 0.08, 0.02])

    def kept(batches):
        reservoir = Reservoir(50, np.inf, np.full(3, np.inf))
        for rows in np.array_split(random.permutation(400), batches):
            reservoir.add(pd.DataFrame({"row": rows}), marks[rows], quota=8)
        return set(reservoir.rows(8, with_strata=True)[0].row)

    assert kept(1) == kept(7) == kept(40)
    assert 45 < len(kept(1)) <= 50


def test_a_table_within_the_limit_is_read_as_without_one(read, save, homes, clean):
    total = pd.DataFrame({"town": ["Total"], "price": [homes.price.sum()]})
    dataset = read(save(pd.concat([homes.astype({"rooms": "Int64"}), total])), max_rows=500)
    assert (dataset.fingerprint, dataset.sample) == (clean, None)


def test_stored_categories_stay_categories(sampled, orders, tmp_path, read, save):
    for part, rows in enumerate([orders[:3000], orders[3000:]]):
        save(rows.assign(zone=pd.Categorical([str(part)] * 3000)), f"parts/{part}.parquet")
    dataset = read(str(tmp_path / "parts"), "y", max_rows=1000)
    assert "zone" in dataset.problem.schema.names("category")


def test_copies_are_separate_draws(sampled, orders):
    """Or each of these three kinds of row would be kept whole, or lost."""
    inputs = sampled(orders[["town", "y"]].sort_values("town")).rows.inputs
    assert inputs["town"].value_counts().between(280, 390).tolist() == [True] * 3


def test_copies_that_were_drawn_as_one_stay_on_one_side(save, registry, monkeypatch):
    monkeypatch.setattr(keys, "COUNTED", 50)
    frame = pd.DataFrame({"x": np.tile(np.arange(1000), 6), "y": np.arange(ROWS) ** 0.5})
    spec = Spec(data=save(frame, "t.parquet"), target="y", max_rows=1000)
    sides = pipeline.prepare(spec, registry).split
    assert sides.test.inputs.x.isin(sides.train.rows.inputs.x).mean() < 0.1


def test_rows_with_no_target_take_no_room(sampled, orders):
    assert len(sampled(orders.assign(y=orders.y.where(orders.index % 3 == 0))).rows) == 1000
    few = sampled(orders.assign(y=orders.y.where(orders.index % 10 == 0, -999)), missing="-999")
    assert len(few.rows) == 600


@pytest.mark.parametrize("settings", [{}, {"group": "shop"}])
def test_a_rare_class_is_kept_more_often_and_weighed_back(sampled, orders, settings):
    frame = with_rare_class(orders)
    dataset = sampled(frame, max_rows=2000, **settings)
    assert len(dataset.rows) <= 2000
    assert (dataset.table.y == "fraud").sum() >= (12 if settings else 30)
    assert shares(dataset)["fraud"] == pytest.approx(30 / ROWS)
    assert any('Kept the rare class "fraud" more often' in note for note in dataset.notes)
    again = sampled(frame[::-1], max_rows=2000, **settings)
    assert xs(again) == xs(dataset)
    assert again.rows.truth.weights[::-1] == pytest.approx(dataset.rows.truth.weights)


def test_groups_kept_for_a_rare_class_are_whole_and_do_not_tilt_the_rest(sampled, orders):
    risky = orders.shop.isin([f"s{shop}" for shop in range(8)])
    frame = orders.assign(risky=risky, y=risky & (orders.groupby("shop").cumcount() == 3))
    dataset = sampled(frame, group="shop")
    sizes = dataset.table.shop.value_counts()
    assert sizes.equals(frame.shop.value_counts()[sizes.index])
    assert dataset.table.y.sum() == frame.y.sum()
    estimate = np.average(dataset.table.risky, weights=dataset.rows.truth.weights)
    assert estimate == pytest.approx(risky.mean(), rel=0.15)


def test_a_class_that_cannot_be_kept_is_named(sampled, orders):
    orders.loc[:1500, "shop"] = "giant"
    frame = orders.assign(y=np.select([orders.index == 5, orders.y > 0], ["odd", "a"], "b"))
    assert any('no row of the class "odd"' in n for n in sampled(frame, group="shop").notes)


def test_the_users_weights_are_multiplied(sampled, orders):
    frame = with_rare_class(orders).assign(w=1 + orders.index % 3)
    plain, weighed = sampled(frame, drop="w"), sampled(frame, weight="w")
    assert weighed.rows.truth.weights == pytest.approx(plain.rows.truth.weights * plain.table.w)


def test_rare_numbers_are_no_classes(sampled, orders):
    dataset = sampled(orders.assign(y=(orders.y * 10).round()))
    assert (dataset.rows.truth.weights == 1).all()
    assert not any("class" in note for note in dataset.notes)


def test_probabilities_and_figures_are_those_of_the_whole_table(run, save):
    random = np.random.default_rng(0)
    x = random.normal(size=30_000)
    frame = pd.DataFrame({"x": x, "y": random.random(len(x)) < 1 / (1 + np.exp(5 - x))})
    done = run(save(frame, "t.parquet"), "y", max_rows=3000, hypothesis="linear")
    rate = frame.y.mean()
    chances = done.model.predictions(frame[["x"]])[:, 1]
    assert chances.mean() == pytest.approx(rate, rel=0.15)
    assert done.measured.baseline_metrics["accuracy"] == pytest.approx(1 - rate, abs=0.004)


@pytest.fixture
def sales():
    days, shops = np.divmod(np.arange(ROWS), 100)
    y = np.random.default_rng(0).normal(size=ROWS).round(4) + shops
    return pd.DataFrame({"day": days, "shop": [f"Shop {shop}" for shop in shops], "y": y}).assign(
        price=days % 7
    )


def test_series_stay_whole_however_they_are_spelled_so_lags_are_right(sampled, save, sales):
    sales.loc[sales.day % 2 == 0, "shop"] = sales.shop.str.lower() + " "
    settings = {"time": "day", "series": "shop", "lag": "y", "lags": 1, "windows": "none"}
    dataset = sampled(sales[:5000], test=save(sales[5000:], "test.csv"), **settings)
    shops = dataset.table.shop.str.lower().str.strip()
    assert shops.value_counts().tolist() == [60] * 20
    assert dataset.given_test == 200


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lag": "y"}, "--lag reads each row's neighbours in time"),
        ({"labeler": "triple_barrier"}, "--labeler reads each row's neighbours"),
        ({"series": "shop", "max_rows": 200}, 'each "shop" or none.* hold only 3 of them'),
    ],
)
def test_what_a_sample_would_break_is_refused(sampled, sales, settings, message):
    with pytest.raises(InputError, match=message):
        sampled(sales, time="day", **settings)


def test_rows_in_time_are_sampled_from_every_period(sampled, sales):
    assert sampled(sales, time="day").rows.roles["time"].nunique() == 60


def test_a_test_file_is_whole_unless_it_is_long(sampled, save, orders, monkeypatch):
    frame = with_rare_class(orders)
    test = save(frame[3000:], "test.parquet")
    assert sampled(frame[:3000], test=test).given_test == 3000
    monkeypatch.setattr("outsample.stages.load.WHOLE_TEST_CELLS", 0)
    dataset = sampled(frame[:3000], test=test)
    assert dataset.given_test == 1000
    weights, fraud = dataset.rows.truth.weights[1000:], dataset.table.y[1000:] == "fraud"
    assert np.average(fraud, weights=weights) == pytest.approx(30 / ROWS)


def test_errors_name_the_rows_of_the_file(sampled, orders, sales):
    orders["w"] = 1
    row = sampled(orders, weight="w").sample.positions[500]
    orders.loc[row, "w"] = -1
    with pytest.raises(InputError, match=f"row {row + 1:,} has"):
        sampled(orders, weight="w")
    settings = {"time": "day", "series": "shop"}
    row = sampled(sales, **settings).sample.positions[500]
    with pytest.raises(InputError, match=f"Row {row + 1} has its"):
        ends = (sales.day + 1).mask(sales.index == row, -1)
        sampled(sales.assign(end=ends), label_end="end", **settings)
    with pytest.raises(InputError, match=f"Rows {row + 1} and 6001 have the same"):
        sampled(pd.concat([sales, sales.loc[[row]]]), lag="y", **settings)


def test_totals_and_repeated_headers_are_left_out_or_refused(sampled, orders):
    orders = orders[["x", "town"]].assign(y=orders.y.abs())

    def total(rows):
        return pd.DataFrame({"town": ["Total"], "y": [rows.y.sum()]})

    header = pd.DataFrame([orders.columns], columns=orders.columns)
    halves = [orders[:3000], total(orders[:3000]), header, orders[3000:], total(orders[3000:])]
    dataset = sampled(pd.concat([*halves, total(orders)]), "t.csv")
    assert xs(dataset) == xs(sampled(orders))
    said = " ".join(dataset.notes)
    assert "row 3002 of t.csv, which holds the header again" in said
    assert "rows 3001, 6003, 6004 of t.csv, which hold totals" in said
    for parts in ([total(orders), orders], [orders[:40], total(orders[:40]), orders[40:]]):
        with pytest.raises(InputError, match=r"totals in row 4?1 of .* --keep-rows"):
            sampled(pd.concat(parts))
        assert len(sampled(pd.concat(parts), keep_rows=True).rows) == 1000


def test_beyond_memory_a_sample_is_drawn_and_the_spec_draws_it_again_anywhere(
    save, orders, registry, little_memory
):
    spec = Spec(data=save(orders, "t.parquet"), target="y")
    little_memory()
    first = pipeline.prepare(spec, registry)
    assert first.spec.max_rows == len(first.dataset.rows) == 600
    with pytest.raises(InputError, match=r"read every row, and must again\. Too large"):
        pipeline.prepare(spec, registry, recorded=True)
    little_memory(10**9)
    again = pipeline.prepare(first.spec, registry, recorded=True)
    assert again.dataset.fingerprint == first.dataset.fingerprint
    little_memory(50_000)
    with pytest.raises(InputError, match=r"up to 600 rows .* smaller --max-rows"):
        pipeline.prepare(first.spec, registry, recorded=True)


SOURCE = """
import pandas as pd

class Ledger(Source):
    name = "ledger"

    def accepts(self, data):
        return data == "ledger://sales"

    def read(self, data, spec):
        self.check_size("the ledger", 10**15)

    def batches(self, data, spec):
        for x in np.arange(6000.0).reshape(6, -1):
            yield Table(pd.DataFrame({"x": x, "amount": x % 97}), ("Skipped one.",), "amount")

@hookimpl
def outsample_sources():
    return [Ledger()]
"""


def test_a_strangers_source_is_sampled_too(install, little_memory):
    install(SOURCE)
    little_memory()
    dataset = pipeline.prepare(Spec(data="ledger://sales"), Registry()).dataset
    assert (len(dataset.rows), dataset.problem.target) == (900, "amount")
    assert dataset.notes.count("Skipped one.") == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_is_not_opened_twice(read, orders, tmp_path, little_memory):
    os.mkfifo(pipe := tmp_path / "pipe.csv")

    def piped(**settings):
        text = orders.to_csv(index=False)
        threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
        return read(str(pipe), "y", **settings)

    little_memory()
    with pytest.raises(InputError, match="To sample a pipe, give --max-rows"):
        piped()
    assert len(piped(max_rows=500).rows) == 500
