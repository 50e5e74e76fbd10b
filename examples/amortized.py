"""Learns to solve quadratic programs, with their objective as the loss and no solved example.

Further arguments go to `outsample run`, as in `--budget 120`.
"""

import sys

import numpy as np
import pandas as pd

from outsample_flows.cli import app

random = np.random.default_rng(0)
pd.DataFrame(random.normal(size=(20_000, 50))).add_prefix("p").to_parquet("programs.parquet")
app(
    [
        "run",
        "programs.parquet",
        "--loss",
        "quadratic_program",
        *(sys.argv[1:] or ["--budget", "30"]),
    ]
)
