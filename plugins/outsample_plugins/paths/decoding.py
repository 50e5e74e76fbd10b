"""Makes a valid tour from a cost for each edge. It knows nothing of where the costs come from.

Each decoder takes (cities, cities) `costs`, the negative logs of the chances that the edges belong,
and the true `distances`.
"""

import numpy as np

from outsample.api import Array

NEIGHBOURS = 5  # that local search may join to a city
BREADTH = (5, 3, 2)  # choices that it follows at the first exchanges of a chain; then one
DEPTH = 12


def greedy(costs: Array) -> Array:
    """Always on to the cheapest city not yet visited."""
    tour, barred = [0], np.zeros(len(costs))
    for _ in range(len(costs) - 1):
        barred[tour[-1]] = np.inf
        tour.append(int(np.argmin(costs[tour[-1]] + barred)))
    return np.array(tour)


def beam(costs: Array, distances: Array, width: int) -> Array:
    """Keeps the `width` likeliest paths, and ends with the shortest of them.

    A step pays for the edge that it takes, and for those that it gives up at the city it leaves.
    Of paths through the same cities to the same end, only the shortest goes on.
    """
    count = len(costs)
    forgone = -np.log(-np.expm1(-np.maximum(costs, 1e-4))).astype(np.float32)
    costs = costs.astype(np.float32) - forgone
    visiting, ending = np.random.default_rng(0).integers(2**62, size=(2, count))
    last, spent, length, key = np.zeros(1, int), np.zeros(1, np.float32), np.zeros(1), visiting[:1]
    barred, steps = np.where(np.arange(count) == 0, np.inf, 0).astype(np.float32)[None], []
    for left in range(count - 1, 0, -1):
        spent = spent + np.sum(forgone[last] * (barred == 0), axis=1) + forgone[last, 0]
        totals = (costs[last] + barred + spent[:, None]).ravel()
        most = min(2 * width, left * len(last))
        best = np.argpartition(totals, most - 1)[:most]
        parent, city = np.divmod(best, count)
        longer, keys = length[parent] + distances[last[parent], city], key[parent] ^ visiting[city]
        order = np.argsort(longer)
        kept = order[np.unique((keys ^ ending[city])[order], return_index=True)[1]]
        kept = kept[np.argsort(totals[best[kept]])[:width]]
        last, spent, length, key = city[kept], totals[best[kept]], longer[kept], keys[kept]
        barred = barred[parent[kept]]
        barred[np.arange(len(last)), last] = np.inf
        steps.append((parent[kept], last))
    at, tour = int(np.argmin(length + distances[last, 0])), [0]
    for parents, cities in reversed(steps):
        tour.append(cities[at])
        at = parents[at]
    return np.array(tour)


def local_search(costs: Array, distances: Array, kicks: int) -> Array:
    """From the greedy tour: Lin and Kernighan's chains of exchanges, along the cheapest edges.

    Each of the `kicks` swaps two stretches of the best tour so far, and mends the result.
    """
    count, random = len(costs), np.random.default_rng(0)
    ranked = np.argsort(costs + np.diag(np.full(count, np.inf)), axis=1)
    search = _Search(distances, ranked[:, : min(NEIGHBOURS, count - 1)].tolist())
    best = search.mended(greedy(costs).tolist(), list(range(count)))
    least = distances[best, np.roll(best, 1)].sum()
    for _ in range(kicks if count > 4 else 0):
        turn = int(random.integers(count))
        tour = best[turn:] + best[:turn]
        a, b, c = sorted(1 + random.choice(min(count - 1, 50), 3, replace=False))
        touched = [tour[at] for cut in (a, b, c) for at in (cut - 1, cut)]
        tour = search.mended(tour[:a] + tour[b:c] + tour[a:b] + tour[c:], touched)
        if (length := distances[tour, tour[1:] + tour[:1]].sum()) < least:
            best, least = tour, length
    return np.array(best)


class _Search:
    def __init__(self, distances: Array, neighbours: list[list[int]]) -> None:
        self._apart, self._neighbours = (distances / (distances.max() or 1)).tolist(), neighbours

    def mended(self, tour: list[int], waiting: list[int]) -> list[int]:
        """Improved until no chain helps that starts at a waiting city, or at one that it moved."""
        while waiting:
            at = tour.index(waiting.pop())
            ahead = tour[at:] + tour[:at]
            for path in (ahead, ahead[:1] + ahead[:0:-1]):
                if found := self._chain(path, self._apart[path[0]][path[-1]], []):
                    tour, moved = found
                    waiting += [city for city in (*moved, path[-1]) if city not in waiting]
                    break
        return tour

    def _chain(
        self, path: list[int], gain: float, moved: list[int]
    ) -> tuple[list[int], list[int]] | None:
        """Join the open path's first city to a later one, and cut the edge before that one."""
        apart, depth, choices = self._apart, len(moved) // 3, []
        for city in self._neighbours[path[0]]:
            left = gain - apart[path[0]][city]
            if left > 0 and city not in moved and (at := path.index(city)) > 1:
                choices.append((left + apart[city][path[at - 1]], at))
        choices.sort(reverse=True)
        for gained, at in choices[: BREADTH[depth] if depth < len(BREADTH) else 1]:
            turned, more = path[at - 1 :: -1] + path[at:], [*moved, path[0], path[at], path[at - 1]]
            if gained - apart[turned[0]][turned[-1]] > 1e-12:
                return turned, more
            if depth < DEPTH and (found := self._chain(turned, gained, more)):
                return found
        return None
