"""Loan defaults, where a miss costs ten false alarms: the same search under two losses."""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from outsample import AutoClassifier


def made_up_loans(rows: int = 2000) -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(0)
    loans = pd.DataFrame({"debt": random.normal(size=rows), "late": random.poisson(1, rows)})
    return loans, loans["debt"] + loans["late"] + random.logistic(size=rows) > 3


def bill(alarms: np.ndarray, defaulted: pd.Series) -> float:
    return float(np.mean(10 * (defaulted & ~alarms) + (alarms & ~defaulted)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="*", help="FILE.parquet TARGET LABEL. Default: made up.")
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--splits", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.table:
        path, target, label = arguments.table
        loans = pd.read_parquet(path)
        defaulted = loans.pop(target).astype(str) == label
    else:
        loans, defaulted = made_up_loans()

    bills = []
    for seed in range(arguments.splits):
        train, test, known, actual = train_test_split(
            loans, defaulted, test_size=1 / 3, stratify=defaulted, random_state=seed
        )
        row = {"constant": min(bill(np.full(len(test), alarm), actual) for alarm in (True, False))}
        for loss in ("zero_one", "cost:fn=10,fp=1"):
            model = AutoClassifier(loss=loss, positive=True, trials=arguments.trials)
            row[loss] = bill(model.fit(train, known).predict(test), actual)
        bills.append(row)
    for name, amount in pd.DataFrame(bills).mean().items():
        print(f"{name:16} {amount:.3f} a loan")


if __name__ == "__main__":
    main()
