import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import InputError, Spec, pipeline
from outsample.stages.load import assemble

seeds = st.integers(0, 10_000)


def table(seed, rows):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=rows),
            "z": random.normal(size=rows),
            "kind": random.choice(["a", "b", "c"], rows),
        }
    )
    return frame, pd.Series(frame["x"] + random.normal(size=rows) > 0, name="y")


def sides(frame, target, registry, **settings):
    spec = Spec(**settings)
    frame, target = frame.reset_index(drop=True), target.reset_index(drop=True)
    return pipeline.prepare(spec, registry, examples=assemble(frame, target, spec, registry)).split


@given(seeds, st.integers(60, 300))
def test_folds_never_overlap_and_hold_each_row_out_once(registry, seed, rows):
    parts = sides(*table(seed, rows), registry, seed=seed)
    development = parts.train
    for fold in development.folds:
        assert sorted([*fold.train, *fold.held_out]) == list(range(len(development.rows)))
    assert sorted(development.held_out) == list(range(len(development.rows)))
    assert not set(parts.test.inputs["x"]) & set(development.rows.inputs["x"])
    assert len(parts.test) + len(development.rows) == rows


@given(seeds)
def test_a_row_keeps_its_side_when_the_file_grows_and_is_reshuffled(registry, seed):
    frame, target = table(seed, 300)
    before = sides(frame[:150], target[:150], registry, seed=seed)
    order = np.random.default_rng(seed).permutation(300)
    after = sides(frame.iloc[order, ::-1], ~target.iloc[order], registry, seed=seed)
    assert set(before.test.inputs["x"]) == set(after.test.inputs["x"]) & set(frame["x"][:150])


@given(seeds)
def test_copies_of_a_row_stay_together(registry, seed):
    frame, target = table(seed, 100)
    parts = sides(pd.concat([frame] * 3), pd.concat([target] * 3), registry, seed=seed)
    x = parts.train.rows.inputs["x"].to_numpy()
    assert not set(x) & set(parts.test.inputs["x"])
    assert all(not set(x[f.train]) & set(x[f.held_out]) for f in parts.train.folds)


def test_rows_that_repeat_by_nature_are_separate_draws(registry):
    frame, target = table(0, 600)
    parts = sides(frame[["kind"]], target, registry)
    assert set(parts.test.inputs["kind"]) == set(parts.train.rows.inputs["kind"])
    assert 90 < len(parts.test) < 150


@given(seeds)
def test_no_group_is_on_two_sides(registry, seed):
    frame, target = table(seed, 300)
    parts = sides(frame.assign(who=np.arange(300) % 60), target, registry, seed=seed, group="who")
    who = parts.train.rows.roles["group"].to_numpy()
    assert "who" not in parts.test.inputs
    assert not set(who) & set(parts.test.roles["group"])
    assert all(not set(who[f.train]) & set(who[f.held_out]) for f in parts.train.folds)


def test_the_seed_changes_the_test_rows(registry):
    first, second = (sides(*table(0, 200), registry, seed=seed).test.inputs["x"] for seed in (0, 1))
    assert len(set(first) & set(second)) < len(first) / 2


def test_too_few_rows_say_how_many_are_needed(registry):
    with pytest.raises(InputError, match="Too few rows"):
        sides(table(0, 5)[0], pd.Series([0, 1, 0, 1, 0]), registry)


@pytest.mark.parametrize("seed", [0, 1])
def test_permuting_the_test_targets_changes_no_trial_and_no_prediction(registry, seed):
    frame, target = table(seed, 200)
    spec = Spec(trials=6, workers=0, seed=seed, no_report=True)

    def train(target):
        run = pipeline.run(spec, assemble(frame, target, spec, registry))
        trials = [(t.config, t.state, t.validation_loss) for t in run.search.trials]
        return trials, run.model.predict_proba(frame).tolist()

    sealed = frame["x"].isin(sides(frame, target, registry, seed=seed).test.inputs["x"])
    permuted = target.copy()
    permuted[sealed] = np.random.default_rng(seed).permutation(target[sealed])
    assert not permuted.equals(target)
    assert train(permuted) == train(target)


@given(seeds, st.sampled_from(["shop", "shop_id", "Customer"]), st.booleans())
def test_a_row_keeps_its_side_when_a_column_of_many_levels_becomes_an_input(
    registry, seed, name, worded
):
    frame, target = table(seed, 2000)
    levels = pd.Series(np.random.default_rng(seed).integers(5000, size=2000))
    frame[name] = "S" + levels.astype(str) if worded else levels
    before, after = (sides(frame[:rows], target[:rows], registry) for rows in (200, 2000))
    assert name in after.test.inputs
    assert set(before.test.inputs["x"]) == set(after.test.inputs["x"]) & set(frame["x"][:200])


@pytest.mark.parametrize("name", ["reference", "order_id", "row"])
def test_copies_stay_together_though_each_has_an_id_of_its_own(registry, name):
    frame, target = (pd.concat([part] * 2) for part in table(0, 100))
    parts = sides(frame.assign(**{name: [f"R{n}" for n in range(200)]}), target, registry)
    assert not set(parts.train.rows.inputs["x"]) & set(parts.test.inputs["x"])


def test_rows_that_differ_only_in_their_ids_keep_their_sides_in_any_order(registry):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(90, size=(300, 2)), columns=["user_id", "item_id"])
    frame = frame.drop_duplicates()
    target = pd.Series(np.arange(len(frame)) + 0.5, name="y")
    first, second = (sides(frame[::step], target[::step], registry).test for step in (1, -1))
    assert set(first.truth.values[:, 0]) == set(second.truth.values[:, 0])
