"""One network, found four ways: from four measurements, through ten units, to three species."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from outsample import AutoClassifier

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(parser.parse_args().seeds)
    birds = pd.read_csv(Path(__file__).with_name("penguins.csv")).dropna(subset=MEASUREMENTS)
    for optimizer in ("gradient_descent", "pso_global", "pso_local", "pso_binary"):
        accuracies, slowest = [], 0.0
        for seed in seeds:
            train, test = train_test_split(birds, stratify=birds["species"], random_state=seed)
            model = AutoClassifier(
                hypothesis="network:hidden=10,layers=1",
                optimizer=optimizer,
                trials=1,
                workers=0,
                random_state=seed,
            )
            began = time.perf_counter()
            model.fit(train[MEASUREMENTS], train["species"])
            slowest = max(slowest, time.perf_counter() - began)
            accuracies.append(model.score(test[MEASUREMENTS], test["species"]))
        print(f"{optimizer:17} accuracy {np.mean(accuracies):.3f}  slowest fit {slowest:.1f} s")


if __name__ == "__main__":
    main()
