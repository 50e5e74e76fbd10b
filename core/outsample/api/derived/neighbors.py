"""The answers of a row's nearest other rows, along the numbers that matter most."""

from typing import Any

import numpy as np

from outsample.api.arrays import Array, Arrays, draw
from outsample.api.encoder import Features
from outsample.api.problem import Problem

NEAREST = (3, 16)  # each many are averaged
MOST_CLASSES = 32
CLIP = 4.0  # standard deviations
JITTER = 1e-3  # of a standard deviation. A k-d tree cannot split equal rows, and would scan them.
CLOSEST = 5 * JITTER  # nearer rows count as equal
SLACK = 2.0  # a neighbour may be this much farther again than the true one, to be found sooner
BLOCK_ROWS = 16_384
METRIC_STEPS, METRIC_STEP = 6, 0.6
METRIC_ROWS = 2000, 8000  # that the metric is judged on: a fiftieth of the rows, within these
CANDIDATES = 32  # the neighbours of each
POWERS = (1.5, 1.5, 2)  # of the squared distance, by which a neighbour counts less, in each round
NEGLIGIBLE = 0.02  # a weight, as a share of the largest, at which a column is left out


def width(classes: int) -> int:
    return 2 + len(NEAREST) * (min(classes, MOST_CLASSES) if classes > 2 else 1)


def learn(
    problem: Problem, features: Features, importance: Array, count: int, random: np.random.Generator
) -> tuple[Arrays, list[Array]]:
    """The `count` numbers of most `importance` may measure the distance."""
    useful = np.where((features.levels <= 2) & ~features.increasing, importance, 0)
    truth = problem.train.truth
    columns = np.argsort(-useful, kind="stable")[: min(count, np.count_nonzero(useful > 0))]
    if not len(columns) or len(truth) <= 2 * CANDIDATES:
        return {}, []
    sample = features.matrix[:: 1 + len(truth) // 20_000, columns]
    known = np.ma.masked_invalid(sample.astype(np.float64))
    state = {
        "near.columns": columns,
        "near.centre": known.mean(axis=0).filled(0),
        "near.spread": np.maximum(known.std(axis=0).filled(0), 1e-30),
        "near.weights": np.ones(len(columns)),
    }
    commonest = np.argsort(-problem.constant)[: 1 if problem.classes == 2 else MOST_CLASSES]
    answers = truth.values[:, commonest] - problem.constant[commonest]
    answers = (answers / (answers.std() or 1)).astype(np.float32)
    points, weights = _points(state, features), (useful[columns] / useful.max()) ** 0.25
    jitter = random.uniform(-JITTER, JITTER, points.shape)
    judges = int(np.clip(len(points) // 50, *METRIC_ROWS))
    for power in POWERS:
        judged = draw(np.arange(len(points)), judges, int(random.integers(2**31)))
        rows = _others(_tree(points * weights + jitter), judged, CANDIDATES, problem.threads)[1]
        weights = _metric(points, answers, truth.weights, judged, rows, weights, power)
    kept = weights > NEGLIGIBLE
    state = {key: each[kept] for key, each in (state | {"near.weights": weights}).items()}
    points = (points * weights + jitter)[:, kept]

    order = _tree(points).indices  # rows that lie together are then found in the processor's cache
    terms = np.column_stack([answers, np.ones(len(truth))]) * truth.weights[:, None]
    state["near.points"] = points[order].astype(np.float32)
    state["near.terms"] = (terms[order] / truth.weights.mean()).astype(np.float32)
    tree = _tree(state["near.points"])
    block = np.empty((len(truth), 2 + len(NEAREST) * len(commonest)), np.float32)
    for own in np.array_split(np.arange(len(truth)), 1 + len(truth) // BLOCK_ROWS):
        block[order[own]] = _summary(state, *_others(tree, own, max(NEAREST), problem.threads))
    return state, [block]


def _others(tree: Any, own: Array, count: int, threads: int) -> tuple[Array, Array]:
    """The distances and positions of the nearest rows, other than these themselves."""
    distances, rows = tree.query(tree.data[own], 1 + count, eps=SLACK, workers=threads)
    others = rows != own[:, None]
    others[others.all(axis=1), -1] = False
    return distances[others].reshape(-1, count), rows[others].reshape(-1, count)


def _metric(
    points: Array,
    answers: Array,
    row_weights: Array,
    judged: Array,
    rows: Array,
    weights: Array,
    power: float,
) -> Array:
    """Weights for the columns, by which the `judged` rows' neighbours better predict them.

    This is neighbourhood components analysis (Goldberger and others, 2004) with a diagonal metric,
    among the candidate `rows`. Each weight steps by the sign of its gradient, as in Rprop.
    """
    squares = np.square(points[rows] - points[judged, None], dtype=np.float32)
    theirs, scales = answers[rows], (weights**2).astype(np.float32)
    steps, last = np.full(len(scales), METRIC_STEP), np.zeros(len(scales))
    for _ in range(METRIC_STEPS):
        distances = squares @ scales + np.float32(CLOSEST**2)
        shares = (distances.min(axis=1, keepdims=True) / distances) ** power
        shares /= shares.sum(axis=1, keepdims=True)
        mean = (shares[:, None] @ theirs)[:, 0]
        errors = (mean - answers[judged]) * row_weights[judged, None].astype(np.float32)
        pulls = (theirs @ errors[:, :, None])[:, :, 0] - np.sum(mean * errors, 1, keepdims=True)
        signs = np.sign((shares * pulls / distances).ravel() @ squares.reshape(-1, len(scales)))
        steps[signs * last < 0] /= 2
        scales, last = scales * np.exp(steps * signs).astype(np.float32), signs
    return np.sqrt(scales / scales.max(), dtype=np.float64)


def derive(state: Arrays, features: Features, indexes: dict[str, Any]) -> list[Array]:
    if "near.points" not in state:
        return []
    if "near" not in indexes:
        indexes["near"] = _tree(state["near.points"])
    found = indexes["near"].query(_points(state, features), max(NEAREST), eps=SLACK)
    return [_summary(state, *found)]


def sources(state: Arrays, of_features: list[set[int]]) -> list[set[int]]:
    if "near.points" not in state:
        return []
    measured = set[int]().union(*(of_features[at] for at in state["near.columns"]))
    return [measured] * (2 + len(NEAREST) * (state["near.terms"].shape[1] - 1))


def _tree(points: Array) -> Any:
    from scipy.spatial import KDTree

    return KDTree(points, leafsize=32, balanced_tree=False)


def _points(state: Arrays, features: Features) -> Array:
    points = features.matrix[:, state["near.columns"]] - state["near.centre"]
    points /= state["near.spread"]
    points[np.isnan(points)] = 0
    return np.clip(points, -CLIP, CLIP, out=points) * state["near.weights"]


def _summary(state: Arrays, distances: Array, rows: Array) -> Array:
    """The means weigh each row by its inverse squared distance."""
    distances = np.maximum(distances, CLOSEST).astype(np.float32)
    terms, closeness = state["near.terms"][rows], distances[:, None, :] ** -2
    sums = [(closeness[:, :, :k] @ terms[:, :k])[:, 0] for k in NEAREST]
    means = [each[:, :-1] / np.maximum(each[:, -1:], 1e-30) for each in sums]
    return np.concatenate([distances[:, [0, -1]], *means], axis=1)
