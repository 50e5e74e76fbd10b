"""A year of nightly runs with --time --refit, on a window of a world that keeps changing.

    python benchmarks/nights.py FOLDER [--nights 365] [--seed 0]

Each night runs the real flow, and its champion then answers the next day's rows. Every ninth
night's file is broken. The served loss is set beside that of always taking the newest sound model.
"""

import argparse
import os
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

WINDOW, ROWS_A_DAY, DAYS_BETWEEN_CHANGES = 180, 8, 55
INPUTS = ["a", "b", "c", "d"]
BREAKAGES = {
    "shuffled target": lambda rows, random: rows.assign(y=random.permutation(rows["y"])),
    "lost column": lambda rows, random: rows.drop(columns="a"),
    "blank column": lambda rows, random: rows.assign(a=np.nan),
    "shuffled column": lambda rows, random: rows.assign(a=random.permutation(rows["a"])),
    "zeroed column": lambda rows, random: rows.assign(b=0),
}


def world(days: int, random: np.random.Generator) -> pd.DataFrame:
    """A plane, in which "c" or "d" gains a new and large effect every so often."""
    day = np.repeat(np.arange(days), ROWS_A_DAY)
    rows = pd.DataFrame(random.normal(size=(len(day), len(INPUTS))), columns=INPUTS)
    effects = np.tile([6.0, -4.0, 0.0, 0.0], (days, 1))
    for change in range(WINDOW + 10, days, DAYS_BETWEEN_CHANGES):
        effects[change:, random.integers(2, 4)] = random.choice([-25, -10, 10, 25])
    target = (rows.to_numpy() * effects[day]).sum(axis=1) + random.normal(0, 3, len(day))
    return rows.assign(y=target, day=pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"))


def main(folder: Path, nights: int, seed: int) -> None:
    os.environ["OUTSAMPLE_HOME"] = str(folder / ".outsample")
    from outsample_flows.orchestration.server import prefect_service

    random, breakages, data = np.random.default_rng(seed), cycle(BREAKAGES), folder / "window.csv"
    rows = world(WINDOW + nights, random)
    spec = {"data": str(data), "target": "y", "time": "day", "refit": True, "no_report": True}
    spec |= {"hypothesis": ["linear", "lightgbm"], "trials": 2, "workers": 0}
    folder.mkdir(parents=True, exist_ok=True)
    counts, served, best = Counter[str](), [], []
    with prefect_service() as prefect:
        prefect.start()
        from outsample_flows import train
        from outsample_flows.prediction.models import open_model

        with prefect.in_use(set()):
            for night in range(nights):
                window = rows[night * ROWS_A_DAY : (end := (night + WINDOW) * ROWS_A_DAY)]
                kind = next(breakages) if night % 9 == 8 else "sound"
                BREAKAGES.get(kind, lambda rows, _: rows)(window, random).to_csv(data, index=False)
                result = train(spec)
                counts[f"{kind}, {'promoted' if result.promoted else 'held back'}"] += 1
                model = open_model(result.model_uri) if kind == "sound" or result.promoted else None
                if result.promoted:
                    champion = model
                if kind == "sound":
                    newest = model
                if result.promoted != (kind == "sound"):
                    print(f"night {night}, {kind}: {result.promotion.reason}", flush=True)
                tomorrow = rows[end : end + ROWS_A_DAY]
                for losses, each in ((served, champion), (best, newest)):
                    losses.append(np.mean((each.predict(tomorrow) - tomorrow["y"]) ** 2))
    print(*(f"{count:4}  {what}" for what, count in sorted(counts.items())), sep="\n")
    print(f"served {np.mean(served):.2f}, always the newest {np.mean(best):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
