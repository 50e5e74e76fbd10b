"""No optimizer can find a rule that is not in the class: XOR needs the product of its inputs."""

import numpy as np
from sklearn.metrics import log_loss

from outsample import AutoClassifier

X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
y = X[:, 0] ^ X[:, 1]
OPTIMIZERS = ["lbfgs", "gradient_descent", "momentum", "adam", "adamw", "cma_es"]
OPTIMIZERS += ["pso_global", "pso_local", "pso_binary"]


def show(title: str, model: AutoClassifier) -> None:
    model.fit(X, y)
    loss = log_loss(y, model.predict_proba(X))
    print(f"{title:28} log loss {loss:.3f}  accuracy {model.score(X, y):.2f}")


if __name__ == "__main__":
    print(f"Chance is a log loss of {np.log(2):.3f}.")
    for optimizer in OPTIMIZERS:
        plain = AutoClassifier(
            hypothesis="linear:interactions=false", optimizer=optimizer, trials=1, workers=0
        )
        show(f"linear by {optimizer}", plain)
    show("linear with the product", AutoClassifier(hypothesis="linear:interactions=true", trials=1))
    show("the default search", AutoClassifier(trials=10))
