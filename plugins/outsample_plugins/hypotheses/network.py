"""A multilayer perceptron in NumPy."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from outsample.api import Array, Arrays, Features, Optimizer, Problem, Pullback, Shape, Start, Trial
from outsample_plugins.hypotheses import category_means
from outsample_plugins.hypotheses.regularized import Regularized


class Network(Regularized):
    """The parameter vector holds a gain for each input, then each layer's weights and biases.

    In its monotone form, the first half of each layer's units never fall as a constrained input
    rises. They may read any unit below. The other half read only what is free of constraints.
    """

    name = "network"
    bias = "The answer is a smooth function, built from a few learned combinations of the inputs."
    varies = True

    hidden: PositiveInt = 16
    layers: PositiveInt = 1
    dropout: float = Field(default=0.0, ge=0, lt=1)
    pieces: bool = False
    """Also feed each number as linear pieces between its quantiles."""
    target_encoding: bool = False
    """Also feed each category's count, and the mean target of its other rows."""
    crosses: NonNegativeInt = 0
    """The same for this many pairs, and then triples, of categories. It implies the above."""

    @property
    def representation(self) -> str:
        coded = self.target_encoding or self.crosses > 0
        return ("piecewise" if self.pieces else "scaled") + "+category_codes" * coded

    def train(self, problem: Problem, optimizer: Optimizer) -> Arrays:
        learned, problem = category_means.learn(problem, self.crosses)
        return learned | super().train(problem, optimizer)

    def predict(self, state: Arrays, features: Features) -> Array:
        return super().predict(state, category_means.features(state, features))

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("hidden", 48, 192, log=True)
        trial.suggest_int("layers", 2, 4)
        trial.suggest_categorical("dropout", [0.0, 0.03, 0.1, 0.2])
        trial.suggest_categorical("pieces", [False, True])

    def starts(self, shape: Shape) -> Sequence[Start]:
        batch = 128 if shape.rows < 2000 else 256 if shape.rows < 8000 else 512

        def start(worth: float, decay: float, length: float = 1, **parameters: float) -> Start:
            parameters = {"hidden": 128, "layers": 3, "dropout": 0.0, "alpha": 0.0, **parameters}
            network = self.configured(parameters)
            rate = (0.017 if network.pieces else 0.025) * (1.5 if length < 1 else 1)
            epochs = math.ceil(length * network._epochs(shape))
            rows = min(batch, 256) if length < 1 else batch
            optimizers = [
                f"shampoo:rate={rate:.3g},weight_decay={decay},batch={rows},epochs={epochs}",
                f"adamw:rate={0.6 * rate:.3g},weight_decay={decay},"
                f"batch={batch // 2},epochs={2 * epochs}",
            ]
            return Start(parameters, worth, optimizers)

        many, categories = shape.classes > 2, shape.columns.get("category", 0)
        # Indicators serve a few levels as well as their means do.
        coded = {"target_encoding": True} if categories and shape.rows > 2000 else {}
        small = {"hidden": 64, "layers": 2}
        noisy = start(25 if many else 6, 0.2, 1.2, dropout=0.1)
        starts = [
            start(
                40 if many else 60 if shape.rows > 2000 else 12,
                0.2,
                0.8,
                pieces=True,
                **small,
                **coded,
            ),
            start(150 if many else 8, 0.2, 0.7, **small),
            start(20 if many else 30, 0.2, hidden=64, pieces=True),
            start(50 if many else 10, 0.3, 1.2, hidden=64, layers=4),
            start(80 if many else 8, 0.4, dropout=0.03),
            start(6 if many else 16, 0.6, pieces=True, **coded),
            replace(noisy, optimizers=noisy.optimizers[::-1]),  # AdamW's small batches overfit less
            start(3, 0.8, 0.35, dropout=0.2, **small),
            start(8 if many else 6, 0.2, dropout=0.2, pieces=True),
            start(16 if many else 3, 0.4, 3, hidden=192, dropout=0.03),
        ]
        if shape.skewed:  # the log link suits a target whose effects multiply, such as a price
            logged = [start(70, 0.2, 0.8, pieces=True, **small, **coded), starts[2], starts[3]]
            starts += [replace(each, loss="poisson") for each in logged]
        if coded and categories > 1:
            crossed = small | coded | {"crosses": 36, "dropout": 0.1, "pieces": True}
            starts.append(start(60 * categories / len(shape.distinct), 0.3, 0.7, **crossed))
        return starts

    def _epochs(self, shape: Shape) -> int:
        """Many classes need more passes. Pieces make the inputs wide, and need fewer."""
        passes = np.clip(min(200_000 / shape.rows, 2000 / shape.rows**0.5), 9, 70)
        return int(passes * shape.outputs**0.12 * (0.75 if self.pieces else 1))

    def seconds(self, shape: Shape) -> float:
        """The constants were fitted to the benchmark's tables."""
        pieces = min(sum(min(count, 14) for count in shape.distinct), 480) if self.pieces else 0
        levels = sum(min(count, 100) for count in shape.distinct) / max(1, len(shape.distinct))
        indicators = min(levels * shape.columns.get("category", 0), 1000)
        inputs = shape.width + indicators + pieces + 2 * self.crosses
        weights = self.hidden * (inputs + self.hidden * (self.layers - 1) + shape.outputs)
        each = 8e-7 * (self.layers + 1) + 1.2e-10 * weights
        return 0.02 + shape.rows * (shape.epochs or self._epochs(shape)) * each

    def least_seconds(self, shape: Shape) -> float:
        return self.seconds(shape) / 2  # its optimizers bring the rate down by the deadline

    def _sizes(self, inputs: int, outputs: int) -> list[tuple[int, int]]:
        return list(pairwise([inputs, *[self.hidden] * self.layers, outputs]))

    def _unpack(self, vector: Array, inputs: int, outputs: int) -> tuple[Array, list[list[Array]]]:
        """Views of the gains, and of each layer's weights and biases."""
        lead, at, layers = vector.shape[:-1], inputs, []
        for below, above in self._sizes(inputs, outputs):
            block = vector[..., at : at + (below + 1) * above].reshape(*lead, below + 1, above)
            layers.append([block[..., :-1, :], block[..., -1:, :]])
            at += (below + 1) * above
        return vector[..., :inputs], layers

    def matrices(self, inputs: int, outputs: int) -> Sequence[tuple[int, int, int]]:
        shapes = [(below + 1, above) for below, above in self._sizes(inputs, outputs)]
        starts = accumulate((rows * columns for rows, columns in shapes), initial=inputs)
        return [(start, *shape) for start, shape in zip(starts, shapes, strict=False)]

    def bounds(self, increasing: Array, outputs: int) -> tuple[Array, Array]:
        positive, zero = np.zeros((2, self._size(len(increasing), outputs)), bool)
        zero[: len(increasing)] = increasing  # a gain could turn an input round
        rising, below = np.arange(self.hidden) < self._rising, increasing
        layers = (self._unpack(mask, len(increasing), outputs)[1] for mask in (positive, zero))
        for depth, (at_least_zero, cut) in enumerate(zip(*layers, strict=True)):
            above = rising if depth < self.layers else np.ones(outputs, bool)
            at_least_zero[0][:], cut[0][:] = np.outer(below, above), np.outer(below, ~above)
            below = above
        return positive, zero

    @property
    def _rising(self) -> int:
        return (self.hidden + 1) // 2 if self.monotone else 0

    def _gate(self, signal: Array) -> Array:
        """What a unit's sum is multiplied by. The logistic function makes that a SiLU, which dips.

        So a unit that must not fall is a ReLU; or its mirror image, for curves that flatten.
        """
        gate = np.maximum(signal, -40)  # further out it would overflow, or be subnormal and slow
        np.exp(np.negative(gate, out=gate), out=gate)  # in half the time of tanh or expit
        gate += 1
        np.reciprocal(gate, out=gate)
        if rising := self._rising:
            gate[..., : rising // 2] = signal[..., : rising // 2] < 0
            gate[..., rising // 2 : rising] = signal[..., rising // 2 : rising] > 0
        return gate

    def _size(self, inputs: int, outputs: int) -> int:
        return inputs + sum((below + 1) * above for below, above in self._sizes(inputs, outputs))

    def initial(self, inputs: int, outputs: int, random: np.random.Generator) -> Array:
        vector = np.zeros(self._size(inputs, outputs))
        layers = self._unpack(vector, inputs, outputs)[1]
        for weights, _ in layers:
            weights[:] = random.standard_normal(weights.shape) / math.sqrt(len(weights))
        layers[-1][0] *= 0.1
        return vector

    def forward(self, parameters: Array, inputs: Array, outputs: int) -> Array:
        gains, layers = self._unpack(parameters, inputs.shape[1], outputs)
        layers[0][0] = layers[0][0] * (1 + gains[..., None])
        signal = inputs
        for weights, biases in layers[:-1]:
            signal = signal @ weights
            signal += biases
            signal *= self._gate(signal)
        return signal @ layers[-1][0] + layers[-1][1]

    def backward(
        self, parameters: Array, inputs: Array, outputs: int, noise: np.random.Generator | None
    ) -> tuple[Array, Pullback]:
        gains, layers = self._unpack(parameters, inputs.shape[1], outputs)
        signals, derivatives = [inputs * (1 + gains)], []
        for weights, biases in layers[:-1]:
            signal = signals[-1] @ weights
            signal += biases
            gate = self._gate(signal)
            signal *= gate
            derivative = gate + signal * (1 - gate)
            if noise is not None and self.dropout:
                dice = noise.bit_generator.random_raw(-(-signal.size // 8)).view(np.uint8)
                cut = round(256 * self.dropout)
                kept = (dice[: signal.size].reshape(signal.shape) >= cut).astype(signal.dtype)
                kept *= 256 / (256 - cut)
                signal *= kept
                derivative *= kept
            signals.append(signal)
            derivatives.append(derivative)

        def pullback(upstream: Array) -> Array:
            gradient = np.empty_like(parameters)
            by_gains, by_layers = self._unpack(gradient, inputs.shape[1], outputs)
            for depth in range(self.layers, 0, -1):
                np.matmul(signals[depth].T, upstream, out=by_layers[depth][0])
                by_layers[depth][1][:] = upstream.sum(axis=0)
                upstream = np.dot(upstream, layers[depth][0].T)
                upstream *= derivatives[depth - 1]
            by_weights, by_biases = by_layers[0]
            np.matmul(inputs.T, upstream, out=by_weights)
            by_biases[:] = upstream.sum(axis=0)
            by_gains[:] = np.einsum("ij,ij->i", by_weights, layers[0][0])
            by_weights *= 1 + gains[:, None]
            return gradient

        return signals[-1] @ layers[-1][0] + layers[-1][1], pullback
