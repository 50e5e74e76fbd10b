"""The checks of an ensembler, on made-up predictions of numbers and of classes."""

from collections.abc import Iterator

import numpy as np

from outsample.api import Array, Ensembler, Link, Scorer, weighted_mean
from outsample.testing.examples import datasets, require, unchanged


def _cases() -> Iterator[tuple[list[Array], Scorer]]:
    random = np.random.default_rng(0)
    for dataset in (*datasets("number"), *datasets("class")):
        truth, loss = dataset.rows.truth, dataset.problem.loss
        link = Link.LOGIT if truth.labels else Link.IDENTITY
        each = [link.predictions(random.normal(truth.values, noise)) for noise in (3, 0.3, 1, 0.4)]
        yield each, Scorer(loss, truth)
        yield each[:1], Scorer(loss, truth)


def weights(part: Ensembler) -> None:
    for each, scorer in _cases():
        with unchanged(*each):
            found = np.asarray(part.weights(each, scorer))
        require(
            found.shape == (len(each),), f"it gave {found.shape} weights for {len(each)} trials"
        )
        require(found.min() >= 0, "it gave a weight below 0")
        require(np.isclose(found.sum(), 1), f"its weights sum to {found.sum():g}")
        require(part.averages or found.max() == 1, "it averages, but says that it does not")
        worst = max(map(scorer, each))
        require(scorer(weighted_mean(each, found)) <= worst + 1e-9, "it is worse than every trial")
        require(0 <= part.share(each[0], each[-1], scorer) <= 1, "its share is not from 0 to 1")


def repeatability(part: Ensembler) -> None:
    for each, scorer in _cases():
        same = np.array_equal(part.weights(each, scorer), part.weights(each, scorer))
        require(same, "it gave two answers for the same predictions")


CHECKS = {"weights": weights, "repeatability": repeatability}
