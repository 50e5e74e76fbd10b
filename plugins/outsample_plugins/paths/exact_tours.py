"""Provably shortest tours, from the HiGHS solver in SciPy."""

import numpy as np

from outsample.api import Array
from outsample_plugins.paths import geometry

CITIES_FOR_PROCESSES = 3000  # in all; fewer do not repay starting them


def shortest_tours(instances: list[Array]) -> list[Array]:
    from joblib import Parallel, delayed

    jobs = -1 if sum(map(len, instances)) > CITIES_FOR_PROCESSES else 1
    return list(Parallel(jobs)(delayed(shortest_tour)(points) for points in instances))


def shortest_tour(points: Array) -> Array:
    """Choose two edges at each city, and forbid each smaller loop that results, until none does.

    The linear relaxation finds most of those loops cheaply. Its reduced costs then rule out the
    edges that no tour within `slack` of its bound can use, which leaves a small integer program.

    >>> shortest_tour(np.array([[0, 0], [1, 1], [0, 1], [1, 0]])).tolist()
    [0, 2, 1, 3]
    """
    from scipy import sparse
    from scipy.optimize import linprog
    from scipy.sparse.csgraph import connected_components, depth_first_order

    count, (first, second) = len(points), np.triu_indices(len(points), 1)
    costs = geometry.distances(points)[first, second]
    costs = 1000 * costs / (costs.mean() or 1)
    degrees = sparse.csc_array(
        (np.arange(count)[:, None] == first) | (np.arange(count)[:, None] == second), dtype=float
    )
    inner, sizes = [np.zeros(len(costs), bool)], [0]

    def solved(edges: Array, whole: bool) -> tuple[Array, Array]:
        """The solver's result on these edges, and the graph of those that it chose."""
        while True:
            cuts = sparse.csc_array(np.array(inner)[:, edges], dtype=float)
            options = {"mip_rel_gap": 0.0} if whole else {"presolve": False}
            result = linprog(
                costs[edges],
                cuts,
                sizes,
                degrees[:, edges],
                np.full(count, 2),
                (0, 1),
                integrality=int(whole),
                options=options,
            )
            if not result.success:
                return result, None
            known = len(sizes)
            for least in (0.99, 0.6, 0.4, 1e-5):
                used = edges[result.x > least]
                links = np.ones(len(used)), (first[used], second[used])
                loops, loop = connected_components(
                    graph := sparse.csr_array(links, (count, count)), False
                )
                for members in loop == np.arange(loops if loops > 1 else 0)[:, None]:
                    within = members[first] & members[second]
                    if result.x @ within[edges] > members.sum() - 0.999:
                        inner.append(within)
                        sizes.append(members.sum() - 1)
                if whole:
                    break
            if len(sizes) == known:
                return result, graph

    relaxed, graph = solved(np.arange(len(costs)), whole=False)
    slack = 0.015 * relaxed.fun + 1e-6
    while graph is None or graph.nnz != count:
        result, graph = solved(np.flatnonzero(relaxed.lower.marginals <= slack), whole=True)
        if graph is None:
            slack *= 3
        elif result.fun - relaxed.fun > slack:
            slack, graph = result.fun - relaxed.fun + 1e-6, None
    return depth_first_order(graph, 0, directed=False)[0]
