"""`mlflow models serve` answers as `outsample predict` does."""

import io
import os
import sys
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("serving")
REQUEST = """order,zone,region,size,depth,extra
001,007,NA,1.5,dry,x
002,7,EU,,2.5,x
003,,Atlantis,2,,x
004,010,,3,8,
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory, working_in, inline, serving, free_port, eventually):
    """A client of the server, and what `predict` says of the same rows."""
    folder, port, random = tmp_path_factory.mktemp("serving"), free_port(), np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "order": [f"{number:05}" for number in range(300)],
            "zone": random.choice(["007", "7", "010", "A1"], 300),
            "region": random.choice(["NA", "EU", "AS", ""], 300),
            "size": random.normal(size=300).round(3),
        }
    )
    score = (table["zone"] == "007") * 2 + (table["region"] == "NA") * 2 + table["size"]
    table["depth"] = np.where(
        table.index % 25, random.uniform(1, 9, 300).round(1).astype(str), "dry"
    )
    table.assign(late=np.where(score > 1, "yes", "no")).to_csv(folder / "orders.csv", index=False)
    (folder / "request.csv").write_text(REQUEST)
    with working_in(folder):
        flags = [
            "--target",
            "late",
            "--id",
            "order",
            "--trials",
            "1",
            "--workers",
            "0",
            "--hypothesis",
            "linear",
        ]
        inline("run", folder / "orders.csv", "--no-report", *flags)
        predicted = inline("predict", "orders", folder / "request.csv").stdout
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": "sqlite:///.outsample/mlflow.db",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    command = f"mlflow models serve -m models:/orders@champion --env-manager local --port {port}"
    with (
        serving(command.split(), folder / "log", cwd=folder, env=environment),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        eventually(lambda: client.get("/ping").is_success)
        yield client, pd.read_csv(io.StringIO(predicted), dtype={"order": str})


def rows():
    table = pd.read_csv(io.StringIO(REQUEST), dtype=str, keep_default_na=False, na_values=[""])
    return table.astype({"size": float}).astype(object).replace({np.nan: None})


def post(client, form, table):
    if form == "csv":
        text = table.to_csv(index=False)
        return client.post("/invocations", content=text, headers={"Content-Type": "text/csv"})
    body = table.to_dict(form, index=False) if form == "split" else table.to_dict(form)
    return client.post("/invocations", json={f"dataframe_{form}": body})


@pytest.mark.parametrize("form", ["csv", "records", "split"])
@pytest.mark.parametrize("which", [slice(None), slice(0, 1), slice(1, 2), slice(3, 4)], ids=str)
def test_codes_missing_values_and_unseen_categories(served, form, which):
    client, predicted = served
    reply = post(client, form, rows()[which])
    assert reply.is_success, reply.text
    answers = pd.DataFrame(reply.json()["predictions"])
    pd.testing.assert_frame_equal(answers, predicted[which].reset_index(drop=True))


@pytest.mark.parametrize("form", ["csv", "records"])
def test_a_bad_request_gets_a_400_that_names_the_column(served, form):
    wrong = post(served[0], form, rows().assign(size="large"))
    assert wrong.status_code == 400
    assert 'Column "size" must hold numbers' in wrong.json()["message"]
    lacking = post(served[0], form, rows().drop(columns="zone"))
    assert lacking.status_code == 400
    assert "missing inputs ['zone']" in lacking.json()["message"]


def test_a_number_that_semicolons_put_in_doubt_is_refused(served):
    request = "zone;region;size;depth\n7;EU;1.250;3\n"
    answer = served[0].post("/invocations", content=request, headers={"Content-Type": "text/csv"})
    assert (answer.status_code, "1.250" in answer.text) == (400, True)


def test_mlflow_still_needs_its_csv_reader_replaced():
    from mlflow.pyfunc.scoring_server import parse_csv_input
    from mlflow.types import ColSpec, Schema

    strings = Schema([ColSpec("string", name) for name in ("zone", "region")])
    read = parse_csv_input(io.StringIO(REQUEST), strings)
    assert (read["zone"][0], pd.isna(read["region"][0])) == ("007", True)
