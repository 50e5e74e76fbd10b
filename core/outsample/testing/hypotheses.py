"""The checks of a hypothesis class."""

import math
import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from outsample.api import (
    Array,
    Features,
    HypothesisClass,
    Loss,
    Offer,
    Optimizer,
    Parametric,
    Problem,
    Sample,
)
from outsample.data.dataset import shape_of
from outsample.registry import Registry
from outsample.testing import examples
from outsample.testing.examples import require
from outsample.training.triples import valid_triples


def _cases(part: HypothesisClass, seconds: float = math.inf) -> Iterator[tuple[Problem, Optimizer]]:
    """A problem of each task that it suits, with the optimizer that needs the most of it."""
    registry, found = Registry(), False
    for dataset in (
        d for outcome in part.outcomes for d in examples.datasets(outcome, part.column_kind)
    ):
        task, shape = dataset.problem.task, shape_of(dataset.problem, dataset.rows)
        for start in part.starts(shape):
            part.configured(start.parameters)
        require(part.seconds(shape) > 0, "its guess at its seconds is not positive")
        others = registry.all(Loss)
        losses = [examples.default_loss(task), None]
        losses += [loss for loss in others if loss.outcome == task.outcome and not loss.task]
        triples = valid_triples([part], losses, registry.all(Optimizer))
        if triples and not part.unsuited(shape):
            triple = min(triples, key=lambda triple: list(Offer).index(triple.optimizer.needs))
            brief = (
                {"epochs": 2}
                if Offer.TENSORS in part.offers(triple.loss) and "epochs" in dict(triple.optimizer)
                else {}
            )
            found = True
            yield (
                examples.problem(dataset, part.representation, triple.loss, seconds),
                triple.optimizer.configured(brief),
            )
    require(found or not {"class", "number"} & set(part.outcomes), "it is in no valid triple")


def _predict(part: HypothesisClass, state: Any, problem: Problem, rows: int | None = None) -> Array:
    assert problem.held_out is not None
    return np.asarray(part.predict(state, problem.held_out.take(slice(rows)).features))


def deadline(part: HypothesisClass) -> None:
    for library in part.requires:
        import_module(library)
    for problem, optimizer in _cases(part, seconds=0):
        examples.prompt(partial(part.train, problem, optimizer))


def shapes(part: HypothesisClass) -> None:
    for problem, optimizer in _cases(part):
        state = part.train(problem, optimizer)
        scores, expected = _predict(part, state, problem), (examples.HELD_OUT, len(problem.offset))
        require(scores.shape == expected, f"it predicted {scores.shape} in place of {expected}")
        require(np.isfinite(scores).all(), "it predicted NaN or infinity")
        alone = _predict(part, state, problem, rows=1)
        require(np.allclose(alone, scores[:1], atol=1e-4), "a row's answer depends on other rows")


def gradients(part: HypothesisClass) -> None:
    if not isinstance(part, Parametric):
        return
    random = np.random.default_rng(0)
    for problem, _ in _cases(part):
        inputs, outputs = part.expand(problem.train.features.matrix), len(problem.offset)
        start = part.initial(inputs.shape[1], outputs, random)
        at, moves = random.normal(start, 0.3), 1e-5 * random.normal(size=(8, len(start)))
        swarm = part.forward(at + moves, inputs, outputs)
        alone = part.forward(at + moves[0], inputs, outputs)
        require(np.allclose(swarm[0], alone), "forward treats a member of a swarm differently")
        if Offer.GRADIENTS in part.offers(problem.loss):
            raw, pullback = part.backward(at, inputs, outputs, None)
            require(np.allclose(raw, part.forward(at, inputs, outputs)), "its two passes disagree")
            upstream = random.normal(size=raw.shape)
            changes = ((swarm - part.forward(at - moves, inputs, outputs)) * upstream).sum((1, 2))
            examples.matches_differences(moves @ pullback(upstream) / 1e-5, changes / 2e-5, 1e-3)


def constraints(part: HypothesisClass) -> None:
    if (form := part.constrained()) is None:
        return
    for problem, optimizer in _cases(form):
        given = problem.train.features
        if problem.classes > 2 or not isinstance(given.matrix, np.ndarray):
            continue
        # The target falls with this feature, so that a rule which ignores the constraint does too.
        against = -problem.train.truth.values[:, -1:].astype(np.float32)
        against = (against - against.mean()) / against.std()
        features = Features.joined([given, Features(against, increasing=np.array([True]))])
        train = Sample(features, problem.train.truth)
        problem = replace(problem, train=train, held_out=train)
        state, scores = form.train(problem, optimizer), []
        for value in (-3, 0, 3):
            matrix = np.column_stack([given.matrix, np.full_like(against, value)])
            scores.append(form.predict(state, replace(features, matrix=matrix)))
        require(np.diff(scores, axis=0).min() > -1e-9, "its scores fall with an increasing feature")


def paths(part: HypothesisClass) -> None:
    for problem, optimizer in (
        _cases(part) if part.overrides(HypothesisClass, "predict_path") else ()
    ):
        state, rows = part.train(problem, optimizer), problem.train.features.take([0, 0, 1, 2, 2])
        same = np.allclose(part.predict_path(state, rows), part.predict(state, rows), atol=1e-4)
        require(same, "predict_path and predict disagree")


def repeatability(part: HypothesisClass) -> None:
    first, second = (
        [_predict(part, part.train(*case), case[0]) for case in _cases(part)] for _ in range(2)
    )
    require(all(map(np.array_equal, first, second)), "one seed gave two models")


def save_and_load(part: HypothesisClass) -> None:
    for problem, optimizer in _cases(part):
        state = pickle.loads(pickle.dumps(part.train(problem, optimizer)))
        with tempfile.TemporaryDirectory() as folder:
            part.save(state, Path(folder))
            pickled = [p.name for p in Path(folder).rglob("*") if _is_pickle(p)]
            require(not pickled, f"it saved a pickle, which runs code when loaded: {pickled}")
            loaded = part.load(Path(folder))
        same = np.allclose(_predict(part, loaded, problem), _predict(part, state, problem))
        require(same, "it predicts differently once saved and loaded")


def _is_pickle(path: Path) -> bool:
    return path.is_file() and path.read_bytes()[:2] in {bytes([0x80, v]) for v in range(2, 6)}


def inputs_unchanged(part: HypothesisClass) -> None:
    for problem, optimizer in _cases(part):
        with examples.unchanged(problem.train, problem.held_out):
            _predict(part, part.train(problem, optimizer), problem)


CHECKS = {
    "deadline": deadline,
    "shapes": shapes,
    "gradients": gradients,
    "constraints": constraints,
    "paths": paths,
    "repeatability": repeatability,
    "save and load": save_and_load,
    "inputs unchanged": inputs_unchanged,
}
