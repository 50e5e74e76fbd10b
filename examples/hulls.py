"""Teaches a pointer network the convex hulls of 5 to 30 points.

Further arguments go to `outsample run`, as in `--budget 120`.
"""

import sys

import numpy as np
import pandas as pd

from outsample_flows.cli import app

random = np.random.default_rng(0)
instances = [random.random((random.integers(5, 31), 2)).tolist() for _ in range(5000)]
pd.DataFrame({"points": instances}).to_json("hulls.jsonl", orient="records", lines=True)
app(["run", "hulls.jsonl", "--task", "hull", *(sys.argv[1:] or ["--budget", "30"])])
