"""Shows a PyTorch network to an optimizer as one vector of parameters."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from outsample.api import Array, Arrays, Objective, Optimizer, Problem, Sample, Truth
from outsample_plugins.losses.probabilities import LogLoss
from outsample_plugins.torch import tensors
from outsample_plugins.torch.architecture import Architecture

SORTED_BATCHES = 20  # whose rows are sorted by length together


def trained(hypothesis: Architecture, problem: Problem, optimizer: Optimizer) -> Arrays:
    """The design and the weights. The caller's random seed and threads are left as they were."""
    with tensors.threads(problem.threads), torch.random.fork_rng():
        torch.manual_seed(problem.seed)
        objective = TensorObjective(hypothesis, problem)
        if problem.to_predict:
            problem.stopping.leave(problem.to_predict * objective.seconds_to_predict())
        return objective.design | objective.weights_at(optimizer.minimize(objective))


class TensorObjective(Objective):
    """The network's weights are `origin + step_scale * parameters`."""

    def __init__(self, hypothesis: Architecture, problem: Problem) -> None:
        super().__init__(problem)
        self._hypothesis, self._loss = hypothesis, problem.loss or LogLoss()
        self.design = hypothesis.design(problem)
        self._network = hypothesis.build(self.design)
        hypothesis.begin(self._network)
        self._network.to(tensors.device())
        free = [weights for weights in self._network.parameters() if weights.requires_grad]
        self._weights = torch.nn.utils.parameters_to_vector(free).detach()
        self._gradient, at = torch.zeros_like(self._weights), 0
        for weights in free:
            place = slice(at, at := at + weights.numel())
            weights.data = self._weights[place].view(weights.shape)
            weights.grad = self._gradient[place].view(weights.shape)
        self._origin = self._weights * hypothesis.decays_to_start
        self.start = self.best = (self._weights - self._origin) / hypothesis.step_scale
        self._best_buffers = [buffer.clone() for buffer in self._network.buffers()]
        self._lengths = hypothesis.lengths(problem.train.features.matrix)
        self._epochs = 0
        native = torch.cpu.get_capabilities().get("avx512_bf16")
        native = torch.cuda.is_bf16_supported(False) if self._weights.is_cuda else native
        self._half_precision = bool(native and hypothesis.half_precision)

    @torch.no_grad()
    def seconds_to_predict(self) -> float:
        """For a row of the usual size, with a margin."""
        usual = np.argsort(np.abs(self._lengths - self._lengths.mean()))[: self._hypothesis.batch]
        matrix = self.problem.train.features.matrix[usual]
        self._hypothesis.answer(self._network.eval(), self.design, matrix[:1])
        began = time.monotonic()
        self._hypothesis.answer(self._network, self.design, matrix)
        return 1.2 * (time.monotonic() - began) / len(matrix)

    def batches(self, size: int) -> Iterator[Array]:
        order = self.random.permutation(self.rows)
        for run in np.array_split(order, math.ceil(self.rows / size / SORTED_BATCHES)):
            run[:] = run[np.argsort(self._lengths[run], kind="stable")]
        batches = np.array_split(order, math.ceil(self.rows / size))
        yield from (batches[at] for at in self.random.permutation(len(batches)))

    def gradient(self, parameters: Array, batch: Array) -> Array:
        """By the weights, and clipped to unit length."""
        self._move_to(parameters)
        self._gradient.zero_()
        scores, truth = self._scores_and_truth(self.problem.train.take(batch), self.random)
        upstream = self._loss.gradient(scores.detach(), truth)
        # Scores in the target's units would make the gradient's size depend on those units.
        unit = float(self.problem.scale) ** 2 if self._loss.outcome == "number" else 1.0
        scores.backward(upstream * (truth.weights / truth.weights.sum() / unit)[:, None])
        return self._gradient.div_(max(1.0, float(self._gradient @ self._gradient) ** 0.5))

    def checkpoint(self, parameters: Array) -> bool:
        self._epochs += 1
        self._move_to(parameters)
        held_out, stopping = self.problem.held_out, self.problem.stopping
        stop = stopping.after(self._epochs, None if held_out is None else self._risk(held_out))
        if stopping.best_step == self._epochs:
            self.best = parameters.clone()
            self._best_buffers = [buffer.clone() for buffer in self._network.buffers()]
        return stop

    def weights_at(self, parameters: Array) -> Arrays:
        self._move_to(parameters)
        for buffer, best in zip(self._network.buffers(), self._best_buffers, strict=True):
            buffer.copy_(best)
        return tensors.as_arrays(self._network.state_dict())

    def _move_to(self, parameters: Array) -> None:
        torch.add(self._origin, parameters, alpha=self._hypothesis.step_scale, out=self._weights)

    def _scores_and_truth(
        self, rows: Sample, noise: np.random.Generator | None
    ) -> tuple[Array, Truth]:
        self._network.train(noise is not None)
        with torch.autocast(self._weights.device.type, torch.bfloat16, self._half_precision):
            scores, truth = self._hypothesis.scores_and_truth(
                self._network, self.design, rows, noise
            )
        scores = scores.cpu().to(torch.promote_types(scores.dtype, torch.float32))
        return scores, replace(
            truth,
            values=scores.new_tensor(truth.values),
            weights=scores.new_tensor(truth.weights),
            columns={name: scores.new_tensor(column) for name, column in truth.columns.items()},
        )

    @torch.no_grad()
    def _risk(self, rows: Sample) -> float:
        order = np.argsort(self._hypothesis.lengths(rows.features.matrix), kind="stable")
        risks, weights = [], []
        for block in np.array_split(order, math.ceil(len(order) / self._hypothesis.batch)):
            scores, truth = self._scores_and_truth(rows.take(block), None)
            risks.append(float(self._loss.risk(self._loss.link.predictions(scores), truth)))
            weights.append(float(truth.weights.sum()))
        return float(np.average(risks, weights=weights))
