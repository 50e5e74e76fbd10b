"""LightGBM's starting points. Their worth was set by hand, from `benchmarks/portfolio.py`."""

from collections.abc import Collection
from typing import Any

from outsample.api import Shape, Start

USUAL_ROWS = 25_000  # that they were measured on
LOG_LINK: dict[str, Any] = {"loss": "poisson", "max_bin": 511}  # for effects that multiply
RANDOM_SPLITS: dict[str, Any] = {"extra_trees": True, "max_bin": 63}


def starts(shape: Shape, fixed: Collection[str]) -> list[Start]:
    """`fixed` are the parameters that the user set, which must mean what they say."""
    larger = max(1.0, shape.rows / USUAL_ROWS) ** 0.5
    usual: dict[str, Any] = {"max_bin": 127}
    if larger > 1 and "num_leaves" not in fixed:
        usual["scale_leaves"] = True
    if "learning_rate" not in fixed:
        usual["max_learning_rate"] = 0.25

    def start(worth: float, rate: float, leaves: int, features: float, **more: Any) -> Start:
        loss = more.pop("loss", None)
        own = {"learning_rate": rate, "num_leaves": leaves, "feature_fraction": features}
        grows = "neighbors" in more  # among more rows, the neighbours are nearer
        return Start(own | usual | more, worth, loss=loss, grows=grows)

    few = shape.width <= 100  # among more, random pairs and splits rarely hit what matters
    categories = shape.columns.get("category", 0)
    coded = categories / len(shape.distinct)
    near = (1 - coded) * (1 if few else 0.3)
    # On a long table the first should come first, as the one fit that the least budget allows.
    # There, many classes are no reason to put it off.
    long = shape.rows > min(10_000 * shape.outputs, 30_000)
    many = shape.outputs if long else 1
    first = 0.12, 31 if shape.rows > 1000 else 12, 0.6
    if shape.width > 300:  # more trees, which each see fewer features, cost the same
        first = 0.1, 20, 0.3
    nearest = 1 + 45 * near * many * min(larger, 4)
    cautious: dict[str, Any] = {"min_samples_leaf": 20, "reg_lambda": 5.0}
    # On a short table a tree for each class costs little, and no other class is so like it.
    short = shape.rows * shape.outputs <= 30_000
    found = [
        start(400 * many if long else 60 * (shape.outputs if short else 1), *first),
        start(nearest, 0.12, 20 if long else 15, 0.5, neighbors=12, **(cautious if long else {})),
        start(25 if few else 5, 0.08, 24, 0.4, pairs=40, target_encoding=True, **RANDOM_SPLITS),
        start(8, 0.15, 6, 0.4, max_bin=1023),
        start((700 if long else 50) if shape.skewed else 10, 0.12, 31, 0.5, **LOG_LINK),
        start(30 if shape.skewed else 1, 0.06, 48, 0.4, min_samples_leaf=3, **LOG_LINK),
        start(10, 0.06, 24, 0.4, subsample=0.8, max_bin=255, **cautious),
        start(
            1 + 20 * near, 0.05, 31, 0.3, neighbors=8, pairs=20, target_encoding=True, max_bin=63
        ),
        start(1 + 15 * near, 0.12, 31, 0.4, neighbors=24, **RANDOM_SPLITS),
        start(10 if few else 2, 0.05, 31, 0.25, pairs=60, target_encoding=True, max_bin=255),
        start(5, 0.08, 64, 0.7, min_samples_leaf=4, extra_trees=True, max_bin=255),
        start(10, 0.04, 100, 0.5, min_samples_leaf=5, max_bin=511),
        start(1 + 8 * near, 0.1, 20, 0.5, neighbors=4, extra_trees=True),
    ]
    if shape.skewed:
        found.append(start(1 + 25 * near, 0.1, 20, 0.5, neighbors=8, **LOG_LINK))
    if shape.rows > 2000 and categories > 1:
        found += [
            start(20 + 100 * coded, 0.08, 24, 0.3, crosses=36, max_bin=63),
            start(4 + 10 * coded, 0.1, 10, 0.4, crosses=10, max_bin=255),
            start(40 * coded**2, 0.08, 31, 0.15, crosses=80, **RANDOM_SPLITS),
        ]
    return found
