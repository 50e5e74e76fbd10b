"""Writes made-up loans for the guide to a credit model: credit.csv, later.csv, new.csv."""

import numpy as np
import pandas as pd


def loans(rows: int, first: int) -> pd.DataFrame:
    random = np.random.default_rng(first)
    sex = random.choice(["female", "male"], rows)
    job = random.choice(["employed", "self-employed", "retired"], rows, p=[0.65, 0.2, 0.15])
    income = np.round(random.lognormal(10.5 + 0.35 * (sex == "male"), 0.45), -2)
    debt = np.round(random.lognormal(9, 0.7, rows), -2)
    late, age = random.poisson(0.6, rows), random.integers(21, 75, rows)
    risk = 1.8 * np.log(debt / income) + 0.9 * late - 0.02 * (age - 45)
    noise = random.logistic(size=rows) * np.where(job == "self-employed", 2, 0.7)
    columns = {"loan": first + np.arange(rows), "sex": sex, "age": age, "job": job}
    columns |= {"income": income.astype(int), "debt": debt.astype(int), "late_payments": late}
    return pd.DataFrame(columns).assign(defaulted=np.where(risk + noise > -0.8, "yes", "no"))


if __name__ == "__main__":
    loans(8000, 1).to_csv("credit.csv", index=False)
    loans(2000, 10_001).to_csv("later.csv", index=False)
    loans(3, 20_009).drop(columns="defaulted").to_csv("new.csv", index=False)
