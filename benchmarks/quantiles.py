"""How many held-out rows a model of the 0.9 quantile covers."""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from outsample import AutoRegressor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="a Parquet file")
    parser.add_argument("target")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--budget", type=float, default=10)
    arguments = parser.parse_args()
    inputs = pd.read_parquet(arguments.table)
    target, shares = inputs.pop(arguments.target), []
    for seed in range(arguments.splits):
        train, test, known, actual = train_test_split(
            inputs, target, test_size=1 / 3, random_state=seed
        )
        model = AutoRegressor(loss="quantile:q=0.9", budget=arguments.budget).fit(train, known)
        shares.append(np.mean(actual <= model.predict(test)))
    print(f"mean {np.mean(shares):.3f} of", *(f"{share:.3f}" for share in shares))


if __name__ == "__main__":
    main()
