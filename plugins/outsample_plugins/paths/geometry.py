"""Closed paths through points in the plane. A path is padded with -1, and points with NaN."""

import numpy as np

from outsample.api import Array

SIDES_AT_ONCE = 16


def sizes(points: Array) -> Array:
    return np.sum(~np.isnan(points[..., 0]), axis=-1)


def corners(paths: Array, points: Array) -> Array:
    """(..., rows, steps, 2). Padding repeats the first corner, which adds no length and no area."""
    paths = np.where(paths < 0, paths[..., :1], paths).astype(np.int64)
    return points[np.arange(len(points))[:, None], np.clip(paths, 0, sizes(points)[:, None] - 1)]


def lengths(paths: Array, points: Array) -> Array:
    at = corners(paths, points)
    return np.linalg.norm(at - np.roll(at, 1, axis=-2), axis=-1).sum(axis=-1)


def areas(paths: Array, points: Array) -> Array:
    """Positive for a path that runs counter-clockwise."""
    at = corners(paths, points)
    at = at - at[..., :1, :]
    return _cross(at, np.roll(at, -1, axis=-2)).sum(axis=-1) / 2


def are_tours(paths: Array, points: Array) -> Array:
    """Whether each path visits each of its points once."""
    steps = np.arange(paths.shape[-1])
    expected = np.where(steps < sizes(points)[:, None], steps, np.inf)
    visited = np.sort(np.where(paths < 0, np.inf, paths), axis=-1)
    return np.all(visited == expected, axis=-1) & (len(steps) >= sizes(points))


def is_simple(path: Array, points: Array) -> bool:
    """Whether it is a polygon: three different corners or more, and no sides that cross."""
    path = path[path >= 0].astype(np.int64)
    if len(path) < 3 or len(set(path)) < len(path):
        return False
    start, end = points[path], points[np.roll(path, -1)]
    for first in range(0, len(path), SIDES_AT_ONCE):
        a, b = (each[first : first + SIDES_AT_ONCE, None] for each in (start, end))
        if np.any(_parted(a, b, start, end) & _parted(start, end, a, b)):
            return False
    return True


def from_lowest(path: Array) -> Array:
    """The same closed path, starting at its lowest index."""
    return np.roll(path, -int(np.argmin(path))) if len(path) else path


def distances(points: Array) -> Array:
    return np.linalg.norm(points[:, None] - points, axis=-1)


def _parted(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Whether the line through a and b runs between c and d."""
    return _cross(b - a, c - a) * _cross(b - a, d - a) < 0


def _cross(first: Array, second: Array) -> Array:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
