"""A nightly forecast: the flow, promotion, `predict` and MLflow."""

import json
from io import StringIO

import numpy as np
import pandas as pd


def test_each_night_serves_a_fresh_forecast_even_of_a_random_walk(tmp_path, working_in, inline):
    import mlflow

    days = pd.date_range("2024-01-01", periods=70)
    table = pd.DataFrame({"shop": np.repeat(range(60), 70), "day": np.tile(days, 60)})
    table["units"] = (100 + np.random.default_rng(0).normal(size=(60, 70)).cumsum(axis=1)).ravel()
    data, flags = tmp_path / "sales.csv", ["--trials", "1", "--workers", "0", "--json"]
    flags += ["--target", "units", "--time", "day", "--series", "shop", "--horizon", "3"]

    def run(until, *more):
        table[table["day"] <= days[until]].to_csv(data, index=False)
        return json.loads(inline("run", data, *flags, "--hypothesis", "naive", *more).stdout)

    with working_in(tmp_path):
        assert run(60)["promoted"]
        second = run(61, "--no-report")
        assert second["promoted"]
        assert "ends before" in run(55, "--no-report")["promotion"]["reason"]
        table[table["shop"] < 9].to_csv(data, index=False)
        cut = json.loads(inline("run", data, *flags, "--hypothesis", "naive", "--no-report").stdout)
        assert "It has 9 current series, and version 2 has 60" in cut["promotion"]["reason"]
        table.assign(takings=2 * table["units"]).to_csv(data, index=False)
        leaky = inline("run", data, *flags, "--hypothesis=naive", "--no-report", "--known=takings")
        assert "leakage:takings" in json.loads(leaky.stdout)["promotion"]["reason"]
        done = inline("predict", "sales")
        assert "from the origin 2024-03-02" in done.stderr
        said = pd.read_csv(StringIO(done.stdout))
        assert said["day"].unique().tolist() == ["2024-03-03", "2024-03-04", "2024-03-05"]
        table.to_csv(data, index=False)
        total = inline("predict", "sales", data, "--totals", "all")
        assert "from the origin 2024-03-10" in total.stderr
        assert total.stdout.startswith("mean,lower,upper\n")
    folder = next(tmp_path.glob(f".outsample/artifacts/*/{second['run_id']}/artifacts/model"))
    served = mlflow.pyfunc.load_model(str(folder)).predict(table[table["shop"] == 7])
    assert served["day"].min() == pd.Timestamp("2024-03-11")
