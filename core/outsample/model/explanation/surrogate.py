"""A small network that mimics a model, at a hundredth of its cost along a path.

It is a control variate. Its own Shapley values come from many paths, and only its error needs the
model's answers. So a poor one costs time, and not accuracy.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from outsample.api import Array, as_numbers
from outsample.model.explanation.paths import credited

# Chosen by hand, on the benchmark's tables.
SIZES = {False: (12, (48, 32), 2000), True: (40, (96, 48), 3000)}  # pieces, hidden units, steps
LEVELS, BATCH, RATE = 24, 256, 0.008


class Surrogate:
    def __init__(
        self,
        background: pd.DataFrame,
        columns: Mapping[str, Sequence[str]],
        picks: Array,
        answers: Array,
        fine: bool,
    ) -> None:
        """Learns the `answers` of the rows that these `picks` mix from the background.

        A `fine` one takes longer to learn, which is repaid where rows take many paths.
        """
        pieces, hidden, steps = SIZES[fine]
        self._bases = [
            [(name, _basis(background[name], pieces)) for name in names]
            for names in columns.values()
        ]
        blocks = self._blocks(background)
        self._ends = np.cumsum([block.shape[1] for block in blocks])
        centres = [block.mean(axis=0) for block in blocks]
        inputs = [(block - centres[at])[picks[:, at]] for at, block in enumerate(blocks)]
        self._scale = float(answers.std(axis=0).max()) or 1.0
        targets = ((answers - answers.mean(axis=0)) / self._scale).astype(np.float32)
        self._weights, self._biases = _trained(np.concatenate(inputs, 1), targets, hidden, steps)
        self._biases[0] -= np.concatenate(centres) @ self._weights[0]
        self._background = self.terms(background)

    def _blocks(self, inputs: pd.DataFrame) -> list[Array]:
        return [
            np.concatenate([basis(inputs[name]) for name, basis in bases], 1, dtype=np.float32)
            for bases in self._bases
        ]

    def terms(self, inputs: pd.DataFrame) -> Array:
        """(rows, columns, units): what each column adds to the first layer."""
        weights = np.split(self._weights[0].astype(np.float64), self._ends[:-1])
        pairs = zip(self._blocks(inputs), weights, strict=True)
        return np.stack([block @ own for block, own in pairs], axis=1, dtype=np.float32)

    def credits(self, terms: Array, output: int, starts: Array, orders: Array) -> Array:
        """As `credited`, for one row's `terms`, along paths from these rows of the background."""
        background = self._background[starts]
        start, end = background.sum(axis=1) + self._biases[0], terms.sum(axis=0) + self._biases[0]
        changes = (terms - background)[np.arange(len(starts)), orders.T]
        for step in range(1, len(changes)):  # np.cumsum is several times slower along this axis
            changes[step] += changes[step - 1]
        there, back = self._output(start + changes, output), self._output(end - changes, output)
        between = np.stack([there[:-1].T, back[:-1].T], axis=1)
        return credited(between, back[-1], there[-1], orders)

    def _output(self, first: Array, output: int) -> Array:
        hidden = np.maximum(first, 0, out=first).reshape(-1, first.shape[-1]) @ self._weights[1]
        hidden += self._biases[1]
        answers = np.maximum(hidden, 0, out=hidden) @ self._weights[2][:, output]
        return self._scale * answers.reshape(first.shape[:-1]).astype(np.float64)


def _basis(known: pd.Series, pieces: int) -> Callable[[pd.Series], Array]:
    if isinstance(known.dtype, pd.CategoricalDtype):
        return partial(_indicators, known.value_counts().index[:LEVELS].astype("str"))
    numbers = np.zeros(0) if known.dtype == object else as_numbers(known.dropna().to_numpy())
    shares = np.linspace(0, 1, pieces + 1)
    knots = np.quantile(numbers, shares, method="nearest") if len(numbers) else numbers
    return partial(_pieces, np.unique(knots))


def _indicators(levels: pd.Index, words: pd.Series) -> Array:
    places = np.append(levels.get_indexer(words.cat.categories), len(levels))
    return places[words.cat.codes.to_numpy(), None] == np.arange(len(levels) + 1)


def _pieces(knots: Array, values: pd.Series) -> Array:
    blank = values.isna().to_numpy()[:, None]
    if len(knots) < 2:
        return blank
    numbers = np.clip(as_numbers(values.to_numpy())[:, None], knots[:-1], knots[1:])
    return np.concatenate([np.nan_to_num((numbers - knots[:-1]) / np.diff(knots)), blank], axis=1)


def _trained(
    inputs: Array, targets: Array, hidden: Sequence[int], steps: int
) -> tuple[list[Array], list[Array]]:
    """The weights and biases of two ReLU layers and a linear one, by Adam on the squared error."""
    random, sizes = np.random.default_rng(0), [inputs.shape[1], *hidden, targets.shape[1]]
    weights = [
        (random.standard_normal(shape) / shape[0] ** 0.5 / 2).astype(np.float32)
        for shape in pairwise(sizes)
    ]
    biases = [np.zeros(size, np.float32) for size in sizes[1:]]
    parameters = [*weights, *biases]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    for step, batch in enumerate(random.integers(len(inputs), size=(steps, BATCH))):
        signals = [inputs[batch]]
        for depth in range(len(hidden)):
            signals.append(np.maximum(signals[-1] @ weights[depth] + biases[depth], 0))
        errors = [signals[-1] @ weights[-1] + biases[-1] - targets[batch]]
        for depth in range(len(hidden), 0, -1):
            errors.insert(0, errors[0] @ weights[depth].T * (signals[depth] > 0))
        gradients = [signal.T @ error for signal, error in zip(signals, errors, strict=True)]
        gradients += [error.sum(axis=0) for error in errors]
        rate = RATE * min(step / 50, 1 - step / steps)
        for each, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            gradient += 1e-12  # or the averages of a dead unit would become subnormal, and slow
            mean += 0.1 * (gradient - mean)
            square += 0.02 * (gradient**2 - square)
            each -= rate * mean / (np.sqrt(square) + 1e-6)
    return weights, biases
