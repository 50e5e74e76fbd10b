"""Learns short round trips from solved instances of 20 cities.

Further arguments go to `outsample run`, as in `--budget 120`.
"""

import sys

import numpy as np
import pandas as pd

from outsample_flows.cli import app

random = np.random.default_rng(0)
instances = [random.random((20, 2)).tolist() for _ in range(1000)]
pd.DataFrame({"points": instances}).to_json("tours.jsonl", orient="records", lines=True)
app(["run", "tours.jsonl", "--task", "tour", *(sys.argv[1:] or ["--budget", "30"])])
