"""Tables in memory and on disk whose types, targets or shapes are awkward."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from outsample import AutoClassifier, AutoRegressor, InputError, Spec, load_model
from outsample.stages.split import units

QUICK = {"trials": 1, "workers": 0}


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("void", [np.nan, np.inf])
def test_rows_with_no_target_are_left_out_and_counted(read, save, homes, name, void):
    dataset = read(save(homes.assign(price=homes["price"].mask(homes.index % 10 == 0, void)), name))
    assert len(dataset.rows) == 108
    assert "Left out 12 of 120 rows, which have no target." in dataset.notes


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_class_of_one_or_two_rows_has_its_column(run, save, homes, seed):
    homes["y"] = ["lone", "pair", "pair", *np.resize(["a", "b"], 117)]
    result = run(save(homes), "y", seed=seed)
    names = [f"probability_{label}" for label in ("a", "b", "lone", "pair")]
    assert list(result.model.predict_table(homes)) == ["prediction", *names]
    assert np.isfinite(result.measured.test_loss)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series([False, True]),
        pd.Series([False, True], dtype="boolean"),
        pd.Series([-7, 2**60 + 1]),
        pd.Series([3, 8], dtype="int64[pyarrow]"),
        pd.Series([0.0, 1.0]),
        pd.Series(["1", "2"]),
        pd.Series(["NA", "None"], dtype=object),
        pd.Series(["low", "high"], dtype=pd.CategoricalDtype(["low", "unused", "high"])),
        pd.Series([10, 20], dtype="category"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_come_back_in_their_type_and_spelling(labels, tmp_path):
    X, y = np.arange(40)[:, None], labels.repeat(20)
    AutoClassifier(**QUICK).fit(X, y).save(tmp_path / "model")
    assert repr(load_model(tmp_path / "model").predict(X[[0, -1]]).tolist()) == repr(
        labels.tolist()
    )


def test_text_labels_in_a_typed_file_stay_text(read, save, homes):
    path = save(homes.assign(y=np.resize(["0", "1"], 120)), "t.parquet")
    assert read(path, "y").rows.truth.labels == ("0", "1")


@pytest.mark.parametrize(
    ("name", "values", "task", "reason"),
    [
        ("y", [1, 2, 3], "classification", "only 3 whole numbers"),
        ("y", range(40), "regression", "40 different numbers"),
        ("class", range(26), "classification", "named for classes"),
        ("y", [0.0, 1.0], "classification", "only two values"),
        ("y", [0.5, 1.5, 2.5], "regression", "3 different numbers"),
        ("y", [f"${n},000.50" for n in range(1, 41)], "regression", "40 different numbers"),
    ],
)
@pytest.mark.parametrize("file", ["t.csv", "t.parquet"])
def test_the_task_is_the_expected_one(read, save, homes, file, name, values, task, reason):
    dataset = read(save(homes.assign(**{name: np.resize(values, 120)}), file), name)
    assert dataset.problem.task.name == task
    assert reason in dataset.notes[0]


def test_the_task_can_be_overridden(read, save, homes):
    path = save(homes.assign(many=np.arange(120) % 30))
    assert read(path, "rooms", task="regression").problem.task.name == "regression"
    assert len(read(path, "many", task="classification").rows.truth.labels) == 30


def test_a_regressor_reads_a_target_written_as_text(line):
    X, y = line
    assert AutoRegressor(**QUICK).fit(X, [f"${value:.2f}" for value in y]).score(X, y) > 0.8


def test_the_index_plays_no_part(line):
    X, y = line
    weights = pd.Series(np.linspace(0.1, 2, len(X)))
    expected = AutoRegressor(**QUICK).fit(X, y, weights).predict(X)
    rows = np.arange(len(X))
    for index in (rows[::-1], rows % 3, pd.MultiIndex.from_arrays([rows % 2, rows % 5])):
        indexed = [each.set_axis(index) for each in (X, y, weights)]
        assert np.array_equal(AutoRegressor(**QUICK).fit(*indexed).predict(indexed[0]), expected)


@pytest.mark.parametrize(
    "convert",
    [
        pa.table,
        pl.from_pandas,
        pd.DataFrame.convert_dtypes,
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.astype(object),
        lambda X: X.astype({"island": "category"}),
        lambda X: pl.from_pandas(X.astype({"island": "category"})),
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
    ],
)
def test_every_kind_of_table_gives_the_same_model(penguins, convert):
    y = penguins.pop("species")
    expected = AutoClassifier(**QUICK).fit(penguins, y)
    converted = convert(penguins)
    assert np.array_equal(expected.predict_proba(converted), expected.predict_proba(penguins))
    model = AutoClassifier(**QUICK).fit(converted, pl.Series(y.tolist()))
    assert [c.kind for c in model.model_.problem.schema.columns] == [
        c.kind for c in expected.model_.problem.schema.columns
    ]
    assert model.score(converted, y) > 0.95


def test_a_sparse_matrix_gives_the_dense_ones_model(line):
    X, y = np.maximum(line[0].to_numpy(), 0), line[1]
    dense, thin = (AutoRegressor(**QUICK).fit(m, y).predict(m) for m in (X, sparse.csr_array(X)))
    assert np.array_equal(dense, thin)


def test_unusual_types_keep_their_values(line):
    numbers = [1, 2, None, 4]
    days = [n and datetime.date(2024, 1, n) for n in numbers]
    table = {
        "nullable": pd.array(numbers, "Int8"),
        "arrow": pd.array(numbers, "float32[pyarrow]"),
        "decimal": [n and Decimal(n) for n in numbers],
        "arrow decimal": pd.array(
            [n and Decimal(n) for n in numbers], pd.ArrowDtype(pa.decimal128(5, 2))
        ),
        "duration": pd.to_timedelta(numbers, unit="s"),
        "time": [n and datetime.time(0, 0, n) for n in numbers],
        "sparse": pd.arrays.SparseArray([1, 2, np.nan, 4]),
        "infinite": [1, 2, -np.inf, 4],
        "mixed": [1, "2", "n/a", 4.0],
        "date": days,
        "zoned": pd.to_datetime(days, utc=True).tz_convert("Asia/Tokyo"),
        "period": pd.to_datetime(days).to_period("D"),
    }
    X = pd.concat([pd.DataFrame(table)] * 50, ignore_index=True)
    model = AutoRegressor(**QUICK).fit(X, line[1]).model_
    for name, values in model.problem.schema.parse(X.head(4)).items():
        values = values.dt.day if values.dtype.kind == "M" else values
        np.testing.assert_array_equal(values, [1, 2, np.nan, 4], err_msg=name)


def test_a_huge_sentinel_leaves_every_feature_finite(line):
    X, y = line
    X.loc[0, "a"] = 1e300
    model = AutoRegressor(**QUICK).fit(X, y).model_
    numbers = model.encoding.encoders[0]
    assert np.isfinite(numbers.encoder.transform(numbers.state, X, "piecewise").matrix).all()


def test_empty_columns_and_ids_are_dropped_and_said(read, save, homes, clean):
    rows = np.random.default_rng(0).permutation(120)
    extra = {
        "blank": None,
        "void": "NA",
        "row": rows + 1,
        "CustomerID": rows * 37 + 1000,
        "reference": [f"C-{row}" for row in rows],
    }
    dataset = read(save(homes.assign(**extra)))
    assert dataset.fingerprint == clean
    assert all(f'"{name}"' in " ".join(dataset.notes) for name in extra)


def test_a_measurement_is_kept_though_unique_or_sorted(read, save, homes):
    rows = np.arange(120)
    measured = {
        "year": 1900 + rows,
        "x": rows,
        "day": rows + 1,
        "income": rows * 977,
        "price_index": rows + 100,
        "index": rows**2,
        "pipe ID": rows + 0.25,
        "amount paid": rows + 5,
        "lap": [f"1:{row // 60:02}:{row % 60:02}" for row in rows],
        "mass": [f"{row} kg" for row in rows],
    }
    assert set(measured) < set(read(save(homes.assign(**measured))).rows.inputs)


def test_ten_rows_give_a_wide_interval_or_say_how_many_are_needed(run, save, homes):
    outcomes = set()
    for seed in range(6):
        try:
            measured = run(save(homes.head(10)), seed=seed).measured
        except InputError as error:
            assert "Bring about 30" in str(error)
            outcomes.add("message")
        else:
            assert measured.test_interval[1] > 2 * measured.test_loss
            outcomes.add("model")
    assert outcomes


def test_more_columns_than_rows_claims_no_skill_on_noise(run, save):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 300))).add_prefix("x")
    measured = run(save(noise), "x0").measured
    assert measured.test_interval[1] > measured.baseline_loss


def test_one_positive_in_a_thousand_allows_for_positives_that_the_test_lacks(run, save):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=2000), "y": 0})
    frame.loc[[5, 1500], "y"] = 1
    entropy = -0.001 * np.log(0.001) - 0.999 * np.log(0.999)  # no model's true loss is lower
    for seed in range(4):
        assert run(save(frame), "y", seed=seed).measured.test_interval[1] >= entropy


@pytest.mark.parametrize(("weight", "has"), [(-1, 'has "-1'), (None, "has no value")])
def test_a_wrong_weight_names_its_row(read, save, homes, weight, has):
    homes["w"], homes.loc[2, "price"] = 1.0, None
    homes.loc[[2, 6], "w"] = weight
    with pytest.raises(InputError, match=f'"w" .* row 7 {has}'):
        read(save(homes), weight="w")
    with pytest.raises(InputError, match=f"row 7 {has}"):
        AutoRegressor(**QUICK).fit(homes[["area"]], homes["price"], homes["w"])


@pytest.mark.parametrize("role", [{}, {"id": "home"}, {"group": "home"}])
def test_a_row_keeps_its_side_however_the_table_is_saved_or_grows(read, save, homes, role):
    homes = homes.assign(home=homes.index * 3, new=homes["rooms"] > 3, later=None)

    def sides(frame, name="t.csv", **options):
        dataset = read(save(frame, name, **options), **role)
        return dict(zip(dataset.rows.truth.values[:, 0], units(dataset, Spec().seed), strict=True))

    expected = sides(homes)
    retyped = {"area": "float32", "rooms": "category", "home": float, "sold": "datetime64[ns]"}
    more = homes[:3].assign(price=[1, 2, 3], home=[1, 2, 4], rooms="7+", new="maybe", later=1)
    for found in (
        sides(homes.astype(retyped), "t.parquet"),
        sides(homes, "t.xlsx"),
        sides(homes, "t.jsonl"),
        sides(homes[::-1].reset_index(drop=True), sep=";", decimal=",", index=True),
        sides(homes.iloc[:, ::-1].rename(columns=str.upper).assign(TOWN=homes["town"].str.upper())),
        sides(pd.concat([more, homes])),
    ):
        assert expected.items() <= found.items()
