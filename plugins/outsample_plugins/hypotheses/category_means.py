"""Gives a class that takes scaled inputs the counts and mean targets of its categories."""

from dataclasses import replace

import numpy as np

from outsample.api import Array, Arrays, Derivation, Derived, Features, Problem, Sample

CLIP = 4.0  # standard deviations


def learn(problem: Problem, crosses: int) -> tuple[Arrays, Problem]:
    """The problem's features include "category_codes", which these replace."""
    train, held_out = problem.train, problem.held_out
    if not train.features.levels.any():
        return {}, problem
    coded = replace(problem, train=Sample(_codes(train.features), train.truth), held_out=None)
    learned, derived = Derivation(target_encoding=True, crosses=crosses).derive(coded)
    values = _compressed(derived.train.features)
    state = learned.arrays | {"centre": values.mean(axis=0), "spread": values.std(axis=0) + 1e-6}
    return state, replace(
        problem,
        train=Sample(_joined(state, train.features, values), train.truth),
        held_out=held_out and Sample(features(state, held_out.features), held_out.truth),
    )


def features(state: Arrays, given: Features) -> Features:
    if not given.levels.any():
        return given
    return _joined(state, given, _compressed(Derived(state).features(_codes(given))))


def _codes(given: Features) -> Features:
    return given.select(given.levels > 0)


def _compressed(derived: Features) -> Array:
    """A count matters by its logarithm."""
    return np.arcsinh(np.nan_to_num(derived.matrix))


def _joined(state: Arrays, given: Features, values: Array) -> Features:
    standard = np.clip((values - state["centre"]) / state["spread"], -CLIP, CLIP)
    return Features.joined([given.select(given.levels == 0), Features(standard / 2)])
