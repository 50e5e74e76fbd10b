"""The checks of a loss."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from outsample.api import Array, Link, Loss, Truth
from outsample.testing.examples import datasets, judges, matches_differences, require, unchanged


def _cases(loss: Loss) -> Iterator[tuple[Array, Truth]]:
    random = np.random.default_rng(0)
    for dataset in datasets(loss.outcome, loss=loss):
        truth, task = dataset.rows.truth, dataset.problem.task
        columns = {
            **truth.columns,
            **{name: random.uniform(1, 2, len(truth)) for name in loss.reads},
        }
        truth = replace(truth, weights=random.uniform(1, 2, len(truth)), columns=columns)
        if loss.reads or judges(loss, truth):
            guesses = loss.link.scores(task.guesses(truth, truth, loss))
            # Where predictions cannot be averaged, just any numbers may not be a prediction.
            free = task.blendable or loss.differentiable
            yield random.normal(size=guesses.shape) if free else guesses, truth


def shapes(loss: Loss) -> None:
    require(loss.outcome != "class" or loss.link is Link.LOGIT, "classes need link = Link.LOGIT")
    for scores, truth in _cases(loss):
        one, swarm = loss.link.predictions(scores), loss.link.predictions(np.stack([scores] * 3))
        if loss.per_row:
            got = np.shape(loss.values(one, truth))
            require(got == (len(truth),), f"values has shape {got} for {len(truth)} rows")
        risk = loss.risk(one, truth)
        require(np.shape(risk) == () and np.isfinite(risk), "its risk is not one finite number")
        risks = loss.risk(swarm, truth)
        require(np.shape(risks) == (3,), "it does not score each member of a swarm")
        require(np.allclose(risks, risk), "it scores a member of a swarm differently")
        if truth.values.shape == one.shape:
            require(loss.risk(truth.values, truth) < risk, "perfect predictions do not lower it")
        if loss.differentiable and (hessian := loss.curvature(scores, truth)) is not None:
            require(hessian.shape == scores.shape, "its curvature is not shaped as the scores")
            require((hessian >= 0).all(), "its curvature is negative")


def gradients(loss: Loss) -> None:
    for scores, truth in _cases(loss) if loss.differentiable else ():
        steps = 1e-6 * np.eye(scores.shape[1])[:, None, :]
        above, below = (
            loss.values(loss.link.predictions(scores + s), truth) for s in (steps, -steps)
        )
        matches_differences(loss.gradient(scores, truth), (above - below).T / 2e-6, 1e-4)


def repeatability(loss: Loss) -> None:
    for scores, truth in _cases(loss):
        first, second = (loss.risk(loss.link.predictions(scores.copy()), truth) for _ in range(2))
        require(np.array_equal(first, second), "the same predictions gave two losses")


def inputs_unchanged(loss: Loss) -> None:
    for scores, truth in _cases(loss):
        predictions = loss.link.predictions(scores)
        with unchanged(scores, predictions, truth):
            loss.risk(predictions, truth)
            if loss.differentiable:
                loss.gradient(scores, truth)
                loss.curvature(scores, truth)


CHECKS = {
    "shapes": shapes,
    "gradients": gradients,
    "repeatability": repeatability,
    "inputs unchanged": inputs_unchanged,
}
