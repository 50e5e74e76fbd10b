"""Writes two years of made-up daily sales, and the prices that are planned for two weeks more."""

import holidays
import numpy as np
import pandas as pd

random = np.random.default_rng(0)
days = pd.date_range("2025-01-01", "2027-01-14")
shops, items = ["airport", "harbour", "market", "station"], ["bread", "cake", "coffee", "juice"]
table = pd.MultiIndex.from_product([shops, items, days], names=["shop", "item", "day"]).to_frame(
    False
)

usual = table["item"].map({"bread": 3.0, "cake": 4.5, "coffee": 2.5, "juice": 3.5})
weeks = pd.factorize(table["shop"] + table["item"] + table["day"].dt.strftime("%G%V"))[0]
cut = random.choice([1, 0.9, 0.75], weeks.max() + 1, p=[0.75, 0.15, 0.1])[weeks]
table["price"] = (usual * cut).round(2)

size = np.repeat(random.lognormal(3.5, 0.7, len(shops) * len(items)), len(days))
weekday = np.array([0.9, 0.85, 0.9, 1, 1.2, 1.5, 0.7])[table["day"].dt.day_of_week]
year = 1 + 0.15 * np.sin(2 * np.pi * table["day"].dt.day_of_year / 365)
closed = table["day"].dt.date.isin(holidays.country_holidays("US", years=range(2025, 2028)))
table["units"] = random.poisson(size * weekday * year * cut**-2.5 * np.where(closed, 0.3, 1))

past = table["day"] <= "2026-12-31"
table[past].to_csv("sales.csv", index=False)
table[~past].drop(columns="units").to_csv("planned.csv", index=False)
