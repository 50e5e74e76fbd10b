"""Whatever the frame, the outcome is a model or one of our own errors."""

import datetime
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import event, given, settings
from hypothesis import strategies as st

from outsample import AutoClassifier, AutoRegressor, InputError, SearchError, Spec, load_model
from outsample.stages.load import load

WRITTEN = ["", " ", "NA", "None", "-", "1", "007", "1.5", "1,234", "2,5", "$3", "45%", "1e999"]
WRITTEN += ["yes", "Yes ", "true", "2024-02-30", "2024-01-05", "01/02/2024", "13/02/24", "8:30"]
MOMENTS = st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2200, 1, 1))
DURATIONS = st.timedeltas(datetime.timedelta(-9999), datetime.timedelta(9999))
WHOLES = st.integers(-(2**63), 2**63 - 1)
KINDS = [
    (st.floats(), ["float64", "Float64", "float64[pyarrow]", "category", object]),
    (st.floats(-100, 100, width=16), ["float16", "float32", "Sparse[float]"]),
    (st.none() | WHOLES, ["Int64", "int64[pyarrow]", "category", object]),
    (st.integers(0, 5), ["uint8", "int64", "category", "str"]),
    (st.none() | st.booleans(), ["boolean", "bool[pyarrow]", "category", object]),
    (st.none() | st.text(max_size=12), ["str", "string[python]", "category", object]),
    (st.sampled_from(WRITTEN), ["str", "large_string[pyarrow]", "category"]),
    (st.none() | MOMENTS, ["datetime64[us]", "datetime64[ns, UTC]", "str", "category", object]),
    (st.none() | DURATIONS, ["timedelta64[us]", "duration[us][pyarrow]", "str", object]),
    (st.decimals(-999, 999, places=2) | st.none(), [object]),
    (st.dates() | st.none(), [object, "date32[pyarrow]"]),
    (st.times() | st.binary(max_size=3) | st.uuids() | st.integers(), [object]),
    (
        st.floats() | st.sampled_from(WRITTEN) | MOMENTS | st.lists(st.integers(), max_size=2),
        [object],
    ),
]


@st.composite
def frames(draw):
    rows = draw(st.sampled_from([40, 40, 40, 120, 12, 3, 1]))
    random = np.random.default_rng(draw(st.integers(0, 99)))

    def column(fewest):
        values, dtypes = draw(st.sampled_from(KINDS))
        pool = pd.Series(draw(st.lists(values, min_size=fewest, max_size=8)), dtype=object)
        return pool.astype(draw(st.sampled_from(dtypes))).take(
            random.integers(len(pool), size=rows)
        )

    names = draw(
        st.lists(st.text(max_size=5) | st.integers(0, 3), min_size=1, max_size=5, unique=True)
    )
    X = pd.DataFrame({name: column(1).reset_index(drop=True) for name in names})
    if draw(st.booleans()):
        X["measure"] = random.normal(size=rows)
    y = column(3) if draw(st.booleans()) else pd.Series(random.integers(3, size=rows))
    return X, y.reset_index(drop=True)


@settings(max_examples=120)
@given(
    frames(),
    st.sampled_from([AutoClassifier, AutoRegressor]),
    st.sampled_from(["linear", "lightgbm"]),
)
def test_a_frame_gives_a_model_that_answers_it_or_our_own_error(table, estimator, hypothesis):
    X, y = table
    try:
        model = estimator(trials=1, workers=0, hypothesis=hypothesis).fit(X, y)
    except (InputError, SearchError) as error:
        event(type(error).__name__)
        return
    event("a model")
    answered = X[y.notna()]
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        loaded = load_model(Path(folder, "model"))
    try:
        predictions = loaded.predict(answered)
    except InputError:
        assert any("Left out" in note for note in model.notes_)  # training never read those rows
        return
    assert len(predictions) == len(answered)
    assert pd.notna(predictions).all()
    assert len(loaded.predict(answered[:1])) == 1
    assert len(loaded.predict(answered[:0])) == 0


@settings(max_examples=120)
@given(frames(), st.sampled_from(",;\t"))
def test_a_saved_frame_is_parsed_at_prediction_as_it_was_in_training(registry, table, separator):
    from outsample.data.reading import read_table

    frame = table[0].assign(target=np.arange(len(table[0])) + 0.25)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "t.csv"), sep=separator, index=False)
        spec = Spec(data=path, target="target")
        try:
            dataset = load(spec, registry)
        except InputError:
            event("InputError")
            return
        again = dataset.problem.schema.parse(read_table(path, spec, registry).frame)
    assert len(dataset.rows) == len(frame)
    pd.testing.assert_frame_equal(again, dataset.rows.inputs)
