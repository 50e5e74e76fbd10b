"""CMA-ES, from the cmaes library."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from outsample.api import Array, Objective, Optimizer, Trial

FULL_COVARIANCE = 60  # parameters; beyond them only the diagonal is adapted


class CMAES(Optimizer):
    """An evolution strategy that learns the shape of the objective from values alone."""

    name = "cma_es"
    requires = ("cmaes",)
    renamed: ClassVar = {"generations": "max_iter"}

    sigma: PositiveFloat = 0.3
    max_iter: PositiveInt = 150
    """Generations."""

    def suggest(self, trial: Trial) -> None:
        trial.suggest_float("sigma", 0.05, 1.0, log=True)

    def minimize(self, objective: Objective) -> Array:
        from cmaes import CMA, SepCMA

        best, least = objective.start, objective.values(objective.start[None])[0]
        strategy = (CMA if len(best) <= FULL_COVARIANCE else SepCMA)(
            best.astype(np.float64), self.sigma, seed=int(objective.random.integers(2**31))
        )
        for _ in range(self.max_iter):
            population = np.array([strategy.ask() for _ in range(strategy.population_size)])
            values = objective.values(population)
            if values.min() < least:
                best, least = population[values.argmin()], values.min()
            strategy.tell(list(zip(population, values, strict=True)))
            if objective.expired() or strategy.should_stop():
                break
        return best
