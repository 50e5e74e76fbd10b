"""Every valid triple for tables trains, and beats the best constant on rows that it did not see."""

from dataclasses import replace

import numpy as np
import pytest

from outsample.api import HypothesisClass, Loss, Optimizer, Stopping
from outsample.registry import Registry
from outsample.testing import examples
from outsample.training.triples import valid_triples

REGISTRY = Registry()


@pytest.mark.parametrize("outcome", ["class", "number"])
@pytest.mark.parametrize(
    "hypothesis",
    [
        each
        for each in REGISTRY.all(HypothesisClass)
        if not each.costly
        and each.column_kind != "history"
        and {"class", "number"} & set(each.outcomes)
    ],
    ids=str,
)
def test_every_valid_triple_beats_the_baseline(hypothesis, outcome):
    losses = [loss for loss in REGISTRY.all(Loss) if loss.outcome == outcome]
    # Fewer steps than by default, to keep several hundred fits quick.
    brief = {"max_iter": 40, "epochs": 60}
    optimizers = [
        optimizer.configured({key: brief[key] for key, _ in optimizer if key in brief})
        for optimizer in REGISTRY.all(Optimizer)
    ]
    triples = valid_triples([hypothesis], [*losses, None], optimizers)
    assert bool(triples) == (outcome in hypothesis.outcomes)
    failures = []
    for dataset in examples.datasets(outcome):
        blank = examples.problem(dataset, hypothesis.representation, None)
        for triple in triples:
            judge = triple.loss or dataset.problem.loss
            if not examples.judges(judge, dataset.rows.truth):
                continue
            constant = dataset.problem.task.baseline(blank.train.truth, judge)
            problem = replace(blank, loss=triple.loss, constant=constant, stopping=Stopping())
            state = hypothesis.train(problem, triple.optimizer)
            scores, truth = hypothesis.predict(state, blank.held_out.features), blank.held_out.truth
            risk = judge.risk(triple.link.predictions(scores), truth)
            if not risk < judge.risk(np.tile(constant, (len(truth), 1)), truth):
                failures.append(f"{triple} on {len(truth.labels)} classes")
    assert not failures
