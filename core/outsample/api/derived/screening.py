"""Keeps, of very many features, those that go with the target."""

import numpy as np

from outsample.api.arrays import Array
from outsample.api.encoder import Features
from outsample.api.hypothesis import Shape
from outsample.api.problem import Sample

MOST_FEATURES = 300


def width(shape: Shape) -> int:
    """About how many features are kept."""
    return shape.width if shape.width <= 2 * MOST_FEATURES else MOST_FEATURES


def kept(train: Sample) -> Array:
    levels = train.features.levels
    if len(levels) <= 2 * MOST_FEATURES:
        return np.arange(len(levels))
    scores = relevance(train)
    scores[levels > 2] = np.inf  # a code's size says little about its worth
    return np.sort(np.argsort(-scores, kind="stable")[:MOST_FEATURES])


def relevance(train: Sample) -> Array:
    """How closely each feature's value, or its distance from the mean, goes with the target."""
    sample = train.take(slice(None, None, 1 + len(train.truth) // 5000))
    target = (sample.truth.values - sample.truth.values.mean(axis=0)).astype(np.float32)

    def strength(block: Array) -> Array:
        block = block - block.mean(axis=0)
        return np.linalg.norm(target.T @ block, axis=0) / (np.linalg.norm(block, axis=0) + 1e-20)

    values = np.clip(np.nan_to_num(sample.features.matrix), -1e15, 1e15)
    return np.maximum(strength(values), strength(np.abs(values - values.mean(axis=0))))


def columns(features: Features, kept: Array) -> Features:
    if len(kept) == len(features.levels):
        return features
    return features.select(kept)
