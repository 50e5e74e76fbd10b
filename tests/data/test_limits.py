import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from outsample import AutoRegressor, InputError
from outsample.api.tables.limits import LONGEST_CELL, MOST_COLUMNS


def test_too_many_columns(read, save):
    names = ",".join(f"c{number}" for number in range(MOST_COLUMNS + 1))
    with pytest.raises(InputError, match=r"100,001 columns .* limit is 100,000"):
        read(save(f"{names}\n{'1,' * MOST_COLUMNS}1\n"), "c0")


def test_too_many_classes(read, save):
    frame = pd.DataFrame({"x": range(3000), "y": [f"c{row % 1500}" for row in range(3000)]})
    with pytest.raises(InputError, match="1500 classes, and the limit is 1000"):
        read(save(frame), "y")


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_long_cell_is_read_up_to_the_limit(read, save, homes, name):
    homes.loc[80, "town"] = "x" * LONGEST_CELL
    assert len(read(save(homes, name)).rows) == 120
    for length in (LONGEST_CELL + 1, 5 * LONGEST_CELL):
        homes.loc[80, "town"] = "x" * length
        with pytest.raises(InputError, match=r"1,000,000 bytes .* row 81|Line 82 .* limit"):
            read(save(homes, name))


def test_a_sparse_matrix_is_not_made_dense_past_memory():
    X = sparse.eye_array(2_000_000, 90_000, format="csr")
    with pytest.raises(InputError, match=r"Too large: the sparse matrix .* made dense"):
        AutoRegressor(trials=1, workers=0).fit(X, np.arange(X.shape[0]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
def test_a_table_past_a_cap_on_memory_is_not_read_whole(tmp_path, save):
    with (tmp_path / "plain.csv").open("wb") as file:
        file.write(b"x,y\n1,2\n")
        file.truncate(2**30)
    save(gzip.compress(b"x,y\n") + gzip.compress(b"1,2\n" * 2**20) * 1000, "packed.csv.gz")
    save(pd.DataFrame(np.zeros((10**6, 40), bool)).add_prefix("x"), "t.parquet")
    script = (
        "import resource\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))\n"
        "from outsample import InputError, Spec\n"
        "from outsample.registry import Registry\n"
        "from outsample.stages.load import load\n"
        "for name in ('plain.csv', 'packed.csv.gz', 't.parquet'):\n"
        "    try: load(Spec(data=name, target='y'), Registry(), recorded=True)\n"
        "    except InputError as error: print(error)\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.count("the limit is 268 MB") == 3, done.stdout + done.stderr
