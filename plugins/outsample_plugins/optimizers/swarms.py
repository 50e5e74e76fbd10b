"""Particle swarms. They need values only, so they train on any loss."""

from typing import ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from outsample.api import Array, Objective, Optimizer, Trial


class GlobalSwarm(Optimizer):
    """Particles drawn to their own best place and to the whole swarm's."""

    name = "pso_global"
    renamed: ClassVar = {"particles": "n_particles", "iterations": "max_iter"}

    n_particles: int = Field(default=50, ge=2)
    max_iter: PositiveInt = 200
    inertia: NonNegativeFloat = 0.73
    cognitive: NonNegativeFloat = 1.5
    social: NonNegativeFloat = 1.5
    spread: PositiveFloat = 0.5
    """How far from the objective's start the particles begin."""
    speed: PositiveFloat = 0.3
    """The most that a coordinate's velocity may be."""

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("inertia", 0.55, 0.8)
        trial.suggest_float("spread", 0.1, 1.0, log=True)

    def scatter(self, objective: Objective) -> Array:
        """The first positions."""
        noise = objective.random.standard_normal(
            (self.n_particles, len(objective.start)), np.float32
        )
        noise[0] = 0
        return objective.start + self.spread * noise

    def parameters(self, positions: Array, start: Array) -> Array:
        return positions

    def leaders(self, values: Array) -> Array:
        """The particle that each one follows."""
        return values.argmin()

    def move(self, positions: Array, velocities: Array, random: np.random.Generator) -> Array:
        return positions + velocities

    def minimize(self, objective: Objective) -> Array:
        random, positions = objective.random, self.scatter(objective)
        velocities, bests = np.zeros_like(positions), positions.copy()
        least = np.full(self.n_particles, np.inf)
        for _ in range(self.max_iter):
            values = objective.values(self.parameters(positions, objective.start))
            improved = values < least
            bests[improved], least[improved] = positions[improved], values[improved]
            if objective.expired():
                break
            own, shared = random.random((2, *positions.shape), np.float32)
            velocities *= self.inertia
            velocities += self.cognitive * own * (bests - positions)
            velocities += self.social * shared * (bests[self.leaders(least)] - positions)
            np.clip(velocities, -self.speed, self.speed, out=velocities)
            positions = self.move(positions, velocities, random)
        return self.parameters(bests[least.argmin()], objective.start)


class LocalSwarm(GlobalSwarm):
    """Particles in a ring, each drawn to the best of its `n_neighbors` on either side."""

    name = "pso_local"
    renamed: ClassVar = {"neighbours": "n_neighbors"}

    n_neighbors: PositiveInt = 2

    def leaders(self, values: Array) -> Array:
        own = np.arange(len(values))
        ring = (own[:, None] + np.arange(-self.n_neighbors, self.n_neighbors + 1)) % len(values)
        return ring[own, values[ring].argmin(axis=1)]


class BinarySwarm(GlobalSwarm):
    """Particles of bits. Each parameter is `n_bits` of them, within `spread` of its start."""

    name = "pso_binary"
    renamed: ClassVar = {"bits": "n_bits"}

    n_bits: int = Field(default=4, ge=1, le=16)
    inertia: NonNegativeFloat = 1.0
    cognitive: NonNegativeFloat = 2.0
    social: NonNegativeFloat = 2.0
    spread: PositiveFloat = 1.5
    speed: PositiveFloat = 6.0

    def suggest(self, trial: Trial) -> None:
        trial.suggest_int("n_bits", 3, 6)
        trial.suggest_float("spread", 0.5, 3.0, log=True)

    def scatter(self, objective: Objective) -> Array:
        shape = self.n_particles, len(objective.start) * self.n_bits
        positions = objective.random.integers(2, size=shape).astype(np.float32)
        positions[0] = np.arange(shape[1]) % self.n_bits == self.n_bits - 1  # the start itself
        return positions

    def parameters(self, positions: Array, start: Array) -> Array:
        places = np.exp2(np.arange(self.n_bits, dtype=np.float32) - (self.n_bits - 1))
        digits = positions.reshape(*positions.shape[:-1], -1, self.n_bits)
        return start + self.spread * (digits @ places - 1)

    def move(self, positions: Array, velocities: Array, random: np.random.Generator) -> Array:
        """A velocity is the log odds that its bit is set."""
        chance = 1 / (1 + np.exp(-velocities))
        return (random.random(positions.shape, np.float32) < chance).astype(np.float32)
