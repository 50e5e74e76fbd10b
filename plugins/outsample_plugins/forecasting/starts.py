"""Starting points of the classes for tables, where they learn across series.

Rows here overlap, so the neighbours' answers and the means of crossed categories would hold a
row's own. They were chosen by hand, on the benchmark's series.
"""

from typing import Any

from outsample.api import Shape, Start


def starts(shape: Shape) -> dict[str, list[Start]]:
    def trees(worth: float, rate: float, leaves: int, features: float, **more: Any) -> Start:
        usual = {"max_bin": 63, "min_samples_leaf": 50, "max_learning_rate": 0.3, "reg_lambda": 10}
        own = {"learning_rate": rate, "num_leaves": leaves, "feature_fraction": features}
        return Start(usual | own | more, worth)

    def network(worth: float, hidden: int, layers: int, rows: float, **more: Any) -> Start:
        epochs = max(3, min(60, round(rows / shape.rows)))
        batch = 128 if shape.rows < 5000 else 512
        optimizers = [f"shampoo:rate=0.02,weight_decay=0.3,batch={batch},epochs={epochs}"]
        parameters = {"hidden": hidden, "layers": layers, "alpha": 0.0, **more}
        return Start(parameters, worth, optimizers)

    return {
        "lightgbm": [
            trees(400, 0.15, 48, 0.4),
            trees(20, 0.1, 127, 0.3, extra_trees=True),
            trees(10, 0.05, 127, 0.5, max_bin=255),
        ],
        "network": [
            network(200, 64, 2, 300_000),
            network(20, 128, 3, 800_000),
            network(15, 64, 3, 600_000, pieces=True),
        ],
        "linear": [Start({"alpha": 10.0}, 2, ["lbfgs"])],
        "extra_trees": [Start(worth=0.01)],
        "random_forest": [Start(worth=0.01)],
        # These would search the training rows for every step of every forecast.
        "kernel_ridge": [],
        "knn": [],
    }
