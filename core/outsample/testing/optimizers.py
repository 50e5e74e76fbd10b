"""The checks of an optimizer, on the objective of an installed class that offers what it needs."""

import math
from collections.abc import Callable
from importlib import import_module

import numpy as np

from outsample.api import Array, HypothesisClass, Loss, Objective, Optimizer, Problem
from outsample.registry import Registry
from outsample.testing import examples
from outsample.testing.examples import require
from outsample.training.triples import valid_triples

CALLS_PAST_DEADLINE = 25


def _train(
    part: Optimizer,
    seconds: float = math.inf,
    around: Callable[[Objective], Array] | None = None,
) -> tuple[Array, Problem]:
    """Held-out predictions of a rule that the optimizer found, through `around` if given."""

    class Watched(Optimizer):
        def minimize(self, objective: Objective) -> Array:
            return (around or part.minimize)(objective)

    registry = Registry()
    triples = valid_triples(
        registry.all(HypothesisClass),
        [loss for loss in registry.all(Loss) if not loss.task],
        [part],
    )
    require(triples, f"no installed class offers {part.needs}")
    hypothesis, loss = triples[0].hypothesis, triples[0].loss
    assert loss is not None
    dataset = examples.datasets(loss.outcome)[0]
    problem = examples.problem(dataset, hypothesis.representation, loss, seconds)
    assert problem.held_out is not None
    scores = hypothesis.predict(hypothesis.train(problem, Watched()), problem.held_out.features)
    return loss.link.predictions(scores), problem


def deadline(part: Optimizer) -> None:
    calls: list[str] = []

    def counting(objective: Objective) -> Array:
        def count(name: str) -> None:
            method = getattr(objective, name)

            def counted(*arguments: Array) -> Array:
                calls.append(name)
                require(len(calls) <= CALLS_PAST_DEADLINE, "stopped by the check")
                return method(*arguments)

            setattr(objective, name, counted)

        for name in ("values", "gradient", "value_and_gradient"):
            count(name)
        return part.minimize(objective)

    for library in part.requires:
        import_module(library)
    examples.prompt(lambda: _train(part, 0, counting))
    if len(calls) > CALLS_PAST_DEADLINE:
        raise examples.OverrunError("it goes on using the objective once `expired()` is true")


def shapes(part: Optimizer) -> None:
    def compared(objective: Objective) -> Array:
        found = part.minimize(objective)
        if hasattr(objective, "start"):
            require(np.shape(found) == objective.start.shape, f"it gave shape {np.shape(found)}")
        return found

    predictions, problem = _train(part, around=compared)
    assert problem.loss is not None and problem.held_out is not None
    truth = problem.held_out.truth
    constant = problem.loss.risk(np.tile(problem.constant, (len(truth), 1)), truth)
    require(problem.loss.risk(predictions, truth) < constant, "it does not beat a constant")


def repeatability(part: Optimizer) -> None:
    require(np.array_equal(_train(part)[0], _train(part)[0]), "one seed gave two results")


def inputs_unchanged(part: Optimizer) -> None:
    def guarded(objective: Objective) -> Array:
        with examples.unchanged(getattr(objective, "start", None), objective.problem.train):
            return part.minimize(objective)

    _train(part, around=guarded)


CHECKS = {
    "deadline": deadline,
    "shapes": shapes,
    "repeatability": repeatability,
    "inputs unchanged": inputs_unchanged,
}
