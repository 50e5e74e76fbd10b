"""A multilayer perceptron in NumPy."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from pydantic import Field, PositiveInt

from outsample.api import Array, Pullback, Shape, Start, Trial
from outsample_plugins.hypotheses.regularized import Regularized


class Network(Regularized):
    """The parameter vector holds a gain for each input, then each layer's weights and biases."""

    name = "network"
    bias = "The answer is a smooth function, built from a few learned combinations of the inputs."
    varies = True

    hidden: PositiveInt = 16
    layers: PositiveInt = 1
    dropout: float = Field(default=0.0, ge=0, lt=1)
    pieces: bool = False
    """Also feed each number as linear pieces between its quantiles."""

    @property
    def representation(self) -> str:
        return "piecewise" if self.pieces else "scaled"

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
            rate = 0.017 if network.pieces else 0.025
            epochs = math.ceil(length * network._epochs(shape))
            optimizers = [
                f"shampoo:rate={rate},weight_decay={decay},batch={batch},epochs={epochs}",
                f"adamw:rate={0.6 * rate:.3g},weight_decay={decay},"
                f"batch={batch // 2},epochs={2 * epochs}",
            ]
            return Start(parameters, worth, optimizers)

        many = shape.classes > 2
        noisy = start(25 if many else 10, 0.2, 1.2, dropout=0.1)
        return [
            start(6 if many else 30, 0.2, hidden=64, pieces=True),
            start(20 if many else 18, 0.3, 1.2, hidden=64, layers=4),
            start(60 if many else 12, 0.4, dropout=0.03),
            start(4 if many else 16, 0.6, pieces=True),
            replace(noisy, optimizers=noisy.optimizers[::-1]),  # AdamW's small batches overfit less
            start(4, 0.8, 0.35, hidden=64, layers=2, dropout=0.2),
            start(2 if many else 6, 0.2, dropout=0.2, pieces=True),
            start(6 if many else 2, 0.4, 3, hidden=192, dropout=0.03),
        ]

    def _epochs(self, shape: Shape) -> int:
        """Many classes need more passes. Pieces make the inputs wide, and need fewer."""
        passes = np.clip(min(200_000 / shape.rows, 2000 / shape.rows**0.5), 9, 70)
        return int(passes * shape.outputs**0.12 * (0.75 if self.pieces else 1))

    def seconds(self, shape: Shape) -> float:
        inputs = shape.width * 2 + (min(12 * shape.width, 480) if self.pieces else 0)
        weights = self.hidden * (inputs + self.hidden * (self.layers - 1) + shape.outputs)
        return shape.rows * self._epochs(shape) * (5e-7 + 7e-11 * weights)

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

    def initial(self, inputs: int, outputs: int, random: np.random.Generator) -> Array:
        size = inputs + sum((below + 1) * above for below, above in self._sizes(inputs, outputs))
        vector = np.zeros(size)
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
            signal *= _gate(signal)
        return signal @ layers[-1][0] + layers[-1][1]

    def backward(
        self, parameters: Array, inputs: Array, outputs: int, noise: np.random.Generator | None
    ) -> tuple[Array, Pullback]:
        gains, layers = self._unpack(parameters, inputs.shape[1], outputs)
        signals, derivatives = [inputs * (1 + gains)], []
        for weights, biases in layers[:-1]:
            signal = signals[-1] @ weights
            signal += biases
            gate = _gate(signal)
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


def _gate(signal: Array) -> Array:
    """The logistic function, which makes `signal * gate` a SiLU. This form cannot overflow."""
    gate = signal * 0.5
    np.tanh(gate, out=gate)
    gate += 1
    gate *= 0.5
    return gate
