import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import InputError, Spec, pipeline
from outsample.data.time.periods import blocks, uniqueness
from outsample.stages.load import assemble

seeds = st.integers(0, 10_000)


def panel(seed, days=150, shops=3, span=6):
    random = np.random.default_rng(seed)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.repeat(np.arange(days), shops), "D")
    frame = pd.DataFrame(
        {
            "day": day,
            "known": day + pd.to_timedelta(random.integers(span + 1, size=len(day)), "D"),
            "shop": np.tile(np.arange(shops), days),
            "x": random.normal(size=len(day)),
        }
    )
    return frame.sample(frac=1, random_state=seed, ignore_index=True)


def sides(frame, registry, **settings):
    spec = Spec.of(settings)
    examples = assemble(frame, frame["x"].rename("y") * 2, spec, registry)
    return pipeline.prepare(spec, registry, examples=examples).split


@given(seeds)
def test_the_test_rows_are_the_latest_and_validation_walks_forward(registry, seed):
    parts = sides(panel(seed), registry, time="day", series="shop", drop="known")
    days = parts.train.rows.roles["time"]
    assert days.max() < parts.test.roles["time"].min()
    assert (len(parts.test), len(days), parts.purged) == (90, 360, 0)
    assert len(parts.train.folds) == 5
    assert parts.train.refit
    assert len(set(parts.train.held_out)) == len(parts.train.held_out) == 180
    for fold in parts.train.folds:
        assert days[fold.train].max() < days[fold.held_out].min()
        assert days[fold.held_out].value_counts().eq(3).all()
    assert not {"day", "shop"} & set(parts.test.inputs)


@given(seeds, st.sampled_from([0, 0.05]))
def test_no_training_label_reaches_the_embargo_before_held_out_rows(registry, seed, embargo):
    parts = sides(panel(seed), registry, time="day", label_end="known", embargo=embargo)
    roles, gap = parts.train.rows.roles, pd.Timedelta(days=int(embargo * 110))
    assert roles["label_end"].max() + gap < parts.test.roles["time"].min()
    assert parts.purged == 450 - len(parts.test) - len(roles["time"]) > 0
    for fold in parts.train.folds:
        assert roles["label_end"][fold.train].max() + gap < roles["time"][fold.held_out].min()


def test_overlapping_labels_share_their_weight(registry):
    frame = pd.DataFrame({"t": np.arange(200), "x": np.random.default_rng(0).normal(size=200)})
    frame["end"] = frame["t"] + np.where(frame["t"] < 80, 1, 10)
    weights = sides(frame, registry, time="t", label_end="end").train.rows.truth.weights
    assert weights[20] == pytest.approx(10 * weights[110])


def test_labels_overlap_only_within_their_series():
    times = pd.Series(np.repeat(np.arange(100), 2))
    roles = {"time": times, "label_end": times + 5}
    assert uniqueness(roles)[100] == pytest.approx(1 / 10)
    assert uniqueness(roles | {"series": pd.Series(["a", "b"] * 100)})[100] == pytest.approx(1 / 5)


def test_blocks_grow_with_the_span_of_a_label():
    times = pd.Series(np.arange(900))
    assert len(set(blocks({"time": times}))) == 30
    assert len(set(blocks({"time": times, "label_end": times + 25}))) == 9


def test_with_time_no_group_is_on_two_sides(registry):
    frame = panel(0).assign(visit=lambda f: f["day"].dt.day_of_year // 7)
    parts = sides(frame, registry, time="day", group="visit")
    visits = parts.train.rows.roles["group"]
    assert not set(visits) & set(parts.test.roles["group"])
    assert all(not set(visits[f.train]) & set(visits[f.held_out]) for f in parts.train.folds)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"series": "shop"}, "--series needs --time"),
        ({}, {"time": "day", "group": "shop"}, "with --series and not --group"),
        ({}, {"time": "known", "label_end": "day"}, "cannot end before it starts"),
        ({}, {"time": "day", "label_end": "shop"}, "must both hold dates"),
        ({"day": "spring"}, {"time": "day"}, "must hold dates or numbers"),
        ({"day": lambda f: f["day"].mask(f.index == 4)}, {"time": "day"}, 'row 5 has no "day"'),
        ({"day": pd.Timestamp(0)}, {"time": "day"}, "Too few rows come early enough"),
    ],
)
def test_mistakes_are_named(registry, change, settings, message):
    with pytest.raises(InputError, match=message):
        sides(panel(0).assign(**change), registry, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"time": "day"}, "must be the latest"), ({"group": "shop"}, 'shares its "shop"')],
)
def test_a_test_file_must_keep_the_promise_of_the_flag(registry, tmp_path, settings, message):
    panel(0)[:300].to_csv(tmp_path / "a.csv", index=False)
    panel(0)[300:].to_csv(tmp_path / "b.csv", index=False)
    spec = Spec(data=tmp_path / "a.csv", test=tmp_path / "b.csv", target="x", **settings)
    with pytest.raises(InputError, match=message):
        pipeline.prepare(spec, registry)
