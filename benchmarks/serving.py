"""Times requests to a running `mlflow models serve`.

python benchmarks/serving.py http://127.0.0.1:5001 examples/penguins.csv
"""

import json
import sys
import timeit

import httpx
import numpy as np
import pandas as pd

address, table = sys.argv[1], pd.read_csv(sys.argv[2])
with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
    for count, repeats in ((1, 100), (10_000, 7)):
        rows = table.sample(count, replace=True, random_state=0)
        split = json.loads(rows.to_json(orient="split", index=False))
        bodies = {
            "application/json": json.dumps({"dataframe_split": split}),
            "text/csv": rows.to_csv(index=False),
        }
        for kind, body in bodies.items():

            def request(kind: str = kind, body: str = body) -> None:
                headers = {"Content-Type": kind}
                client.post("/invocations", content=body, headers=headers).raise_for_status()

            median = np.median(timeit.repeat(request, number=1, repeat=repeats))
            print(f"{count:6,} rows as {kind:16} {1000 * median:6.1f} ms")
