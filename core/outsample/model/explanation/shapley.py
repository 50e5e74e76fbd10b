"""Interventional Shapley values, by sampling paths until each row's are accurate enough.

Every row takes the same paths, and stops by its own error. So it does not matter which rows are
explained together.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.resources import one_blas_thread, usable_cores
from outsample.model.ensemble import Ensemble
from outsample.model.explanation.paths import RowPool, credited, path_masks
from outsample.model.explanation.surrogate import Surrogate

# Chosen by hand, on the benchmark's tables.
TOLERANCES = 0.035, 0.1  # by default, up to FEW_COLUMNS and from twice as many
FEW_COLUMNS = 10
FIRST_STEPS, FEWEST_PATHS = 150, 6  # by which a row's error is first judged, at a tenth
GROWTH = 1.3  # of the paths, from one judgement to the next
PATHS_AT_A_TENTH = 100  # the most that a row takes, at a tolerance of a tenth
MOST_PATHS = 16_384
SURROGATE_PATHS = 8  # to each of the model's, so that its own values add little error
MIXED_ROWS, MIXED_CELLS = 40_000, 1_500_000  # from which the surrogate learns
BLOCK_ROWS, BLOCK_CELLS = 64, 300_000
LEAST_ERROR = 0.5  # the share of the noise that is taken to remain, however well the surrogate does
MEAN_MISS = math.sqrt(2 / math.pi)  # standard errors


class Explainer:
    def __init__(self, model: Ensemble, background: pd.DataFrame) -> None:
        self.model, self._background = model, background
        self.columns = model.problem.schema.sources
        self._starts = model.outputs(background)
        self.base = self._starts.mean(axis=0)
        """The mean prediction."""

    def values(
        self, inputs: pd.DataFrame, ends: Array, outputs: Array, tolerance: float | None = None
    ) -> Array:
        """(rows, columns), of parsed rows whose predictions are `ends`, each for its output.

        The expected error of a row's values is within the share `tolerance` of their summed size.
        """
        width = len(self.columns)
        tolerance = tolerance or float(np.interp(width / FEW_COLUMNS, (1, 2), TOLERANCES))
        rounds = PATHS_AT_A_TENTH * (0.1 / tolerance) ** 2 / len(self._background)
        paths = len(self._background) * max(1, round(rounds) * (width > 2))
        paths = min(paths, MOST_PATHS // len(self._background) * len(self._background))
        orders = self._orders(SURROGATE_PATHS * paths)
        with ThreadPoolExecutor(usable_cores()) as threads, one_blas_thread:
            surrogate = self._surrogate if width > 2 and len(inputs) else None
            size = int(np.clip(len(inputs) // (4 * usable_cores()), 1, BLOCK_ROWS))

            def block(first: int) -> Array:
                rows = slice(first, first + size)
                given = inputs.iloc[rows], ends[rows], outputs[rows]
                return self._estimated(*given, orders, paths, surrogate, tolerance)

            blocks = threads.map(block, range(0, len(inputs), size))
            return np.concatenate([np.empty((0, width)), *blocks])

    def rough_values(self, inputs: pd.DataFrame, ends: Array, outputs: Array, paths: int) -> Array:
        """As `values`, from just so many paths. For a few rows, that spares the surrogate."""
        return self._estimated(inputs, ends, outputs, self._orders(paths), paths, None, 0.0)

    def _estimated(
        self,
        inputs: pd.DataFrame,
        ends: Array,
        outputs: Array,
        orders: Array,
        most: int,
        surrogate: Surrogate | None,
        tolerance: float,
    ) -> Array:
        """The model answers along at `most` so many of the paths, and the surrogate along more."""
        pool, width = RowPool([self._background, inputs], self.columns), orders.shape[1]
        rows, round_ = np.arange(len(inputs)), len(self._background)
        starts, ends = np.arange(len(orders)) % round_, ends[rows, outputs]
        terms = surrogate.terms(inputs) if surrogate else None

        def mimicked(rows: Array, paths: slice) -> Array:
            if surrogate is None or terms is None:
                return np.zeros((len(rows), 1, width))
            along = starts[paths], orders[paths]
            return np.array([surrogate.credits(terms[row], outputs[row], *along) for row in rows])

        first = most
        if surrogate:  # a few paths can all miss a rare change, and so look accurate
            first = max(FEWEST_PATHS, int(FIRST_STEPS * 0.1 / tolerance / (2 * width - 2)))
        values, errors, sums, squares, moves, mimicked_sums = np.zeros((6, len(inputs), width))
        paths, reach = slice(0, min(first, most)), 0
        while len(rows) and paths.start < most:
            given = rows, ends[rows], outputs[rows], starts[paths], orders[paths]
            credits, count = self._credits(pool, *given), paths.stop
            while reach < max(SURROGATE_PATHS * count - round_ // 2, 1):
                mimicked_sums[rows] += mimicked(rows, slice(reach, reach + round_)).sum(axis=1)
                reach += round_
            misses = credits - mimicked(rows, paths)
            sums[rows] += misses.sum(axis=1)
            squares[rows] += (misses**2).sum(axis=1)
            moves[rows] += np.abs(credits).sum(axis=1)
            mean = sums[rows] / count
            variances = np.maximum(squares[rows] / count - mean**2, 0) / max(count - 1, 1)
            # Stein's shrinkage: as much of the correction counts as its noise does not explain.
            noise = variances.sum(axis=1) / np.maximum((mean**2).sum(axis=1), 1e-300)
            trust = np.maximum(1 - noise * bool(surrogate), 0)[:, None]
            values[rows] = mimicked_sums[rows] / reach + trust * mean
            errors[rows] = np.sqrt(variances * np.maximum(trust, LEAST_ERROR))
            rows = rows[~_settled(values[rows], errors[rows], tolerance)]
            paths = slice(count, min(most, math.ceil(GROWTH * count)))
        # A column that the model ignores must not be left with the surrogate's guess.
        ignored = self._ignored & (moves <= 1e-9 * moves.sum(1, keepdims=True)) if surrogate else []
        values[ignored] = errors[ignored] = 0
        # What is left over comes of the background rows that no path began from.
        shares = errors**2 + 1e-9 * values**2 + 1e-300
        left = ends - self.base[outputs] - values.sum(axis=1)
        values += left[:, None] * shares / shares.sum(axis=1, keepdims=True)
        return np.where(
            np.abs(values) > 1e-14 * np.abs(values).max(axis=1, keepdims=True), values, 0
        )

    def _orders(self, paths: int) -> Array:
        """Lines of random Latin squares, so that each column takes every place equally often: among
        neighbouring paths, and among those from one background row."""
        width, random = len(self.columns), np.random.default_rng(0)
        turn, start = np.divmod(np.arange(paths), len(self._background))
        square = np.unique(turn // width * paths + start // width, return_inverse=True)[1]
        lines, places, columns = np.argsort(random.random((3, square.max() + 1, width)))
        shifted = (lines[square, (start + turn) % width, None] + places[square]) % width
        return np.take_along_axis(columns[square], shifted, axis=1)

    def _credits(
        self, pool: RowPool, rows: Array, ends: Array, outputs: Array, starts: Array, orders: Array
    ) -> Array:
        """(rows, paths, columns), from the model's own answers."""
        paths, width = orders.shape
        between = np.empty((len(rows) * paths, 2, width - 1))
        at_once = max(1, min(2048 // width, BLOCK_CELLS // width**2))
        for first in range(0, len(between) * (width > 1), at_once):
            row, path = np.divmod(np.arange(first, min(first + at_once, len(between))), paths)
            own, other = len(self._background) + rows[row], starts[path]
            masks = path_masks(orders[path]).reshape(len(row), -1, width)
            picks = np.where(masks, own[:, None, None], other[:, None, None]).reshape(-1, width)
            answers = self.model.outputs(pool.mixed(picks), along_paths=True)
            answers = answers.reshape(len(row), 2, width - 1, -1)
            between[first : first + at_once] = answers[np.arange(len(row)), :, :, outputs[row]]
        start = self._starts[starts][:, outputs].T
        return credited(between.reshape(len(rows), paths, 2, -1), start, ends[:, None], orders)

    @cached_property
    def _surrogate(self) -> Surrogate:
        """It learns from mixtures of two background rows, which are like the rows of a path."""
        width, random = len(self.columns), np.random.default_rng(0)
        count = min(MIXED_ROWS, MIXED_CELLS // width)
        first, second = random.integers(len(self._background), size=(2, count, 1))
        picks = np.where(random.random((count, width)) < random.random((count, 1)), first, second)
        answers = self.model.outputs(RowPool([self._background], self.columns).mixed(picks))
        return Surrogate(self._background, self.columns, picks, answers, fine=width <= FEW_COLUMNS)

    @cached_property
    def _ignored(self) -> Array:
        """The columns that make no change between background rows."""
        width, count = len(self.columns), len(self._background)
        rows = np.arange(min(count, max(2, BLOCK_CELLS // width**2)))
        pool, orders = RowPool([self._background] * 2, self.columns), self._orders(1)
        outputs = self._starts[rows].argmax(axis=1)
        ends, starts = self._starts[rows, outputs], np.array([count - 1])
        moves = np.abs(self._credits(pool, rows, ends, outputs, starts, orders)).sum(axis=(0, 1))
        return moves <= 1e-9 * moves.sum()


def _settled(values: Array, errors: Array, tolerance: float) -> Array:
    """Where the largest two are close, it takes less error, so that the right one leads."""
    sizes = np.abs(values)
    error = MEAN_MISS * errors.sum(axis=1) / np.maximum(sizes.sum(axis=1), 1e-300)
    top = np.argsort(sizes)[:, -2:]
    lead = np.ptp(np.take_along_axis(sizes, top, 1), axis=1)
    close = lead < np.linalg.norm(np.take_along_axis(errors, top, 1), axis=1)
    return error <= tolerance * np.where(close, 0.7, 1)
