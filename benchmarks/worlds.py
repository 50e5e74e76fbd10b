"""Generated data whose truth is known, for simulate.py.

A world is a function of a random generator and a number of rows. Its table's target is "y".
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

HORIZON = 10


def inputs(random, rows):
    frame = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    return frame.assign(kind=random.choice(list("pqrs"), rows))


def signal(frame):
    return frame["a"] - 0.7 * frame["b"] + 0.3 * frame["a"] * frame["c"] + (frame["kind"] == "p")


def days(rows):
    return pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(rows), "D")


def persistent(random, rows, memory):
    """A stationary autoregression of unit variance."""
    shocks = random.normal(size=rows + 200) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks)[200:]


def numbers(random, rows):
    """Noise that grows with one input."""
    frame = inputs(random, rows)
    return frame.assign(y=signal(frame) + random.normal(size=rows) * np.exp(frame["a"] / 4))


def classes(random, rows):
    frame = inputs(random, rows)
    return frame.assign(y=1.5 * signal(frame) + random.logistic(size=rows) > 0)


def faint_numbers(random, rows):
    frame = inputs(random, rows)
    return frame.assign(y=0.3 * signal(frame) + random.normal(size=rows))


def faint_classes(random, rows):
    frame = inputs(random, rows)
    return frame.assign(y=0.5 * signal(frame) + random.logistic(size=rows) > 0)


def noise(random, rows):
    y = random.normal(size=rows)
    return inputs(random, rows).assign(y=y if random.random() < 0.5 else y > 0)


def groups(random, rows):
    """Ten rows for each patient, who has an effect of their own and can be told by "d"."""
    who = np.arange(rows) // 10
    frame = inputs(random, rows).assign(patient=who, d=random.normal(size=rows)[who])
    effect = random.normal(size=rows)[who]
    return frame.assign(y=signal(frame) + effect + 0.7 * random.normal(size=rows))


def unnamed_groups(random, rows):
    """Thirty rows for each of them, under a name that says nothing."""
    who = np.arange(rows) // 30
    traits = {name: random.normal(size=rows)[who] for name in "de"}
    frame = inputs(random, rows).assign(f7=random.permutation(rows)[who], **traits)
    effect = 1.5 * random.normal(size=rows)[who]
    return frame.assign(y=signal(frame) + effect + 0.7 * random.normal(size=rows))


def categories(random, rows):
    """An ordinary category with a strong effect, a count, and a date that means nothing."""
    product = random.integers(25, size=rows)
    frame = numbers(random, rows).assign(
        product=[f"p{number}" for number in product],
        age=random.integers(18, 80, rows),
        sold=random.permutation(days(rows)),
    )
    return frame.assign(y=frame["y"] + 2 * random.normal(size=25)[product] + frame["age"] / 20)


def trend(random, rows):
    frame = numbers(random, rows).assign(day=days(rows))
    return frame.assign(y=frame["y"] + 12 * np.arange(rows) / rows)


def overlapping(random, rows):
    """Slow inputs, and a target that sums the shocks of the next ten days."""
    frame = inputs(random, rows).assign(**{name: persistent(random, rows, 0.9) for name in "abc"})
    shocks = np.convolve(random.normal(size=rows + HORIZON - 1), np.ones(HORIZON), "valid")
    frame = frame.assign(day=days(rows), known=days(rows + HORIZON)[HORIZON:])
    return frame.assign(y=signal(frame) + shocks / np.sqrt(HORIZON))


def random_walk(random, rows):
    close = 100 * np.exp(np.cumsum(random.normal(0, 0.01, rows)))
    high, low = close * np.exp(np.abs(random.normal(0, 0.004, (2, rows))) * [[1], [-1]])
    return pd.DataFrame({"day": days(rows), "y": close, "high": high, "low": low})


def steady(random, rows):
    """In time, with a month column, and nothing that changes."""
    frame = numbers(random, rows).assign(day=days(rows))
    return frame.assign(month=frame["day"].dt.month)


def leak(random, rows):
    """In turn: the target rescaled with noise, its label 3% wrong, and a column that it blanks."""
    sort = random.integers(3)
    frame = (numbers if sort == 0 else classes)(random, rows)
    y = frame["y"]
    if sort == 0:
        return frame.assign(planted=np.exp((y + random.normal(0, 0.1 * y.std(), rows)) / 2))
    if sort == 1:
        return frame.assign(planted=np.where(y ^ (random.random(rows) < 0.03), "paid", "open"))
    return frame.assign(planted=np.where(y ^ (random.random(rows) < 0.02), np.nan, frame["e"]))


def shift(random, rows):
    """In the last fifth, one input moves by its standard deviation."""
    frame = steady(random, rows)
    return frame.assign(planted=random.normal(size=rows) + (np.arange(rows) >= 0.8 * rows))


def regime(random, rows):
    """From 70% of the way through, the effect of "a" is reversed."""
    frame = steady(random, rows)
    return frame.assign(y=frame["y"] - 2 * frame["a"] * (np.arange(rows) >= 0.7 * rows))
