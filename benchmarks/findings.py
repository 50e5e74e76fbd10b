"""Prints the findings on real tables, after a short search through the real stages.

    python benchmarks/findings.py FOLDER [NAME ...] [--trials 1] [--seed 0]

FOLDER holds Parquet files and a manifest.json that lists each one's name and target.
"""

import argparse
import json
from pathlib import Path

from outsample import Spec, pipeline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--trials", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for table in json.loads((options.folder / "manifest.json").read_text()):
        if options.names and table["name"] not in options.names:
            continue
        spec = Spec(
            data=options.folder / f"{table['name']}.parquet",
            target=table["target"],
            task="regression" if table.get("task") == "regression" else None,
            trials=options.trials,
            seed=options.seed,
            workers=0,
            no_report=True,
        )
        measured = pipeline.run(spec).evaluation
        lines = [f"{finding.kind}: {finding.message}" for finding in measured.findings]
        print(
            table["name"], *(lines + measured.failures or ["no findings"]), sep="\n  ", flush=True
        )


if __name__ == "__main__":
    main()
