"""Adds sentence embeddings to a search on made-up reviews. It downloads a model of 90 MB.

Further arguments go to `outsample run`, as in `--budget 120`.
"""

import sys

import numpy as np
import pandas as pd

from outsample_flows.cli import app

random = np.random.default_rng(0)
WORDS = {
    "good": "superb lovely reliable sturdy delightful flawless excellent charming splendid great",
    "bad": "awful flimsy broken dreadful useless shoddy disappointing terrible faulty poor",
}
THINGS = ["kettle", "lamp", "chair", "radio", "bicycle", "tent", "watch", "desk"]
FORMS = ["The {} is {}.", "I found this {} {}.", "After a week, my {} seems {}."]
rows = [
    (random.choice(FORMS).format(random.choice(THINGS), random.choice(words.split())), verdict)
    for verdict, words in WORDS.items()
    for _ in range(60)
]
pd.DataFrame(rows, columns=["review", "verdict"]).to_csv("reviews.csv", index=False)
encoder = "embeddings:model=sentence-transformers/all-MiniLM-L6-v2"
app(
    [
        "run",
        "reviews.csv",
        "--target=verdict",
        "--encoder",
        encoder,
        *(sys.argv[1:] or ["--budget=20"]),
    ]
)
