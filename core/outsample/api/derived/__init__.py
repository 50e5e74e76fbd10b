"""Features that trees find hard to build for themselves. They are learned inside the fold.

A training row's features never use its own target, and none is made from a feature that is
`increasing`. Each family is a module with `learn`, which
also gives the training rows' features, `derive` for other rows, and `sources`.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from outsample.api.arrays import Array, Arrays
from outsample.api.derived import counts, means, neighbors, pairs, screening
from outsample.api.encoder import Features
from outsample.api.hypothesis import Shape
from outsample.api.problem import Problem, Sample

MOST_LEVELS = 250  # of a category that trees split on directly; more are always replaced by means


class Derivation(BaseModel):
    """Says which features to derive from codes. A `Booster` is one; any class may use one."""

    pairs: NonNegativeInt = 0
    """How many random products, ratios and differences of numbers to add."""
    target_encoding: bool = False
    """Replace each category by the mean target of its other rows."""
    counts: bool = True
    """Replace a category of many levels by how many other rows have its level, and their mean
    target. A level that only one row has then counts too."""
    crosses: NonNegativeInt = 0
    """How many pairs, and then triples, of the most useful categories to count and average."""
    neighbors: NonNegativeInt = 0
    """Add the answers of the nearest other rows, along this many of the most useful numbers."""

    def derived_width(self, shape: Shape) -> int:
        """About how many features there are in all."""
        crosses = min(self.crosses, counts.combinations(shape))
        near = neighbors.width(shape.classes) if self.neighbors else 0
        return (
            screening.width(shape) + self.pairs + crosses * (1 + means.width(shape.classes)) + near
        )

    def derived_seconds(self, shape: Shape) -> float:
        """About what deriving them takes, as measured on the benchmark's tables."""
        pilot = 0.03 * bool(self.crosses or self.neighbors)
        crossing = 2.5e-7 * min(self.crosses, counts.combinations(shape))
        searching = (8e-6 + 0.1 / (shape.rows + 2000)) * bool(self.neighbors)
        return pilot + shape.rows * (crossing + searching)

    def importance(self, problem: Problem) -> Array:
        """How useful each feature is, from 0 up. It chooses those to cross, or to measure along."""
        return screening.relevance(problem.train) ** 2

    def derive(self, problem: Problem) -> tuple["Derived", Problem]:
        """What is learned from the training rows, and the problem with the derived features."""
        learned, features = _learn(problem, self)
        held_out = problem.held_out
        if held_out is not None:
            held_out = Sample(learned.features(held_out.features), held_out.truth)
        train = Sample(features, problem.train.truth)
        return learned, replace(problem, train=train, held_out=held_out)


@dataclass(frozen=True)
class Derived:
    """What was learned, for rows other than the training rows."""

    arrays: Arrays
    indexes: dict[str, Any] = field(default_factory=dict, compare=False)
    """Built from the arrays on first use."""

    def features(self, given: Features) -> Features:
        state = self.arrays
        given = screening.columns(given, state["kept"])
        features = _with_counts(state, given, counts.derive(state, "counts", given))
        features = _assembled(state, given, features, means.derive(state, given))
        blocks = counts.derive(state, "crosses", given)
        blocks += neighbors.derive(state, features, self.indexes)
        return Features.joined([features, *map(Features, blocks)])

    def sources(self) -> list[set[int]]:
        """For each feature, the positions of the encoded features that it is made from."""
        return [set(self.arrays["kept"][list(each)].tolist()) for each in _sources(self.arrays)]


def _learn(problem: Problem, wanted: Derivation) -> tuple[Derived, Features]:
    state = {"kept": screening.kept(problem.train)}
    given, truth = screening.columns(problem.train.features, state["kept"]), problem.train.truth
    random = np.random.default_rng(problem.seed)
    state |= pairs.learn(given, wanted.pairs, random)
    many = given.levels > MOST_LEVELS
    counting = many & wanted.counts
    averaged = (given.levels > 2 if wanted.target_encoding else many) & ~counting
    learned, blocks = means.learn(problem, given, averaged, random)
    state |= learned
    singles = [(at,) for at in np.flatnonzero(counting).tolist()]
    learned, counted = counts.learn(problem, given, "counts", singles, random)
    state |= learned
    features = _assembled(state, given, _with_counts(state, given, counted), blocks)
    if not (wanted.crosses or wanted.neighbors):
        return Derived(state), features

    gains = wanted.importance(replace(problem, train=Sample(features, truth), held_out=None))
    by_column = np.zeros(len(given.levels))
    for gain, sources in zip(gains, _sources(state), strict=True):
        by_column[list(sources)] += gain
    crossed = counts.most_useful(given, by_column, wanted.crosses)
    learned, blocks = counts.learn(problem, given, "crosses", crossed, random)
    near, answers = neighbors.learn(problem, features, gains, wanted.neighbors, random)
    joined = Features.joined([features, *map(Features, blocks + answers)])
    return Derived(state | learned | near), joined


def _with_counts(state: Arrays, given: Features, blocks: list[Array]) -> Features:
    """A category's count takes the place of its code."""
    if not blocks:
        return given
    at, matrix, levels = state["counts"][:, 0], given.matrix.copy(), given.levels.copy()
    matrix[:, at], levels[at] = np.column_stack([block[:, 0] for block in blocks]), 0
    counted = Features(matrix, levels, given.increasing)
    return Features.joined([counted, *(Features(block[:, 1:]) for block in blocks)])


def _assembled(state: Arrays, given: Features, counted: Features, blocks: list[Array]) -> Features:
    """Where a category has its means, its code is left as a quantity: its rank by frequency."""
    levels = counted.levels.copy()
    levels[state["encoded"]] = 0
    blocks = blocks + pairs.derive(state, given)
    return Features.joined([replace(counted, levels=levels), *map(Features, blocks)])


def _sources(state: Arrays) -> list[set[int]]:
    """As positions among the features that were kept."""
    first = [{at} for at in range(len(state["kept"]))] + counts.sources(state, "counts", skip=1)
    first += means.sources(state) + pairs.sources(state)
    return first + counts.sources(state, "crosses") + neighbors.sources(state, first)
